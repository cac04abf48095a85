// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Who a capture samples: the requests that change that, and those that ask about it. */
#include <linux/pid_namespace.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "cputime.h"
#include "lifecycle.h"
#include "targets.h"

#define DESCENDANT (SP_MEMBER_TARGET | STACKPULSE_ATTACH_CHILDREN)

static void release_tables(struct sp_targets *targets)
{
	sp_members_destroy(&targets->members);
	sp_selectors_destroy(&targets->selectors);
	sp_executables_destroy(&targets->executables);
	mutex_destroy(&targets->attach_lock);
}

int sp_targets_init(struct sp_targets *targets, u32 capacity, struct pid_namespace *pid_ns)
{
	int err;

	memset(targets, 0, sizeof(*targets));
	targets->pid_ns = pid_ns;
	targets->first_stray_ns = U64_MAX;
	mutex_init(&targets->attach_lock);
	err = sp_members_init(&targets->members, capacity);
	if (!err)
		err = sp_executables_init(&targets->executables);
	if (!err)
		err = sp_lifecycle_follow(targets);
	if (err)
		release_tables(targets);
	return err;
}

void sp_targets_destroy(struct sp_targets *targets)
{
	sp_lifecycle_unfollow(targets);
	release_tables(targets);
}

/* Of two requests, either makes it follow its children, but only both make it wait for exec. */
static void add_flags(struct sp_member *member, u32 flags)
{
	u32 all = member->flags | flags;

	if ((member->flags & flags & SP_MEMBER_TARGET) &&
	    !(member->flags & flags & STACKPULSE_ATTACH_ON_EXEC))
		all &= ~STACKPULSE_ATTACH_ON_EXEC;
	WRITE_ONCE(member->flags, all);
}

static struct sp_member *add_process(struct sp_targets *targets, struct task_struct *task,
				     u32 flags)
{
	struct sp_member *member = sp_members_add(&targets->members, task->signal,
						  task_tgid_nr_ns(task, targets->pid_ns));

	if (member)
		add_flags(member, flags);
	return member;
}

struct sp_member *sp_targets_adopt(struct sp_targets *targets, struct task_struct *task, u32 flags)
{
	struct sp_member *member;

	if (!task_tgid_nr_ns(task, targets->pid_ns))
		return NULL;
	member = add_process(targets, task, flags);
	if (!member)
		WRITE_ONCE(targets->untracked, targets->untracked + 1);
	return member;
}

/* A task found under RCU has not reached the free probe, and won't before the section ends. */
static struct task_struct *find_task(struct sp_targets *targets, u32 id, enum pid_type type)
{
	return pid_task(find_pid_ns(id, targets->pid_ns), type);
}

static struct sp_member *find_marked(struct sp_targets *targets, const void *key)
{
	struct sp_member *member = sp_members_find(&targets->members, key);

	return member && member->walk == targets->last_walk ? member : NULL;
}

/*
 * Adds the descendants of the marked members and, with a new @selector, all other processes too.
 * The task list has parents before their children, so one pass finds every generation. The mark
 * keeps it out of other members' trees, where it would bring back what was detached.
 */
static int walk_processes(struct sp_targets *targets, u32 flags, const struct sp_selector *selector)
{
	struct task_struct *task, *parent;
	struct sp_member *member;
	int matches = 0;

	for_each_process(task) {
		bool descends, match;

		if (!pid_alive(task))
			continue;
		parent = rcu_dereference(task->real_parent);
		descends = find_marked(targets, parent->signal) || find_marked(targets, parent);
		if (!descends && !selector)
			continue;
		match = selector && sp_selector_matches(selector, task);

		raw_spin_lock_irq(&targets->members.lock);
		member = sp_targets_adopt(targets, task, descends ? flags | DESCENDANT : 0);
		if (member && (descends || (match && sp_selector_adopts(selector))))
			member->walk = targets->last_walk;
		raw_spin_unlock_irq(&targets->members.lock);
		matches += member && match;
	}
	return matches;
}

