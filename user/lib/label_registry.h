/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Tells the module where each process keeps its labels. */
#pragma once

#include "process.h"

/* Scans and registers the pending processes that are due. */
void sp_labels_register(struct sp_processes *processes, const struct stackpulse_options *options);

/* Corrects @sample's label state with what is known of @process's files. */
enum stackpulse_label_state sp_labels_state(const struct sp_process *process,
					    const struct stackpulse_sample_record *sample);
