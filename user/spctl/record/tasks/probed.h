/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* One file whose tasks are followed, for this folder's own use. */
#pragma once

#include "duty.h"
#include "tasks.h"
#include "traps.h"

struct tasks {
	struct sp_gate_client client;
	struct stackpulse *capture;
	struct task_sink sink; /* without a writer before the first spool, and after the last */
	GPtrArray *files;      /* struct probed */
	GRand *random;
	double share;
	struct trap_costs trap_costs;
	void (*warn)(void *data, const char *message);
	void *warn_data;
	bool is_before_command;
	uint64_t batch_ns;
	char *absence; /* NULL, or why no file is probed */
};

struct probed {
	struct task_file file;
	struct tasks *tasks;
	const struct runtime_tasks *runtime;
	char *subject;	  /* "the goroutines of NAME" */
	uint32_t gate;	  /* 0 unless it has probes that work */
	uint32_t ungated; /* as in struct sp_gated_probes */
	struct duty duty;
	struct stackpulse_gate_state state; /* as last read */
	GHashTable *processes;		    /* by pid */
	bool has_new_hits;
	uint64_t cpus;	  /* a bit for each that has had a hit in this window */
	uint64_t shut_ns; /* the start of a pause that is not in the spool yet, or 0 */
	uint64_t look_due_ns;

	/* For blind_spots.c. */
	char *problem; /* NULL, or why none of its waits are seen */
	unsigned int due_notes, written_notes;
	bool has_warned;
};

/* In processes.c. */
GHashTable *processes_new(void);
void processes_see(struct probed *probed, const struct stackpulse_sample *hit);
void processes_end(struct probed *probed, uint32_t pid, uint64_t time_ns);
void processes_stop(struct probed *probed, uint64_t time_ns, enum task_stop why);
void processes_look(struct probed *probed, bool at_all);
void processes_carry(struct probed *probed, struct carrier *carrier);

/* In blind_spots.c. */
enum blind_note {
	NOTE_PROBLEM = 1,
	NOTE_LATE = 2,
	NOTE_LEFT_OUT = 4,
	NOTE_UNFINISHED = 8,
};

void blind_spots_set_problem(struct probed *probed, const char *problem);
/* Those of its notes that the spool lacks. */
void blind_spots_write_notes(struct probed *probed);
/* At a spool's end, since the limit grows. */
void blind_spots_write_limit(struct probed *probed);
/* From @shut_ns on, if there is that. */
void blind_spots_write_pause(struct probed *probed, uint64_t until_ns);
/* For a window that has shut, if its hits took much of their CPUs' time. */
void blind_spots_write_strain(const struct probed *probed, uint64_t start_ns, uint64_t length_ns);
/* At the end, if the gate has shut and no window has come since. */
void blind_spots_write_unsampled(const struct probed *probed, uint64_t end_ns);
/* For time that no window stands for. */
void blind_spots_write_miss(const struct probed *probed, uint64_t start_ns, uint64_t length_ns);
