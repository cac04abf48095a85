/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * Tells the module where each process keeps its labels. A process is identified before a batch
 * and registered after it: its mappings are then at least as new as its identity, so the module
 * can refuse a registration that an exec has overtaken.
 */
#pragma once

#include "process.h"

void sp_labels_claim(struct sp_processes *processes, uint64_t now);

/* Returns when there will be more to do, or UINT64_MAX. */
uint64_t sp_labels_register(struct sp_processes *processes,
			    const struct stackpulse_options *options, uint64_t now);

/* Corrects @sample's label state with what is known of @process's files. */
enum stackpulse_label_state sp_labels_state(const struct sp_process *process,
					    const struct stackpulse_sample_record *sample);
