// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * The processes that a capture samples, kept current by probes on fork, exec and free.
 *
 * A process is keyed by its signal_struct, which all its threads share and which, unlike its pid
 * and its leader, survives an exec from any of them. The free probe removes the key before its
 * address can be reused. The handler looks members up under RCU alone.
 */
#include <linux/binfmts.h>
#include <linux/hash.h>
#include <linux/log2.h>
#include <linux/pid_namespace.h>
#include <linux/rculist.h>
#include <linux/sched/signal.h>
#include <linux/seqlock.h>
#include <linux/slab.h>
#include <linux/tracepoint.h>
#include <trace/events/sched.h>

#include "targets.h"

struct sp_member {
	struct hlist_node node;
	const struct signal_struct *key;
	u32 flags; /* STACKPULSE_ATTACH_* */
	u64 walk;  /* the last attach whose tree of processes it was in */
	struct sp_identity identity;
	seqcount_raw_spinlock_t sources_seq;
	struct sp_label_sources sources;

	struct sp_targets *targets;
	struct rcu_head rcu;
	struct llist_node recycled;
};

static struct hlist_head *bucket(struct sp_targets *targets, const struct task_struct *task)
{
	return &targets->buckets[hash_ptr(task->signal, targets->bucket_bits)];
}

static struct sp_member *find(struct sp_targets *targets, const struct task_struct *task)
{
	struct sp_member *member;

	hlist_for_each_entry_rcu(member, bucket(targets, task), node,
				 lockdep_is_held(&targets->lock))
		if (member->key == task->signal)
			return member;
	return NULL;
}

static struct sp_member *take_free_member(struct sp_targets *targets)
{
	struct llist_node *node = llist_del_first(&targets->recycled);

	if (node)
		return llist_entry(node, struct sp_member, recycled);
	if (targets->ever_used < targets->capacity)
		return &targets->pool[targets->ever_used++];
	return NULL;
}

/* A process that is a member already follows its children if either request says so. */
static struct sp_member *add(struct sp_targets *targets, struct task_struct *task, u32 flags)
{
	struct sp_member *member = find(targets, task);

	lockdep_assert_held(&targets->lock);
	if (member) {
		WRITE_ONCE(member->flags, ((member->flags | flags) & STACKPULSE_ATTACH_CHILDREN) |
						  (member->flags & flags));
		return member;
	}
	member = take_free_member(targets);
	if (!member)
		return NULL;

	*member = (struct sp_member){
		.key = task->signal,
		.flags = flags,
		.identity.cookie = ++targets->last_cookie,
		.identity.pid = task_tgid_nr_ns(task, targets->pid_ns),
		.targets = targets,
	};
	seqcount_raw_spinlock_init(&member->sources_seq, &targets->lock);
	hlist_add_head_rcu(&member->node, bucket(targets, task));
	return member;
}

static void recycle(struct rcu_head *rcu)
{
	struct sp_member *member = container_of(rcu, struct sp_member, rcu);

	llist_add(&member->recycled, &member->targets->recycled);
}

static bool remove(struct sp_targets *targets, const struct task_struct *task)
{
	struct sp_member *member;
	unsigned long irq_flags;

	raw_spin_lock_irqsave(&targets->lock, irq_flags);
	member = find(targets, task);
	if (member)
		hlist_del_init_rcu(&member->node);
	raw_spin_unlock_irqrestore(&targets->lock, irq_flags);

	if (member)
		call_rcu(&member->rcu, recycle);
	return member;
}

static void replace_sources(struct sp_member *member, const struct sp_label_sources *sources)
{
	write_seqcount_begin(&member->sources_seq);
	member->sources = *sources;
	write_seqcount_end(&member->sources_seq);
}

static struct sp_member *adopt(struct sp_targets *targets, const struct sp_member *parent,
			       struct task_struct *task)
{
	struct sp_member *child = add(targets, task, parent->flags);

	if (!child)
		WRITE_ONCE(targets->untracked, targets->untracked + 1);
	return child;
}

static void on_fork(void *data, struct task_struct *forker, struct task_struct *task)
{
	struct sp_targets *targets = data;
	struct sp_member *parent, *child;
	unsigned long irq_flags;

	if (task->signal == forker->signal)
		return;
	/* Locking even for a stranger orders its fork against an attach that is walking past it. */
	raw_spin_lock_irqsave(&targets->lock, irq_flags);
	parent = find(targets, forker);
	if (parent && (parent->flags & STACKPULSE_ATTACH_CHILDREN)) {
		child = adopt(targets, parent, task);
		if (child)
			replace_sources(child, &parent->sources);
	}
	raw_spin_unlock_irqrestore(&targets->lock, irq_flags);
}

