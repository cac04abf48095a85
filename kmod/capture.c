// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The life of a capture, and the limits that all captures share. */
#include <linux/mm.h>
#include <linux/pid_namespace.h>
#include <linux/slab.h>

#include "capture.h"
#include "counters/test_nmi.h"
#include "stack/walk.h"
#include "targets/cputime.h"

static DEFINE_MUTEX(captures_lock);
static LIST_HEAD(captures);
static unsigned int capture_count;
static u32 last_id;

static atomic_long_t total_ring_pages;

static void set_state(struct sp_capture *capture, enum stackpulse_state state)
{
	/* Pairs with sp_capture_state(). */
	smp_store_release(&capture->state, state);
	wake_up_interruptible_all(&capture->readers);
}

static void free_rings(struct sp_capture *capture)
{
	struct sp_cpu *cpu;
	unsigned int number;

	for_each_ring(capture, number, cpu) {
		sp_ring_destroy(&cpu->ring);
		kvfree(cpu->walker);
		kvfree(cpu->known_objects);
		kfree(cpu->waits);
		kfree(cpu);
	}
	kfree(capture->cpus);
	capture->cpus = NULL;
	atomic_long_sub(capture->ring_pages, &total_ring_pages);
}

/* Where nothing is written, a reader still needs the count of the CPU's returns. */
static u32 ring_size_on(const struct sp_capture *capture, unsigned int number)
{
	const struct sp_settings *settings = &capture->settings;

	if (settings->wait_rate || (settings->flags & STACKPULSE_CAPTURE_PROBES) ||
	    cpumask_test_cpu(number, capture->sampled_cpus))
		return settings->ring_size;
	return PAGE_SIZE;
}

/* Offline CPUs get rings too, so that a reader maps them all once. */
static int allocate_rings(struct sp_capture *capture)
{
	const struct sp_settings *settings = &capture->settings;
	unsigned int number;
	int err = 0;

	capture->cpus = kcalloc(nr_cpu_ids, sizeof(*capture->cpus), GFP_KERNEL_ACCOUNT);
	if (!capture->cpus)
		return -ENOMEM;
	capture->ring_pages = 0;
	for_each_present_cpu(number)
		capture->ring_pages += ring_size_on(capture, number) / PAGE_SIZE;
	if (atomic_long_add_return(capture->ring_pages, &total_ring_pages) > totalram_pages() / 4) {
		err = -ENOSPC;
		goto out;
	}
	for_each_present_cpu(number) {
		struct sp_cpu *cpu;

		cpu = kzalloc_node(sizeof(*cpu), GFP_KERNEL_ACCOUNT, cpu_to_node(number));
		if (!cpu) {
			err = -ENOMEM;
			break;
		}
		capture->cpus[number] = cpu;
		cpu->capture = capture;
		sp_sample_init(cpu);
		err = sp_ring_init(&cpu->ring, number, ring_size_on(capture, number),
				   settings->watermark, &capture->readers);
		if (!err) {
			cpu->known_objects = kvzalloc_node(sizeof(*cpu->known_objects),
							   GFP_KERNEL_ACCOUNT, cpu_to_node(number));
			err = cpu->known_objects ? 0 : -ENOMEM;
		}
		if (!err && sp_walks_by_rules(settings)) {
			cpu->walker = sp_walker_create(&capture->rules, cpu_to_node(number));
			err = cpu->walker ? 0 : -ENOMEM;
		}
		if (err)
			break;
	}
out:
	if (err)
		free_rings(capture);
	return err;
}

static int set_up(struct sp_capture *capture, const char **reason)
{
	int err = allocate_rings(capture);

	if (err) {
		if (err == -ENOSPC)
			*reason = "rings would take over a quarter of memory; use smaller ones";
		else
			*reason = "no memory for the rings; use smaller ones";
		return err;
	}
	sp_rules_init(&capture->rules, capture->settings.rule_memory);
	err = sp_targets_init(&capture->targets, capture->settings.max_processes, capture->pid_ns);
	if (err) {
		*reason = "no memory for the process table; use a smaller one";
		goto free_rings;
	}
	err = sp_waits_init(capture);
	if (err) {
		*reason = "no memory for timing waits; use a smaller process table";
		goto destroy_targets;
	}
	err = sp_event_init(capture);
	if (err) {
		if (err == -ENOMEM)
			*reason = "no memory for the counters";
		else
			*reason = "cannot create a counter for this event; try the software clock";
		if (err == -ENOENT)
			err = -EOPNOTSUPP;
		goto destroy_waits;
	}
	return 0;

destroy_waits:
	sp_waits_destroy(capture);
destroy_targets:
	sp_targets_destroy(&capture->targets);
free_rings:
	free_rings(capture);
	return err;
}

