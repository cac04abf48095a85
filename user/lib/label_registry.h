/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Tells the module where each process keeps its labels. */
#pragma once

#include "file.h"
#include "sample.h"

struct sp_change;
struct sp_process;
struct sp_processes;

/* What is known of one image's labels. All zeros is a new image. */
struct sp_process_labels {
	unsigned int files; /* mapped files that have labels, or may have */
	uint64_t registered_at;
};

void sp_labels_clear(struct sp_process_labels *labels);

/* These follow the replay. Each returns whether sp_labels_register() is now due. */
bool sp_labels_on_map(struct sp_processes *processes, struct sp_process *process,
		      const struct sp_change *change, struct sp_file *file);
bool sp_labels_on_fork(struct sp_process *child, const struct sp_process *parent, uint64_t time);
/* The mappings were just replaced by a scan, which may have found another image. */
bool sp_labels_on_scan(struct sp_process *process);
/* Gives @sample its final labels and their state. */
bool sp_labels_on_sample(struct sp_processes *processes, struct sp_process *process,
			 struct sp_sample *sample);

/* Returns -EAGAIN to be called again later, and -ESRCH if the process is gone. */
int sp_labels_register(struct sp_processes *processes, struct sp_process *process,
		       const struct stackpulse_options *options);
