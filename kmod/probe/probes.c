// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* A capture's probes: their lives, and keeping their breakpoints in the targets alone. */
#include <linux/fs.h>
#include <linux/ktime.h>
#include <linux/percpu.h>
#include <linux/slab.h>

#include "capture.h"
#include "compat.h"
#include "probe.h"

#define PROBE_FLAGS                                                                    \
	(STACKPULSE_PROBE_LABELS | STACKPULSE_PROBE_STACK | STACKPULSE_PROBE_SAMPLES | \
	 STACKPULSE_PROBE_OFF)

/* Replanting holds up all forks, and a target can ask for it at each review by forking. */
#define REST_PER_REPLANTING 4
#define LONGEST_REST (10UL * HZ)

static void wait_for_consumers(struct sp_probes *probes)
{
	if (probes->must_wait)
		sp_consumers_wait();
	probes->must_wait = false;
}

/*
 * Has the kernel ask anew about each address space that maps the file. uprobe_apply() is not
 * exported, but a second consumer adds breakpoints as it comes, and removes others as it goes.
 */
static int replant(struct sp_probe *probe)
{
	struct sp_capture *capture = probe->capture;
	int err = sp_consumer_register(&probe->visitor, probe);

	if (!err)
		sp_consumer_unregister(&probe->visitor);
	else if (err == -ENOMEM)
		WRITE_ONCE(capture->targets.breakpoints_in_doubt, true);
	capture->probes.must_wait = true;
	return err;
}

static void replant_all(struct sp_probes *probes)
{
	struct sp_probe *probe;

	wait_for_consumers(probes);
	list_for_each_entry(probe, &probes->list, node) {
		replant(probe);
		cond_resched();
	}
}

/* @spent is how many jiffies the last review took. */
static void plan_review(struct sp_probes *probes, unsigned long spent)
{
	unsigned long rest = min(spent * REST_PER_REPLANTING, LONGEST_REST);

	if (probes->running && probes->count)
		queue_delayed_work(system_long_wq, &probes->review,
				   max(rest, msecs_to_jiffies(STACKPULSE_PROBE_REVIEW_MS)));
}

/* Replanting locks every address space that has the file, so it is done only where needed. */
static void review(struct work_struct *work)
{
	struct sp_capture *capture = container_of(work, struct sp_capture, probes.review.work);
	struct sp_probes *probes = &capture->probes;
	unsigned long start;

	mutex_lock(&probes->lock);
	start = jiffies;
	if (probes->running && sp_scope_review(&capture->targets))
		replant_all(probes);
	plan_review(probes, jiffies - start);
	/* So that the next request need not. */
	wait_for_consumers(probes);
	mutex_unlock(&probes->lock);
}

void sp_probes_init(struct sp_capture *capture)
{
	struct sp_probes *probes = &capture->probes;
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(probes->gates); i++)
		sp_gate_init(&probes->gates[i]);
	mutex_init(&probes->lock);
	INIT_LIST_HEAD(&probes->list);
	INIT_DELAYED_WORK(&probes->review, review);
}

void sp_probes_set_running(struct sp_capture *capture, bool running)
{
	struct sp_probes *probes = &capture->probes;

	if (!(capture->settings.flags & STACKPULSE_CAPTURE_PROBES))
		return;
	mutex_lock(&probes->lock);
	if (probes->running != running) {
		WRITE_ONCE(probes->running, running);
		if (running)
			sp_scope_review(&capture->targets);
		else
			synchronize_rcu();
		replant_all(probes);
		plan_review(probes, 0);
	}
	mutex_unlock(&probes->lock);
}

void sp_probes_follow_targets(struct sp_capture *capture)
{
	struct sp_probes *probes = &capture->probes;

	mutex_lock(&probes->lock);
	/* The review cannot tell of a process that is no longer a member. */
	if (probes->running) {
		sp_scope_review(&capture->targets);
		replant_all(probes);
	}
	mutex_unlock(&probes->lock);
}

static struct sp_probe *find(struct sp_probes *probes, u32 id)
{
	struct sp_probe *probe;

	lockdep_assert_held(&probes->lock);
	list_for_each_entry(probe, &probes->list, node)
		if (probe->request.id == id)
			return probe;
	return NULL;
}