static struct sp_member *add_thread(struct sp_targets *targets, struct task_struct *task, u32 flags)
{
	struct sp_member *member;

	WRITE_ONCE(targets->has_threads, true);
	if (!add_process(targets, task, SP_MEMBER_HAS_THREADS))
		return NULL;
	member = sp_members_add(&targets->members, task, task_pid_nr_ns(task, targets->pid_ns));
	if (member)
		add_flags(member, flags | SP_MEMBER_THREAD);
	return member;
}

static int add_task(struct sp_targets *targets, u32 id, bool is_thread, u32 flags)
{
	struct task_struct *task = find_task(targets, id, PIDTYPE_PID);
	struct sp_member *member;

	if (!task || !atomic_read(&task->signal->live) || (is_thread && (task->flags & PF_EXITING)))
		return -ESRCH;
	if (!is_thread && task_tgid_nr_ns(task, targets->pid_ns) != id)
		return -EINVAL;

	raw_spin_lock_irq(&targets->members.lock);
	member = (is_thread ? add_thread : add_process)(targets, task, flags | SP_MEMBER_TARGET);
	if (member)
		member->walk = targets->last_walk;
	raw_spin_unlock_irq(&targets->members.lock);
	return member ? 0 : -ENOSPC;
}

static int try_attach(struct sp_targets *targets, u32 id, bool is_thread, u32 flags)
{
	int err;

	targets->last_walk++;
	rcu_read_lock();
	err = add_task(targets, id, is_thread, flags);
	if (!err && (flags & STACKPULSE_ATTACH_CHILDREN))
		walk_processes(targets, flags, NULL);
	rcu_read_unlock();
	return err;
}

int sp_targets_attach(struct sp_targets *targets, u32 id, bool is_thread, u32 flags)
{
	int err;

	/* Forgets the start of any member that is no target yet. */
	sp_cputime_read(targets);
	mutex_lock(&targets->attach_lock);
	err = try_attach(targets, id, is_thread, flags);
	if (err == -ENOSPC) {
		/* A detached member's place is free only after a grace period. */
		rcu_barrier();
		err = try_attach(targets, id, is_thread, flags);
	}
	mutex_unlock(&targets->attach_lock);
	/* The new targets' time counts from here. */
	sp_cputime_read(targets);
	return err;
}

int sp_targets_attach_name(struct sp_targets *targets, struct sp_selector *selector)
{
	int result = -E2BIG;

	sp_cputime_read(targets);
	mutex_lock(&targets->attach_lock);
	if (targets->selectors.count < STACKPULSE_MAX_NAMED_TARGETS) {
		/* Under the lock, so that each fork either sees it or is seen by the walk. */
		raw_spin_lock_irq(&targets->members.lock);
		sp_selectors_add(&targets->selectors, selector);
		raw_spin_unlock_irq(&targets->members.lock);

		targets->last_walk++;
		rcu_read_lock();
		result = walk_processes(targets, 0, selector);
		rcu_read_unlock();
	} else {
		kfree(selector);
	}
	mutex_unlock(&targets->attach_lock);
	sp_cputime_read(targets);
	return result;
}

/* Returns with RCU and the members' lock held, and with @task if that is not NULL. */
static struct sp_member *lock_member(struct sp_targets *targets, u32 pid, struct task_struct **task)
	__acquires(RCU) __acquires(&targets->members.lock)
{
	struct task_struct *leader;

	rcu_read_lock();
	leader = find_task(targets, pid, PIDTYPE_TGID);
	raw_spin_lock_irq(&targets->members.lock);
	if (task)
		*task = leader;
	return leader ? sp_members_find(&targets->members, leader->signal) : NULL;
}

static void unlock_member(struct sp_targets *targets) __releases(&targets->members.lock)
	__releases(RCU)
{
	raw_spin_unlock_irq(&targets->members.lock);
	rcu_read_unlock();
}

