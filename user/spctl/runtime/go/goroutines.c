// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * A wait counts if it begins in a window, and then stands for those that begin in the rest of the
 * cycle. So that long ones count too, a wait that outlasts its window is followed in the process's
 * memory: the runtime never frees a g.
 */
#include "goroutines.h"

#include "common/clock.h"
#include "common/host/procfs.h"
#include "common/limits/quota.h"
#include "common/host/target_memory.h"
#include "lengths.h"
#include "regions.h"
#include "scheduler.h"
#include "spool/mirror.h"

/* Such a wait is looked at each time that it has grown by one part in so many. */
#define LOOKS_GROWTH 4
#define OVERDUE_LENGTHS 8
#define G_BYTES_READ 64
#define RETRY_NS (100 * NS_PER_MS)

struct goroutine {
	uint64_t address; /* first, as the key */
	uint32_t number;
	bool is_waiting;

	/* Of the wait. */
	uint8_t turn;
	uint64_t id;
	struct spool_wait wait; /* its lengths are set as it is stored */
	double factor;
	uint64_t began_ns; /* the wait's own start moves on with each spool */
	uint64_t ready_ns; /* or 0 */
	uint64_t seen_ns;  /* when it was last known to go on */
	bool awaits_second_look;
};

struct goroutines {
	GHashTable *by_address;
	GHashTable *regions;
	GHashTable *lengths; /* by the stacks of this spool */
};

static void *create(void)
{
	return g_memdup2(
		&(struct goroutines){ task_table_new(), task_table_new(), task_table_new() },
		sizeof(struct goroutines));
}

static void free_goroutines(void *own)
{
	struct goroutines *all = own;

	g_hash_table_unref(all->by_address);
	g_hash_table_unref(all->regions);
	g_hash_table_unref(all->lengths);
	g_free(all);
}

static struct goroutine *find_waiting(const struct task_process *process, uint64_t address)
{
	const struct goroutines *all = process->own;
	struct goroutine *goroutine = task_table_find(all->by_address, address);

	return goroutine && goroutine->is_waiting ? goroutine : NULL;
}

/* NULL if there is no room. */
static struct goroutine *find_or_add(struct task_process *process, uint64_t address)
{
	const struct goroutines *all = process->own;
	struct goroutine *goroutine =
		task_table_find(all->by_address, address)
			?: task_table_add(process, all->by_address, address, sizeof(*goroutine));

	if (goroutine && !goroutine->number)
		goroutine->number = ++process->last_number;
	return goroutine;
}

static void forget_waker(struct spool_wait *wait)
{
	wait->waker_thread = wait->waker_labels = wait->waker_stack = wait->waker_task = 0;
}

static void store(const struct task_process *process, const struct goroutine *goroutine,
		  uint64_t end_ns, uint32_t flags, double factor)
{
	struct spool_wait wait = goroutine->wait;
	uint64_t start_ns = wait.sample.time_ns;

	end_ns = MAX(start_ns, end_ns);
	if (goroutine->ready_ns > end_ns) {
		forget_waker(&wait);
		wait.flags &= ~SPOOL_WAIT_INTERRUPT;
	}
	wait.blocked_ns = CLAMP(goroutine->ready_ns ?: end_ns, start_ns, end_ns) - start_ns;
	wait.runnable_ns = end_ns - start_ns - wait.blocked_ns;
	wait.flags |= flags;
	task_store_wait(process, wait, factor);
}

/* Whether it is unlikely to be in the same wait still. */
static bool is_overdue(const struct task_process *process, const struct goroutine *goroutine,
		       uint64_t now_ns)
{
	const struct goroutines *all = process->own;
	const struct lengths *lengths = task_table_find(all->lengths, goroutine->wait.sample.stack);

	return (now_ns - goroutine->seen_ns) / OVERDUE_LENGTHS >
	       lengths_expect(lengths ?: &(struct lengths){ 0 },
			      goroutine->seen_ns - goroutine->began_ns);
}

/* As lengths_add(). */
static uint64_t add_length(struct task_process *process, const struct goroutine *goroutine,
			   uint64_t seen_ns, uint64_t now_ns)
{
	const struct goroutines *all = process->own;
	uint32_t stack = goroutine->wait.sample.stack;
	struct lengths *lengths =
		task_table_find(all->lengths, stack)
			?: task_table_add(process, all->lengths, stack, sizeof(*lengths));

	return lengths_add(lengths ?: &(struct lengths){ 0 }, seen_ns - goroutine->began_ns,
			   MAX(now_ns, seen_ns) - seen_ns);
}

/*
 * It ended at some time since it was last seen. Its length is what is certain, so that no request
 * seems slower than it was, and its weight makes up for the likely rest.
 */