/* The oldest on the list. Containers show one file under names that only the kernel can match. */
static struct sp_probe *find_twin(struct sp_probes *probes, const struct sp_probe *probe)
{
	struct sp_probe *other;

	list_for_each_entry(other, &probes->list, node)
		if (other->inode == probe->inode &&
		    other->request.offset == probe->request.offset &&
		    !((other->request.flags ^ probe->request.flags) & ~STACKPULSE_PROBE_OFF))
			return other;
	return NULL;
}

static void hand_over_to_twin(struct sp_probes *probes, struct sp_probe *probe)
{
	struct sp_probe *twin = find_twin(probes, probe);

	WRITE_ONCE(probe->is_spare, true);
	if (!twin || !twin->is_spare)
		return;
	/* It has kept no breakpoint, and gets them as its gate opens again. */
	if (twin->gate)
		sp_gate_shut(twin->gate, ktime_get_mono_fast_ns());
	WRITE_ONCE(twin->is_spare, false);
}

static void free_probe(struct sp_probe *probe)
{
	iput(probe->inode);
	path_put(&probe->path);
	free_percpu(probe->recorded);
	kfree(probe);
}

/* Under overlayfs, it is the layer's file that is mapped. */
static struct sp_probe *create(struct sp_capture *capture, struct file *file,
			       const struct stackpulse_probe *request)
{
	struct sp_probe *probe = kzalloc(sizeof(*probe), GFP_KERNEL_ACCOUNT);

	if (!probe)
		return NULL;
	probe->capture = capture;
	probe->request = *request;
	if (request->gate)
		probe->gate = &capture->probes.gates[request->gate - 1];
	probe->is_on = !(request->flags & STACKPULSE_PROBE_OFF);
	probe->path = file->f_path;
	path_get(&probe->path);
	probe->inode = d_real_inode(probe->path.dentry);
	ihold(probe->inode);
	probe->modified = inode_get_mtime(probe->inode);
	probe->size = i_size_read(probe->inode);
	probe->recorded = alloc_percpu_gfp(u64, GFP_KERNEL_ACCOUNT);
	if (probe->recorded)
		return probe;
	free_probe(probe);
	return NULL;
}

static const char *find_fault(struct file *file, const struct stackpulse_probe *request)
{
	u64 size = i_size_read(file_inode(file));

	if (!S_ISREG(file_inode(file)->i_mode) || !(file->f_mode & FMODE_READ))
		return "a probe needs a regular file that is open for reading";
	if (request->offset >= size || request->semaphore >= size ||
	    !IS_ALIGNED(request->semaphore, sizeof(u16)))
		return "a probe and its aligned semaphore must lie in the file";
	if ((request->flags & ~PROBE_FLAGS) || !sp_arguments_are_valid(request))
		return "the probe has an unknown flag or a malformed argument";
	if (request->gate > STACKPULSE_MAX_GATES || request->trap_ns > STACKPULSE_MAX_PERIOD)
		return "the probe's gate, or the cost of its trap, is out of range";
	return NULL;
}

static int insert(struct sp_probes *probes, struct sp_probe *probe, const char **reason)
{
	int err;

	*reason = "a probe has that id already";
	if (find(probes, probe->request.id))
		return -EEXIST;
	*reason = "a capture has at most 1024 probes";
	if (probes->count == STACKPULSE_MAX_PROBES)
		return -E2BIG;
	probe->is_spare = find_twin(probes, probe);
	err = sp_consumer_register(&probe->consumer, probe);
	*reason = "no memory for the probe";
	if (err == -ENOMEM)
		return err;
	*reason = "no instruction to probe is there, or another tracer gave it another semaphore";
	if (err == -EINVAL)
		return err;
	*reason = "the kernel cannot probe that file or that instruction";
	if (err)
		return -EOPNOTSUPP;
	WRITE_ONCE(probe->is_registered, true);
	list_add_tail(&probe->node, &probes->list);
	probes->count++;
	plan_review(probes, 0);
	return 0;
}

int sp_probes_add(struct sp_capture *capture, struct file *file,
		  const struct stackpulse_probe *request, const char **reason)
{
	struct sp_probes *probes = &capture->probes;
	struct sp_probe *probe;
	int err;

	*reason = find_fault(file, request);
	if (*reason)
		return -EINVAL;
	*reason = "no memory for the probe";
	probe = create(capture, file, request);
	if (!probe)
		return -ENOMEM;
	mutex_lock(&probes->lock);
	err = insert(probes, probe, reason);
	mutex_unlock(&probes->lock);
	if (err)
		free_probe(probe);
	return err;
}

