/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef STACKPULSE_LABELS_H
#define STACKPULSE_LABELS_H

#include <stackpulse/abi.h>

struct sp_draft;
struct sp_thread;

struct sp_label_source {
	enum stackpulse_label_format format;
	s64 offset; /* from the thread pointer */
};

struct sp_label_sources {
	unsigned int count;
	u64 tag;
	struct sp_label_source source[STACKPULSE_MAX_LABEL_SOURCES];
};

/* For the handler, which may see @from torn: the caller then discards the copy. */
static inline void sp_label_sources_copy(struct sp_label_sources *to,
					 const struct sp_label_sources *from)
{
	*to = *from;
}

enum stackpulse_label_state sp_labels_copy(struct sp_draft *draft,
					   const struct sp_label_sources *sources,
					   struct sp_thread *thread);

#endif