int sp_capture_configure(struct sp_capture *capture, const struct sp_settings *settings,
			 const struct cpumask *sampled_cpus, const char **reason)
{
	int err = -EBUSY;

	*reason = "the capture is configured already; open another";
	mutex_lock(&capture->lock);
	if (capture->state == STACKPULSE_STATE_NEW) {
		capture->settings = *settings;
		cpumask_copy(capture->sampled_cpus, sampled_cpus);
		err = set_up(capture, reason);
		if (!err)
			set_state(capture, STACKPULSE_STATE_CONFIGURED);
	}
	mutex_unlock(&capture->lock);
	return err;
}

void sp_capture_start(struct sp_capture *capture)
{
	mutex_lock(&capture->lock);
	if (capture->state != STACKPULSE_STATE_RUNNING) {
		set_state(capture, STACKPULSE_STATE_RUNNING);
		sp_waits_start(capture);
		sp_cputime_start(&capture->targets);
		sp_event_set_enabled(capture, true);
		sp_test_nmi_start(capture);
		sp_probes_set_running(capture, true);
	}
	mutex_unlock(&capture->lock);
}

void sp_capture_stop(struct sp_capture *capture)
{
	struct sp_cpu *cpu;
	unsigned int number;

	mutex_lock(&capture->lock);
	sp_probes_set_running(capture, false);
	sp_test_nmi_stop(capture);
	sp_event_set_enabled(capture, false);
	sp_cputime_stop(&capture->targets);
	sp_waits_stop(capture);
	for_each_ring(capture, number, cpu) {
		sp_sample_drain(cpu);
		sp_ring_report_loss(&cpu->ring);
	}
	set_state(capture, STACKPULSE_STATE_STOPPED);
	mutex_unlock(&capture->lock);
}

static void free_capture(struct sp_capture *capture)
{
	free_cpumask_var(capture->sampled_cpus);
	put_pid_ns(capture->pid_ns);
	put_pid(capture->owner);
	mutex_destroy(&capture->read_lock);
	mutex_destroy(&capture->lock);
	kfree(capture);
}

struct sp_capture *sp_capture_create(void)
{
	struct sp_capture *capture = kzalloc(sizeof(*capture), GFP_KERNEL_ACCOUNT);
	bool admitted;

	if (!capture)
		return ERR_PTR(-ENOMEM);
	if (!zalloc_cpumask_var(&capture->sampled_cpus, GFP_KERNEL_ACCOUNT)) {
		kfree(capture);
		return ERR_PTR(-ENOMEM);
	}
	capture->owner = get_pid(task_tgid(current));
	capture->pid_ns = get_pid_ns(task_active_pid_ns(current));
	init_waitqueue_head(&capture->readers);
	mutex_init(&capture->read_lock);
	mutex_init(&capture->lock);
	sp_probes_init(capture);

	mutex_lock(&captures_lock);
	admitted = capture_count < STACKPULSE_MAX_CAPTURES;
	if (admitted) {
		capture_count++;
		capture->id = ++last_id;
		list_add_tail(&capture->node, &captures);
	}
	mutex_unlock(&captures_lock);

	if (admitted)
		return capture;
	free_capture(capture);
	return ERR_PTR(-EBUSY);
}

void sp_capture_destroy(struct sp_capture *capture)
{
	mutex_lock(&captures_lock);
	list_del(&capture->node);
	capture_count--;
	mutex_unlock(&captures_lock);

	/* Producers first, then what they read, then what they write. */
	if (capture->state != STACKPULSE_STATE_NEW) {
		sp_probes_destroy(capture);
		sp_capture_stop(capture);
		sp_event_destroy(capture);
		sp_waits_destroy(capture);
		sp_targets_destroy(&capture->targets);
		sp_rules_destroy(&capture->rules);
		free_rings(capture);
	}
	free_capture(capture);
}

int sp_capture_for_each(int (*visit)(struct sp_capture *capture, void *data), void *data)
{
	struct sp_capture *capture;
	int err = 0;

	mutex_lock(&captures_lock);
	list_for_each_entry(capture, &captures, node) {
		err = visit(capture, data);
		if (err)
			break;
	}
	mutex_unlock(&captures_lock);
	return err;
}