static void on_exec(void *data, struct task_struct *task, pid_t old_pid, struct linux_binprm *bprm)
{
	struct sp_targets *targets = data;
	struct sp_label_sources sources;
	struct sp_member *member;
	unsigned long irq_flags;

	sp_executables_find(&targets->executables, bprm->file, &sources);
	raw_spin_lock_irqsave(&targets->lock, irq_flags);
	member = find(targets, task);
	if (member) {
		replace_sources(member, &sources);
		member->identity.generation++;
		WRITE_ONCE(member->flags, member->flags & ~STACKPULSE_ATTACH_ON_EXEC);
	}
	raw_spin_unlock_irqrestore(&targets->lock, irq_flags);
}

/* The leader is released last, and one that exec has replaced no longer counts as a leader. */
static void on_free(void *targets, struct task_struct *task)
{
	if (thread_group_leader(task))
		remove(targets, task);
}

static struct probe {
	const char *name;
	void *function;
	struct tracepoint *tracepoint;
} probes[] = {
	{ "sched_process_free", on_free },
	{ "sched_process_exec", on_exec },
	{ "sched_process_fork", on_fork },
};

static void match_tracepoint(struct tracepoint *tracepoint, void *unused)
{
	int i;

	for (i = 0; i < ARRAY_SIZE(probes); i++)
		if (!strcmp(tracepoint->name, probes[i].name))
			probes[i].tracepoint = tracepoint;
}

/* The scheduler's tracepoints are not exported, but can be found by name. */
int sp_targets_find_tracepoints(void)
{
	int i;

	/* Registration is untyped, so have the compiler check the prototypes here. */
	check_trace_callback_type_sched_process_free(on_free);
	check_trace_callback_type_sched_process_exec(on_exec);
	check_trace_callback_type_sched_process_fork(on_fork);

	for_each_kernel_tracepoint(match_tracepoint, NULL);
	for (i = 0; i < ARRAY_SIZE(probes); i++) {
		if (!probes[i].tracepoint) {
			pr_err("stackpulse: this kernel has no %s tracepoint\n", probes[i].name);
			return -ENODEV;
		}
	}
	return 0;
}

static void release(struct sp_targets *targets, int probe_count)
{
	while (probe_count--)
		tracepoint_probe_unregister(probes[probe_count].tracepoint,
					    probes[probe_count].function, targets);
	tracepoint_synchronize_unregister();
	/* Members on their way back to the pool. */
	rcu_barrier();
	sp_executables_destroy(&targets->executables);
	kvfree(targets->pool);
	kvfree(targets->buckets);
	mutex_destroy(&targets->attach_lock);
}

int sp_targets_init(struct sp_targets *targets, u32 capacity, struct pid_namespace *pid_ns)
{
	/* A request for too much should fail, not call the OOM killer. */
	const gfp_t gfp = GFP_KERNEL_ACCOUNT | __GFP_NOWARN | __GFP_RETRY_MAYFAIL;
	int i, err;

	*targets = (struct sp_targets){
		.bucket_bits = ilog2(capacity) + 1,
		.pid_ns = pid_ns,
		.capacity = capacity,
	};
	mutex_init(&targets->attach_lock);
	raw_spin_lock_init(&targets->lock);
	targets->buckets = kvcalloc(BIT(targets->bucket_bits), sizeof(*targets->buckets), gfp);
	targets->pool = kvmalloc_array(capacity, sizeof(*targets->pool), gfp);
	if (sp_executables_init(&targets->executables) || !targets->buckets || !targets->pool) {
		release(targets, 0);
		return -ENOMEM;
	}
	for (i = 0; i < ARRAY_SIZE(probes); i++) {
		err = tracepoint_probe_register(probes[i].tracepoint, probes[i].function, targets);
		if (err) {
			release(targets, i);
			return err;
		}
	}
	return 0;
}

void sp_targets_destroy(struct sp_targets *targets)
{
	release(targets, ARRAY_SIZE(probes));
}

/* A task found under RCU has not reached the free probe, and won't before the section ends. */
static struct task_struct *find_process(struct sp_targets *targets, u32 pid)
{
	return pid_task(find_pid_ns(pid, targets->pid_ns), PIDTYPE_TGID);
}

/*
 * The task list has parents before their children, so one pass finds every generation. The mark
 * keeps it out of other members' trees, where it would bring back what was detached.
 */
