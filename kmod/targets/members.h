/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef STACKPULSE_MEMBERS_H
#define STACKPULSE_MEMBERS_H

#include <linux/cache.h>
#include <linux/hash.h>
#include <linux/llist.h>
#include <linux/rculist.h>
#include <linux/seqlock.h>
#include <linux/spinlock.h>

#include "labels/labels.h"
#include "read/recipes.h"

struct sp_code_map;

/* One program image in one process. */
struct sp_identity {
	u64 cookie;
	u32 generation;
	u32 pid;
};

/* Beside STACKPULSE_ATTACH_*, which mean something only with SP_MEMBER_TARGET. */
#define SP_MEMBER_TARGET BIT(8)	      /* by its id or by descent, whatever names say */
#define SP_MEMBER_THREAD BIT(9)	      /* it stands for one thread */
#define SP_MEMBER_HAS_THREADS BIT(10) /* some of its threads are, or were, members of their own */

#define SP_RUNTIME_UNKNOWN U64_MAX

/* Which of its capture's breakpoints a process has, among those in the files that it maps. */
enum sp_breakpoints {
	SP_NO_BREAKPOINTS,
	SP_SOME_BREAKPOINTS,
	SP_ALL_BREAKPOINTS,
};

/*
 * A process is keyed by its signal_struct, which all its threads share and which, unlike its pid
 * and its leader, survives an exec from any of them. A thread is keyed by its task_struct. The
 * free probe removes a key before its address can be reused.
 */
struct sp_member {
	/* What a lookup reads. Every CPU does, so nothing that changes often may share its line. */
	struct hlist_node node;
	const void *key;
	u32 flags;
	struct sp_identity identity;
	struct sp_code_map __rcu *code_map;
	struct sp_recipes __rcu *recipes[SP_RECIPE_SETS];
	seqcount_raw_spinlock_t sources_seq;
	struct sp_label_sources sources;
	u64 joined_ns;
	u64 left_out_run; /* the start of the last run in which a thread of it got no waiter */
	struct sp_members *members;

	/* In jiffies; any of its CPUs may write it. */
	unsigned long cmdline_due ____cacheline_aligned_in_smp;
	u64 walk;	/* the last attach whose tree of processes it was in */
	u64 charged_ns; /* its runtime when that was last collected, or SP_RUNTIME_UNKNOWN */
	enum sp_breakpoints breakpoints;
	struct rcu_head rcu;
	struct llist_node recycled;
};

/* By its id or by descent, and not waiting for an exec. */
static inline bool sp_member_is_target(const struct sp_member *member)
{
	return (READ_ONCE(member->flags) & (SP_MEMBER_TARGET | STACKPULSE_ATTACH_ON_EXEC)) ==
	       SP_MEMBER_TARGET;
}

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): that is the point of it */
struct sp_members {
	struct hlist_head *buckets;
	unsigned int bucket_bits;

	/*
	 * Guards all changes. Raw, since probes run where PREEMPT_RT cannot sleep. Every fork on
	 * the machine takes it, so it is kept apart from what every overflow reads.
	 */
	raw_spinlock_t lock ____cacheline_aligned_in_smp;
	/* Preallocated, since probes cannot allocate. */
	struct sp_member *pool;
	u32 capacity;
	u32 ever_used;
	struct llist_head recycled;
	u64 last_cookie;
};

/* The caller destroys the table even if this fails. */
int sp_members_init(struct sp_members *members, u32 capacity);
void sp_members_destroy(struct sp_members *members);

/* These need the lock. The first returns the member that has @key, or NULL if the table is full. */
struct sp_member *sp_members_add(struct sp_members *members, const void *key, u32 id);
void sp_member_remove(struct sp_member *member);
void sp_member_set_sources(struct sp_member *member, const struct sp_label_sources *sources);
/* Takes @code_map over, which may be NULL. */
void sp_member_set_code_map(struct sp_member *member, struct sp_code_map *code_map);
/* Takes a reference of its own to @recipes, which may be NULL. */
void sp_member_set_recipes(struct sp_member *member, enum sp_recipe_set set,
			   struct sp_recipes *recipes);
/* Gives it all of @parent's, or none if that is NULL. */
void sp_member_inherit_recipes(struct sp_member *member, const struct sp_member *parent);

/* Needs the lock or RCU. Safe in NMI. */
static inline struct sp_member *sp_members_find(struct sp_members *members, const void *key)
{
	struct sp_member *member;

	hlist_for_each_entry_rcu(member, &members->buckets[hash_ptr(key, members->bucket_bits)],
				 node, lockdep_is_held(&members->lock))
		if (member->key == key)
			return member;
	return NULL;
}

#endif