int sp_targets_detach(struct sp_targets *targets, u32 pid)
{
	struct sp_member *member;
	int err = 0;

	/* Its time counts up to here. */
	sp_cputime_read(targets);
	member = lock_member(targets, pid, NULL);
	if (!member || !(member->flags & SP_MEMBER_TARGET))
		err = -ESRCH;
	else if (targets->selectors.count || (member->flags & SP_MEMBER_HAS_THREADS))
		WRITE_ONCE(member->flags, member->flags & SP_MEMBER_HAS_THREADS);
	else
		sp_member_remove(member);
	unlock_member(targets);
	return err;
}

int sp_targets_identify(struct sp_targets *targets, u32 pid, struct sp_identity *identity)
{
	struct task_struct *task;
	struct sp_member *member = lock_member(targets, pid, &task);
	int err = 0;

	if (!member)
		err = -ESRCH;
	else if (task->in_execve) /* its new memory would be taken for the old generation's */
		err = -EAGAIN;
	else
		*identity = member->identity;
	unlock_member(targets);
	return err;
}

static int check_image(const struct sp_member *member, const struct sp_identity *identity)
{
	if (!member)
		return -ESRCH;
	return member->identity.cookie == identity->cookie &&
			       member->identity.generation == identity->generation
		       ? 0
		       : -ESTALE;
}

int sp_targets_set_labels(struct sp_targets *targets, const struct sp_identity *identity,
			  const struct sp_label_sources *sources)
{
	struct sp_member *member = lock_member(targets, identity->pid, NULL);
	int err = check_image(member, identity);

	if (!err)
		sp_member_set_sources(member, sources);
	unlock_member(targets);
	return err;
}

int sp_targets_set_code_map(struct sp_targets *targets, const struct sp_identity *identity,
			    struct sp_code_map *code_map)
{
	struct sp_member *member = lock_member(targets, identity->pid, NULL);
	int err = check_image(member, identity);

	if (!err)
		sp_member_set_code_map(member, code_map);
	unlock_member(targets);
	return err;
}

int sp_targets_set_recipes(struct sp_targets *targets, const struct sp_identity *identity,
			   enum sp_recipe_set set, struct sp_recipes *recipes)
{
	struct sp_member *member = lock_member(targets, identity->pid, NULL);
	int err = check_image(member, identity);

	if (!err)
		sp_member_set_recipes(member, set, recipes);
	unlock_member(targets);
	return err;
}

struct task_struct *sp_targets_task_of(struct sp_targets *targets, const void *key, u32 pid)
{
	struct task_struct *task = find_task(targets, pid, PIDTYPE_PID);

	return task && (key == task || key == task->signal) && pid_alive(task) ? task : NULL;
}

static void describe_task(struct sp_targets *targets, const void *key, struct sp_listing *listing)
{
	struct task_struct *task = sp_targets_task_of(targets, key, listing->identity.pid);

	if (!task)
		return;
	listing->id = task_pid_vnr(task);
	listing->parent = task_tgid_vnr(key == task ? task : rcu_dereference(task->real_parent));
	listing->selector = key == task ? 0 : sp_selectors_match(&targets->selectors, task);
	strscpy(listing->comm, task->comm, sizeof(listing->comm));
}

/* Gives the first at or after @cursor, and moves @cursor past it. */
bool sp_targets_next(struct sp_targets *targets, u32 *cursor, struct sp_listing *listing)
{
	struct sp_members *members = &targets->members;

	while (*cursor < READ_ONCE(members->ever_used)) {
		const struct sp_member *member = &members->pool[(*cursor)++];
		const void *key;

		cond_resched();
		raw_spin_lock_irq(&members->lock);
		key = hlist_unhashed(&member->node) ? NULL : member->key;
		*listing =
			(struct sp_listing){ .identity = member->identity, .flags = member->flags };
		raw_spin_unlock_irq(&members->lock);
		if (!key)
			continue;

		rcu_read_lock();
		describe_task(targets, key, listing);
		rcu_read_unlock();
		if (listing->selector ||
		    (listing->flags & (SP_MEMBER_TARGET | SP_MEMBER_HAS_THREADS)))
			return true;
	}
	return false;
}