static void adopt_descendants(struct sp_targets *targets, u64 walk)
{
	struct sp_member *parent, *child;
	struct task_struct *task;

	for_each_process(task) {
		if (!pid_alive(task))
			continue;
		parent = find(targets, rcu_dereference(task->real_parent));
		if (!parent || parent->walk != walk)
			continue;
		raw_spin_lock_irq(&targets->lock);
		child = adopt(targets, parent, task);
		if (child)
			child->walk = walk;
		raw_spin_unlock_irq(&targets->lock);
	}
}

static int try_attach(struct sp_targets *targets, u32 pid, u32 flags)
{
	u64 walk = ++targets->last_walk;
	struct sp_member *member;
	struct task_struct *task;
	int err = 0;

	rcu_read_lock();
	task = find_process(targets, pid);
	if (!task) {
		err = pid_task(find_pid_ns(pid, targets->pid_ns), PIDTYPE_PID) ? -EINVAL : -ESRCH;
	} else if (!atomic_read(&task->signal->live)) {
		err = -ESRCH;
	} else {
		raw_spin_lock_irq(&targets->lock);
		member = add(targets, task, flags);
		if (member)
			member->walk = walk;
		else
			err = -ENOSPC;
		raw_spin_unlock_irq(&targets->lock);
	}
	if (!err && (flags & STACKPULSE_ATTACH_CHILDREN))
		adopt_descendants(targets, walk);
	rcu_read_unlock();
	return err;
}

int sp_targets_attach(struct sp_targets *targets, u32 pid, u32 flags)
{
	int err;

	mutex_lock(&targets->attach_lock);
	err = try_attach(targets, pid, flags);
	if (err == -ENOSPC) {
		/* A detached member's place is free only after a grace period. */
		rcu_barrier();
		err = try_attach(targets, pid, flags);
	}
	mutex_unlock(&targets->attach_lock);
	return err;
}

int sp_targets_detach(struct sp_targets *targets, u32 pid)
{
	struct task_struct *task;
	bool removed;

	rcu_read_lock();
	task = find_process(targets, pid);
	removed = task && remove(targets, task);
	rcu_read_unlock();
	return removed ? 0 : -ESRCH;
}

int sp_targets_identify(struct sp_targets *targets, u32 pid, struct sp_identity *identity)
{
	struct sp_member *member;
	struct task_struct *task;
	int err = 0;

	rcu_read_lock();
	task = find_process(targets, pid);
	raw_spin_lock_irq(&targets->lock);
	member = task ? find(targets, task) : NULL;
	if (!member)
		err = -ESRCH;
	else if (task->in_execve) /* its new memory would be taken for the old generation's */
		err = -EAGAIN;
	else
		*identity = member->identity;
	raw_spin_unlock_irq(&targets->lock);
	rcu_read_unlock();
	return err;
}

/* Gives the first member at or after @cursor, and moves @cursor past it. */
bool sp_targets_next(struct sp_targets *targets, u32 *cursor, struct sp_identity *identity)
{
	bool found = false;

	while (!found && *cursor < READ_ONCE(targets->ever_used)) {
		const struct sp_member *member = &targets->pool[(*cursor)++];

		raw_spin_lock_irq(&targets->lock);
		found = !hlist_unhashed(&member->node);
		*identity = member->identity;
		raw_spin_unlock_irq(&targets->lock);
		cond_resched();
	}
	return found;
}

int sp_targets_set_labels(struct sp_targets *targets, const struct sp_identity *identity,
			  const struct sp_label_sources *sources)
{
	struct sp_member *member;
	struct task_struct *task;
	int err = 0;

	rcu_read_lock();
	task = find_process(targets, identity->pid);
	raw_spin_lock_irq(&targets->lock);
	member = task ? find(targets, task) : NULL;
	if (!member)
		err = -ESRCH;
	else if (member->identity.cookie != identity->cookie ||
		 member->identity.generation != identity->generation)
		err = -ESTALE;
	else
		replace_sources(member, sources);
	raw_spin_unlock_irq(&targets->lock);
	rcu_read_unlock();
	return err;
}

/* Whether current is to be sampled. Safe in NMI. */
bool sp_targets_match_current(struct sp_targets *targets, struct sp_identity *identity,
			      struct sp_label_sources *sources)
{
	struct sp_member *member;
	unsigned int sequence;
	bool match;

	rcu_read_lock();
	member = find(targets, current);
	match = member && !(READ_ONCE(member->flags) & STACKPULSE_ATTACH_ON_EXEC);
	if (match) {
		/* We may have interrupted the writer, so we can neither wait for it nor retry. */
		sequence = raw_seqcount_begin(&member->sources_seq);
		*identity = member->identity;
		sp_label_sources_copy(sources, &member->sources);
		if (read_seqcount_retry(&member->sources_seq, sequence))
			sources->count = sources->tag = 0;
	}
	rcu_read_unlock();
	return match;
}
