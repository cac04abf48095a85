/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What the two halves of pprof's reader share. */
#pragma once

#include "import/job.h"
#include "pprof.pb-c.h"

struct pprof_reader {
	struct import_job *job;
	Pprof__Profile *profile;
	const char *problem; /* the calls below set this, and go on with stand-ins */
	uint64_t text_bytes;

	GHashTable *mappings, *locations, *functions; /* by id */
	GPtrArray *regions;			      /* of the mappings, after that of none */
	GArray *stack;
};

const char *pprof_text(struct pprof_reader *reader, int64_t index);

void pprof_code_index(struct pprof_reader *reader);
uint32_t pprof_code_stack(struct pprof_reader *reader, const Pprof__Sample *sample);
bool pprof_code_write_names(struct pprof_reader *reader);
