/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * Where samples come from. A source fills in one table of operations, and has a line in list.h.
 * The rest of the library merges its rings in time order, and follows the processes.
 */
#pragma once

#include <stdbool.h>

#include <stackpulse/stackpulse.h>

struct sp_change;
struct sp_cpu;
struct sp_label_sources;
struct sp_process;
struct sp_recipes;

struct sp_target {
	enum stackpulse_target_kind kind;
	uint32_t id;	  /* of a process or a thread */
	const char *name; /* of the other kinds, in its plain form */
	uint32_t flags;	  /* STACKPULSE_ATTACH_* */
};

/* Tells one image of a process from any other. */
struct sp_identity {
	uint64_t cookie; /* 0 while unknown */
	uint32_t generation;
	uint32_t pid;
};

/* What every image and sample has under a source that cannot tell images apart. */
#define SP_DEFAULT_COOKIE 1

/* Errors are as in common/error.h. @state is the capture's source.state. */
struct sp_source_ops {
	struct stackpulse_source_info info;
	/* Of the zeroed memory that source.state, and each CPU's state, point to. */
	size_t state_size, cpu_state_size;

	/* Sets the capture's settings and adds its CPUs. close() follows even if it fails. */
	int (*open)(struct stackpulse *capture, struct stackpulse_error *error);
	void (*close)(struct stackpulse *capture);
	/* For a name, returns how many processes match. -ESRCH needs no message for an id. */
	int (*attach)(struct stackpulse *capture, const struct sp_target *target,
		      struct stackpulse_error *error);
	int (*set_running)(struct stackpulse *capture, bool running,
			   struct stackpulse_error *error);
	int (*read_counters)(struct stackpulse *capture, struct stackpulse_error *error);

	/* A CPU's records. refresh() takes in all that are older than the batch's horizon. */
	void (*refresh)(struct stackpulse *capture, struct sp_cpu *cpu);
	/* Gives the time of the oldest. False if there is none. */
	bool (*peek)(const struct sp_cpu *cpu, uint64_t *time);
	/* Returns 1 if that is now the capture's sample, and 0 if it is something else. */
	int (*take)(struct stackpulse *capture, struct sp_cpu *cpu, struct stackpulse_error *error);
	void (*consume)(struct sp_cpu *cpu);
	/* How full the ring is, in percent. */
	unsigned int (*backlog)(const struct sp_cpu *cpu);

	/* These may be NULL. */
	int (*detach)(void *state, uint32_t pid, struct stackpulse_error *error);
	void (*on_change)(struct stackpulse *capture, const struct sp_change *change);
	void (*on_loss)(struct stackpulse *capture); /* of changes */
	int (*end_batch)(struct stackpulse *capture, struct stackpulse_error *error);
	/* Of the image that @pid has now. After -ESRCH, nothing of it is read from /proc. */
	int (*identify)(void *state, uint32_t pid, struct sp_identity *identity);
	int (*each_member)(void *state, void (*visit)(void *data, uint32_t pid), void *data,
			   struct stackpulse_error *error);

	/* With CAN_READ_LABELS: for a live image, and for later execs of the file open as @fd. */
	int (*set_labels)(void *state, const struct sp_identity *identity,
			  const struct sp_label_sources *sources, uint64_t tag);
	int (*set_executable_labels)(void *state, int fd, const struct sp_label_sources *sources,
				     uint64_t tag);
	int (*set_recipes)(void *state, const struct sp_identity *identity,
			   const struct sp_recipes *recipes, uint64_t tag);
	int (*set_stack_recipes)(void *state, const struct sp_identity *identity,
				 const struct sp_recipes *recipes);
	/* With CAN_WALK. A miss is a sample that shows the shared mappings to be incomplete. */
	int (*add_rules)(void *state, const struct stackpulse_range *ranges, size_t count,
			 struct stackpulse_error *error);
	void (*on_walk_miss)(struct stackpulse *capture, struct sp_process *process);
	/* With CAN_RECORD_WAITS: as stackpulse_cut_waits(). */
	int (*cut_waits)(void *state, uint64_t time, struct stackpulse_error *error);
	/* NULL for a source without probes. A negative @on only asks for the counts. */
	int (*add_probe)(void *state, int fd, const struct stackpulse_probe *probe,
			 struct stackpulse_error *error);
	int (*switch_probe)(void *state, uint32_t id, int on,
			    struct stackpulse_probe_counts *counts, struct stackpulse_error *error);
	int (*remove_probe)(void *state, uint32_t id, struct stackpulse_probe_counts *counts);
	int (*set_gate)(void *state, const struct stackpulse_gate *request,
			struct stackpulse_gate_state *answer, struct stackpulse_error *error);
};

struct sp_source {
	const struct sp_source_ops *ops;
	void *state;
};

#define SOURCE(name) extern const struct sp_source_ops sp_##name##_source;
#include "list.h"
#undef SOURCE

/* Of an enum stackpulse_source, or NULL. */
const struct sp_source_ops *sp_source_find(uint32_t source);

int sp_source_identify(const struct sp_source *source, uint32_t pid, struct sp_identity *identity);
/* Whether its process still has that image. */
bool sp_source_is_current(const struct sp_source *source, const struct sp_identity *identity);

static inline bool sp_source_can(const struct sp_source *source, uint32_t capability)
{
	return source->ops->info.capabilities & capability;
}

static inline bool sp_same_identity(const struct sp_identity *a, const struct sp_identity *b)
{
	return a->cookie == b->cookie && a->generation == b->generation;
}
