/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What is known of one Python process: its code objects, and its threads. */
#pragma once

#include "code.h"
#include "runtime/processes.h"

struct python_process {
	struct runtime_process base;
	GHashTable *codes; /* a set, by fingerprint. One with no name could not be read */
	struct sp_claim claim;
	GHashTable *threads; /* the tid for the id of each thread state that has waited */
};

struct python_process *python_process_new(void);
void python_process_free(struct python_process *process);

/* Keeps the code objects that the module has described. */
void python_process_take_details(struct python_process *process, const struct python_layout *layout,
				 const struct python_reading *reading);

/* Until the next call. NULL if it cannot be read, or is gone. */
const struct python_code *python_process_code(struct python_process *process,
					      const struct python_layout *layout,
					      const struct stackpulse_node *node);

void python_process_note_thread(struct python_process *process, uint64_t id, uint32_t tid);
/* 0 if it is not known. */
uint32_t python_process_thread(const struct python_process *process, uint64_t id);
