// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include <linux/err.h>
#include <linux/sched.h>
#include <linux/workqueue.h>

#include "probe.h"

static struct sp_consumer *consumer_of(struct uprobe_consumer *kernel)
{
	return container_of(kernel, struct sp_consumer, kernel);
}

#ifdef HAVE_UPROBE_SESSION
static int on_breakpoint(struct uprobe_consumer *kernel, struct pt_regs *regs, u64 *session)
#else
static int on_breakpoint(struct uprobe_consumer *kernel, struct pt_regs *regs)
#endif
{
	struct sp_consumer *consumer = consumer_of(kernel);
	struct sp_probe *probe = consumer->probe;

	if (consumer == &probe->consumer &&
	    (sp_probe_hit(probe, regs) || sp_probe_belongs_in(consumer, current->mm)))
		return 0;
	/* It goes from this address space alone, and only if all its consumers say so. */
	return UPROBE_HANDLER_REMOVE;
}

#ifdef HAVE_UPROBE_HANDLE
static bool filter(struct uprobe_consumer *kernel, struct mm_struct *mm)
#else
static bool filter(struct uprobe_consumer *kernel, enum uprobe_filter_ctx context,
		   struct mm_struct *mm)
#endif
{
	return sp_probe_belongs_in(consumer_of(kernel), mm);
}

struct job {
	struct work_struct work;
	struct sp_consumer *consumer;
	int err;
};

static void do_register(struct work_struct *work)
{
	struct job *job = container_of(work, struct job, work);
	struct sp_consumer *consumer = job->consumer;
	const struct sp_probe *probe = consumer->probe;

#ifdef HAVE_UPROBE_HANDLE
	consumer->handle = uprobe_register(probe->inode, probe->request.offset,
					   probe->request.semaphore, &consumer->kernel);
	job->err = PTR_ERR_OR_ZERO(consumer->handle);
#else
	job->err = uprobe_register_refctr(probe->inode, probe->request.offset,
					  probe->request.semaphore, &consumer->kernel);
#endif
}

static void do_unregister(struct work_struct *work)
{
	struct sp_consumer *consumer = container_of(work, struct job, work)->consumer;

#ifdef HAVE_UPROBE_HANDLE
	uprobe_unregister_nosync(consumer->handle, &consumer->kernel);
#else
	uprobe_unregister(consumer->probe->inode, consumer->probe->request.offset,
			  &consumer->kernel);
#endif
}

/*
 * A thread with a fatal signal pending cannot reach other processes' pages. The kernel would give
 * up halfway, and leave breakpoints and raised semaphores behind for good.
 */
static int run_in_worker(work_func_t function, struct sp_consumer *consumer)
{
	struct job job = { .consumer = consumer };

	if (current->flags & PF_KTHREAD) {
		function(&job.work);
		return job.err;
	}
	INIT_WORK_ONSTACK(&job.work, function);
	queue_work(system_long_wq, &job.work);
	flush_work(&job.work);
	destroy_work_on_stack(&job.work);
	return job.err;
}

int sp_consumer_register(struct sp_consumer *consumer, struct sp_probe *probe)
{
	*consumer = (struct sp_consumer){
		.kernel.handler = on_breakpoint,
		.kernel.filter = filter,
		.probe = probe,
	};
	return run_in_worker(do_register, consumer);
}

void sp_consumer_unregister(struct sp_consumer *consumer)
{
	run_in_worker(do_unregister, consumer);
}

void sp_consumers_wait(void)
{
#ifdef HAVE_UPROBE_HANDLE
	uprobe_unregister_sync();
#endif
}