static void read_counts(const struct sp_probe *probe, struct stackpulse_probe_counts *counts)
{
	unsigned int number;

	*counts = (struct stackpulse_probe_counts){ .lost = atomic64_read(&probe->lost) };
	for_each_possible_cpu(number)
		counts->recorded += READ_ONCE(*per_cpu_ptr(probe->recorded, number));
}

int sp_probes_count(struct sp_capture *capture, u32 id, struct stackpulse_probe_counts *counts)
{
	struct sp_probes *probes = &capture->probes;
	struct sp_probe *probe;

	mutex_lock(&probes->lock);
	probe = find(probes, id);
	if (probe)
		read_counts(probe, counts);
	mutex_unlock(&probes->lock);
	return probe ? 0 : -ENOENT;
}

int sp_probes_switch(struct sp_capture *capture, u32 id, bool on)
{
	struct sp_probes *probes = &capture->probes;
	struct sp_probe *probe;

	mutex_lock(&probes->lock);
	probe = find(probes, id);
	if (probe && probe->is_on != on) {
		WRITE_ONCE(probe->is_on, on);
		if (on && probes->running) {
			wait_for_consumers(probes);
			replant(probe);
		}
	}
	mutex_unlock(&probes->lock);
	return probe ? 0 : -ENOENT;
}

static int open_gate(struct sp_probes *probes, struct sp_gate *gate,
		     const struct stackpulse_gate *request)
{
	struct sp_probe *probe;
	int err = 0;

	list_for_each_entry(probe, &probes->list, node)
		if (probe->gate == gate && sp_probe_is_overwritten(probe))
			return -ESTALE;
	wait_for_consumers(probes);
	sp_gate_begin_opening(gate);
	list_for_each_entry(probe, &probes->list, node) {
		if (probe->gate == gate && probes->running && !err)
			err = replant(probe);
		cond_resched();
	}
	if (err)
		sp_gate_shut(gate, ktime_get_mono_fast_ns());
	sp_gate_finish_opening(gate, request);
	/* Any other failure is one process's, and may pass. */
	return err == -ENOTSUPP ? -EOPNOTSUPP : 0;
}

int sp_probes_set_gate(struct sp_capture *capture, const struct stackpulse_gate *request,
		       struct stackpulse_gate_state *state)
{
	struct sp_probes *probes = &capture->probes;
	struct sp_gate *gate = &probes->gates[request->number - 1];
	int err = 0;

	mutex_lock(&probes->lock);
	sp_gate_credit(gate, request);
	sp_gate_read(gate, state);
	if ((request->flags & STACKPULSE_GATE_OPEN) && state->shut_ns) {
		err = open_gate(probes, gate, request);
		sp_gate_read(gate, state);
	}
	mutex_unlock(&probes->lock);
	return err;
}

static void unregister(struct sp_probes *probes, struct sp_probe *probe)
{
	sp_consumer_unregister(&probe->consumer);
	probes->must_wait = true;
	probes->count--;
}

int sp_probes_remove(struct sp_capture *capture, u32 id, struct stackpulse_probe_counts *counts)
{
	struct sp_probes *probes = &capture->probes;
	struct sp_probe *probe;

	mutex_lock(&probes->lock);
	probe = find(probes, id);
	if (probe) {
		list_del(&probe->node);
		hand_over_to_twin(probes, probe);
		unregister(probes, probe);
		wait_for_consumers(probes);
	}
	mutex_unlock(&probes->lock);
	if (!probe)
		return -ENOENT;
	read_counts(probe, counts);
	free_probe(probe);
	return 0;
}

void sp_probes_destroy(struct sp_capture *capture)
{
	struct sp_probes *probes = &capture->probes;
	struct sp_probe *probe, *next;

	cancel_delayed_work_sync(&probes->review);
	WRITE_ONCE(probes->running, false);
	list_for_each_entry(probe, &probes->list, node) {
		unregister(probes, probe);
		cond_resched();
	}
	wait_for_consumers(probes);
	list_for_each_entry_safe(probe, next, &probes->list, node) {
		list_del(&probe->node);
		free_probe(probe);
	}
}
