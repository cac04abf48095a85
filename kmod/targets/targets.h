/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef STACKPULSE_TARGETS_H
#define STACKPULSE_TARGETS_H

#include <linux/mutex.h>
#include <linux/sched.h>

#include "labels/executables.h"
#include "members.h"
#include "selectors.h"

struct pid_namespace;

struct sp_targets {
	struct sp_members members;
	struct sp_selectors selectors;
	struct pid_namespace *pid_ns;
	bool has_threads;
	u32 breakpoints_in_doubt; /* the members' own marks may be wrong */

	/* These change under the members' lock. */
	u64 untracked;
	bool charging;
	u64 cpu_ns;
	/* The start of the oldest process that is no member, but may have inherited breakpoints. */
	u64 first_stray_ns;

	/* Serialises attaching, so that a member's mark is that of the walk in progress. */
	struct mutex attach_lock;
	u64 last_walk;

	struct sp_executables executables;
};

/* A process or thread that is in a target. Its ids are 0 if current cannot see it, or it is gone.
 */
struct sp_listing {
	struct sp_identity identity;
	u32 flags; /* the member's */
	u32 id;
	u32 parent;
	unsigned int selector;
	char comm[TASK_COMM_LEN];
};

int sp_targets_init(struct sp_targets *targets, u32 capacity, struct pid_namespace *pid_ns);
void sp_targets_destroy(struct sp_targets *targets);

int sp_targets_attach(struct sp_targets *targets, u32 id, bool is_thread, u32 flags);
/* Takes @selector over. Returns how many processes match it. */
int sp_targets_attach_name(struct sp_targets *targets, struct sp_selector *selector);
int sp_targets_detach(struct sp_targets *targets, u32 pid);
int sp_targets_identify(struct sp_targets *targets, u32 pid, struct sp_identity *identity);
bool sp_targets_next(struct sp_targets *targets, u32 *cursor, struct sp_listing *listing);
int sp_targets_set_labels(struct sp_targets *targets, const struct sp_identity *identity,
			  const struct sp_label_sources *sources);
/* Takes @code_map over, unless it fails. */
int sp_targets_set_code_map(struct sp_targets *targets, const struct sp_identity *identity,
			    struct sp_code_map *code_map);
int sp_targets_set_recipes(struct sp_targets *targets, const struct sp_identity *identity,
			   enum sp_recipe_set set, struct sp_recipes *recipes);

/* Needs the members' lock. Adds @task's process, as a target if @flags say so. May return NULL. */
struct sp_member *sp_targets_adopt(struct sp_targets *targets, struct task_struct *task, u32 flags);

/* The task that has the id @pid, if it is still the one that @key stands for. Needs RCU. */
struct task_struct *sp_targets_task_of(struct sp_targets *targets, const void *key, u32 pid);

/* Whether @task is sampled for its @process's sake. Needs RCU, and is safe in NMI. */
static inline bool sp_targets_take_process(struct sp_targets *targets,
					   const struct sp_member *process,
					   struct task_struct *task)
{
	return sp_member_is_target(process) || sp_selectors_match(&targets->selectors, task);
}

/* Whether @task, of @process, is to be sampled. Needs RCU, and is safe in NMI. */
static inline bool sp_targets_take(struct sp_targets *targets, const struct sp_member *process,
				   struct task_struct *task)
{
	const struct sp_member *thread;

	if (READ_ONCE(process->flags) & SP_MEMBER_HAS_THREADS) {
		thread = sp_members_find(&targets->members, task);
		if (thread && sp_member_is_target(thread))
			return true;
	}
	return sp_targets_take_process(targets, process, task);
}

/* @task's process, if @task is to be sampled. Needs RCU, and is safe in NMI. */
static inline struct sp_member *sp_targets_match(struct sp_targets *targets,
						 struct task_struct *task)
{
	struct sp_member *member = sp_members_find(&targets->members, task->signal);

	return member && sp_targets_take(targets, member, task) ? member : NULL;
}

#endif