static void end_unseen(struct task_process *process, struct goroutine *goroutine, uint64_t now_ns)
{
	uint64_t seen_ns = goroutine->seen_ns, start_ns = goroutine->wait.sample.time_ns;
	double rest_ns = add_length(process, goroutine, seen_ns, now_ns);

	if (seen_ns > start_ns)
		store(process, goroutine, seen_ns, 0,
		      goroutine->factor * (1 + rest_ns / (seen_ns - start_ns)));
	goroutine->is_waiting = false;
}

static enum spool_wait_reason reason_of(const struct go_scheduler *scheduler,
					const uint64_t *arguments)
{
	uint8_t number = arguments[3];
	enum spool_wait_reason reason = number < sizeof(scheduler->reasons)
						? scheduler->reasons[number]
						: SPOOL_REASON_OTHER;

	/* Before Go 1.20, a mutex has no reason of its own. */
	if (reason == SPOOL_REASON_SEMAPHORE &&
	    arguments[4] - arguments[5] - scheduler->mutex_distance < scheduler->mutex_size)
		return SPOOL_REASON_MUTEX;
	return reason;
}

static void begin_wait(struct task_process *process, const struct stackpulse_sample *sample)
{
	const struct task_window *window = &process->file->window;
	const struct sp_probe_hit *hit = sp_sample_hit(sample);
	struct goroutine *goroutine = find_or_add(process, hit->arguments[0]);
	uint64_t time_ns = sample->record->header.time;
	bool is_preempted = hit->probe == GO_PREEMPT;

	if (!goroutine)
		return;
	if (goroutine->is_waiting)
		end_unseen(process, goroutine, time_ns);
	goroutine->is_waiting = true;
	goroutine->awaits_second_look = false;
	goroutine->turn = hit->arguments[1] + 1;
	goroutine->id = hit->arguments[2];
	goroutine->wait = (struct spool_wait){
		.sample = task_intern(process, sample, true),
		.flags = is_preempted ? SPOOL_WAIT_PREEMPTED : 0,
		.task = goroutine->number,
		.reason = is_preempted ? SPOOL_REASON_NONE
				       : reason_of(process->file->build, hit->arguments),
	};
	goroutine->factor = window->length_ns ? (double)window->cycle_ns / window->length_ns : 1;
	goroutine->began_ns = goroutine->seen_ns = time_ns;
	goroutine->ready_ns = is_preempted ? time_ns : 0;
}

static void see_ready(struct task_process *process, const struct stackpulse_sample *sample)
{
	const struct sp_probe_hit *hit = sp_sample_hit(sample);
	struct goroutine *goroutine = find_waiting(process, hit->arguments[0]);
	const struct goroutine *waker;
	struct spool_sample ids;

	if (!goroutine || goroutine->ready_ns)
		return;
	goroutine->ready_ns = sample->record->header.time;
	/* The scheduler runs timers between goroutines. */
	if (hit->valid & 2 && !hit->arguments[1])
		goroutine->wait.flags |= SPOOL_WAIT_INTERRUPT;
	waker = hit->arguments[1] ? find_or_add(process, hit->arguments[1]) : NULL;
	if (!waker)
		return;
	ids = task_intern(process, sample, true);
	goroutine->wait.waker_thread = ids.thread;
	goroutine->wait.waker_labels = ids.labels;
	goroutine->wait.waker_stack = ids.stack;
	goroutine->wait.waker_task = waker->number;
}

static void see_polled(const struct task_process *process, uint64_t address, uint64_t time_ns)
{
	struct goroutine *goroutine = find_waiting(process, address);

	if (!goroutine || goroutine->ready_ns || goroutine->wait.reason != SPOOL_REASON_NETWORK)
		return;
	goroutine->ready_ns = time_ns;
	goroutine->wait.flags |= SPOOL_WAIT_INTERRUPT;
}

static void see_run(struct task_process *process, const uint64_t *arguments, uint64_t time_ns)
{
	struct goroutine *goroutine = find_waiting(process, arguments[0]);

	if (!goroutine)
		return;
	if (arguments[1] != goroutine->turn || arguments[2] != goroutine->id) {
		end_unseen(process, goroutine, time_ns);
		return;
	}
	add_length(process, goroutine, MAX(time_ns, goroutine->began_ns), 0);
	store(process, goroutine, time_ns, 0, goroutine->factor);
	goroutine->is_waiting = false;
}

static void see(struct task_process *process, const struct stackpulse_sample *sample)
{
	const struct sp_probe_hit *hit = sp_sample_hit(sample);
	uint64_t time_ns = sample->record->header.time;
	const struct goroutines *all = process->own;

	switch (hit->probe) {
	case GO_RUN:
		see_run(process, hit->arguments, time_ns);
		break;
	case GO_READY:
		see_ready(process, sample);
		break;
	case GO_POLLED:
		if ((uint32_t)hit->arguments[0] != 'w')
			see_polled(process, hit->arguments[1], time_ns);
		if ((uint32_t)hit->arguments[0] != 'r')
			see_polled(process, hit->arguments[2], time_ns);
		break;
	case GO_RELABEL:
		regions_relabel(process, all->regions, sample);
		break;
	default:
		begin_wait(process, sample);
	}
}

/* False if its memory cannot be read. */
static bool look_at(struct task_process *process, struct goroutine *goroutine,
		    const struct sp_memory *memory, uint64_t now_ns, bool is_last_look)
{
	const struct go_scheduler *scheduler = process->file->build;
	union {
		uint32_t status;
		uint64_t words[G_BYTES_READ / sizeof(uint64_t)];
		uint8_t bytes[G_BYTES_READ];
	} g;
	uint32_t status;

	if (!sp_memory_read(memory, &g, goroutine->address + scheduler->status, sizeof(g)))
		return false;
	status = g.status & ~GO_STATUS_SCANNED;
	if ((status != GO_STATUS_WAITING && status != GO_STATUS_RUNNABLE) ||
	    g.bytes[scheduler->turn - scheduler->status] != goroutine->turn ||
	    g.words[GO_ID_AFTER_STATUS / sizeof(uint64_t)] != goroutine->id) {
		end_unseen(process, goroutine, now_ns);
		return true;
	}
	/* A busy goroutine has the same turn by chance, once in 256 looks. */
	goroutine->awaits_second_look = !goroutine->awaits_second_look && !is_last_look &&
					is_overdue(process, goroutine, now_ns);
	if (goroutine->awaits_second_look)
		return true;
	if (status == GO_STATUS_RUNNABLE && !goroutine->ready_ns)
		goroutine->ready_ns = goroutine->seen_ns / 2 + now_ns / 2;
	goroutine->seen_ns = now_ns;
	return true;
}

static uint64_t look_due(const struct goroutine *goroutine)
{
	return goroutine->seen_ns + (goroutine->seen_ns - goroutine->began_ns) / LOOKS_GROWTH;
}

static uint64_t look(struct task_process *process, uint64_t now_ns, bool at_all)
{
	uint64_t opened_ns = process->file->window.opened_ns, due_ns = UINT64_MAX;
	const struct goroutines *all = process->own;
	struct goroutine *goroutine;
	struct sp_memory memory;
	bool is_readable = true;

	sp_memory_open(&memory, sp_procfs_live_thread(process->pid));
	for_each_task(goroutine, all->by_address) {
		if (goroutine->is_waiting && (!opened_ns || goroutine->seen_ns < opened_ns) &&
		    (at_all || look_due(goroutine) <= now_ns))
			is_readable &= look_at(process, goroutine, &memory, now_ns, at_all);
		if (goroutine->is_waiting)
			due_ns = MIN(due_ns, look_due(goroutine));
		if (sp_work_was_refused())
			break;
	}
	sp_memory_close(&memory);
	return is_readable && !sp_work_was_refused() ? due_ns : now_ns + RETRY_NS;
}

static void stop(struct task_process *process, uint64_t time_ns, enum task_stop why)
{
	const struct task_window *window = &process->file->window;
	const struct goroutines *all = process->own;
	struct goroutine *goroutine;

	regions_stop(process, all->regions, why);
	for_each_task(goroutine, all->by_address) {
		if (!goroutine->is_waiting)
			continue;
		/* Since then, its end would have had a hit. */
		if (window->opened_ns && goroutine->seen_ns >= window->opened_ns)
			goroutine->seen_ns = MAX(goroutine->seen_ns, time_ns);
		if (why == TASK_STOP_PAUSE)
			continue;
		if (goroutine->seen_ns < time_ns) {
			process->file->has_left_out |= why != TASK_STOP_EXIT;
			end_unseen(process, goroutine, time_ns);
			continue;
		}
		store(process, goroutine, time_ns, SPOOL_WAIT_UNFINISHED, goroutine->factor);
		goroutine->wait.sample.time_ns = MAX(goroutine->wait.sample.time_ns, time_ns);
	}
}

static void carry(struct task_process *process, struct carrier *carrier)
{
	const struct goroutines *all = process->own;
	struct goroutine *goroutine;

	for_each_task(goroutine, all->by_address) {
		if (goroutine->is_waiting) {
			carrier_move(carrier, &goroutine->wait.sample);
			forget_waker(&goroutine->wait);
		}
	}
	task_table_clear(process, all->lengths, sizeof(struct lengths));
}

const struct runtime_tasks go_goroutines = {
	.noun = "goroutines",
	.own_prefixes = { "runtime.", "internal/", "sync.runtime_", "_.goready." },
	.examine = go_scheduler_examine,
	.create = create,
	.free = free_goroutines,
	.see = see,
	.stop = stop,
	.carry = carry,
	.look = look,
};
