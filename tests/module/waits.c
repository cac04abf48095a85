// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Waits have their times, stacks, labels and wakers, at a bounded rate, whatever the reader does.
 */
#include <pthread.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>

#include "support/labels.h"
#include "support/machine.h"
#include "support/process.h"
#include "support/program.h"

#define ONE STACKPULSE_WEIGHT_ONE
#define CROWD 60
#define ROUNDS 30

static struct settings timed;
static int doors[2][2];

/* The records that were read in this test. */
static uint64_t kept[8 * MIB / sizeof(uint64_t)];
static size_t kept_size;

static int set_up_waits(void **state)
{
	timed = usual;
	timed.period = STACKPULSE_MAX_PERIOD;
	timed.watermark = timed.ring_size;
	timed.stack_size = 2 * KIB;
	timed.wait_rate = STACKPULSE_MAX_WAIT_RATE;
	kept_size = 0;
	return set_up(state) || pipe(doors[0]) || pipe(doors[1]);
}

static void keep_records(int capture)
{
	ssize_t size = 0;

	assert_int_equal(fcntl(capture, F_SETFL, O_NONBLOCK), 0);
	/* A busy target can write as fast as this reads. */
	while (kept_size < sizeof(kept) - MIB &&
	       (size = read(capture, (char *)kept + kept_size, sizeof(kept) - kept_size)) > 0)
		kept_size += size;
	assert_true(size >= 0 || errno == EAGAIN);
}

/* The next of @type and of the process @pid, after @last unless that is NULL. */
static const void *next_kept(const void *last, uint32_t type, pid_t pid)
{
	const char *at =
		last ? last + ((const struct stackpulse_record *)last)->size : (void *)kept;

	for (; at < (char *)kept + kept_size; at += ((const struct stackpulse_record *)at)->size) {
		const struct stackpulse_sample_record *record = (const void *)at;

		if (record->header.type == type && record->pid == (uint32_t)pid)
			return record;
	}
	return NULL;
}

/* Declares `record`. */
#define for_each_wait(pid)                                       \
	for (const struct stackpulse_wait_record *record = NULL; \
	     (record = next_kept(record, STACKPULSE_RECORD_WAIT, pid));)

static uint64_t end_of(const struct stackpulse_wait *wait)
{
	return wait->start_ns + wait->blocked_ns + wait->runnable_ns;
}

static const struct stackpulse_wait_record *find_wait_at(pid_t pid, uint64_t time)
{
	for_each_wait(pid)
		if (record->wait.start_ns <= time && time < end_of(&record->wait))
			return record;
	return NULL;
}

static const struct stackpulse_wait_record *await_wait_at(int capture, pid_t pid, uint64_t time)
{
	WAIT_UNTIL((keep_records(capture), find_wait_at(pid, time)));
	return find_wait_at(pid, time);
}

static const struct sample *waker_of(const struct stackpulse_wait_record *woken, pid_t waker)
{
	const struct stackpulse_waking_record *record = NULL;

	while ((record = next_kept(record, STACKPULSE_RECORD_WAKING, waker)))
		if (record->woken_tid == woken->sample.tid &&
		    record->woken_ns == woken->wait.start_ns + woken->wait.blocked_ns)
			return parse_sample(&record->sample.header);
	fail_msg("no record of the waker");
	abort();
}

static int cut_waits(int capture, uint64_t time)
{
	struct nl_msg *request = request_for(capture, STACKPULSE_CMD_CUT_WAITS);

	nla_put_u64(request, STACKPULSE_A_TIME, time);
	return submit(request);
}

static void cut_and_keep(int capture)
{
	uint64_t time = now_ns();
	int error;

	do {
		error = cut_waits(capture, time);
		keep_records(capture);
	} while (error == EAGAIN);
	assert_int_equal(error, 0);
}

/* The kernel shows a thread's system call only once it has quite left the CPU. */
static bool is_asleep(pid_t tid)
{
	char path[64], text[8] = "";
	int fd;

	snprintf(path, sizeof(path), "/proc/%d/syscall", tid);
	fd = open(path, O_RDONLY);
	assert_true(read(fd, text, sizeof(text) - 1) > 0);
	close(fd);
	return strcmp(text, "running") != 0;
}

/* Returns a time at which it was asleep. */
static uint64_t await_sleep(pid_t tid)
{
	WAIT_UNTIL(is_asleep(tid));
	return now_ns();
}

static void knock(int door)
{
	assert_int_equal(write(doors[door][1], "", 1), 1);
}

static void await_knock(int door)
{
	char byte;

	assert_int_equal(read(doors[door][0], &byte, 1), 1);
}

static void count_knocks(void *unused UNUSED)
{
	label_put(&set_v0, "role", "waiter");
	for (board->ready = true;; board->value++)
		await_knock(0);
}

static void pass_knocks_on(void *unused UNUSED)
{
	label_put(&set_v0, "role", "waker");
	for (board->ready = true;; knock(0))
		await_knock(1);
}

static void assert_role(const struct sample *sample, const char *role)
{
	assert_int_equal(sample->record->label_state, STACKPULSE_LABELS_READ);
	assert_int_equal(sample->label_count, 1);
	assert_label(&sample->labels[0], "role", role);
}

TEST(a_wait_has_its_times_stack_labels_and_waker)
{
	pid_t waker = spawn_ready(pass_knocks_on, NULL), target = spawn_ready(count_knocks, NULL);
	uint64_t before_start = await_sleep(target), asleep, first_knock;
	int capture = capture_of(target, &timed);
	const struct stackpulse_wait_record *record;
	const struct sample *sample;

	first_knock = now_ns();
	knock(0);
	record = await_wait_at(capture, target, first_knock);
	assert_int_equal(record->wait.flags, STACKPULSE_WAIT_BEFORE_START);
	assert_true(record->wait.start_ns > before_start);
	sample = waker_of(record, getpid());
	assert_int_equal(sample->record->user_state, STACKPULSE_USER_STRANGER);

	assert_int_equal(attach(capture, waker, 0), 0);
	register_labels(capture, waker);
	WAIT_UNTIL(board->value == 1);
	asleep = await_sleep(target);
	knock(1);
	record = await_wait_at(capture, target, asleep);
	assert_int_equal(record->wait.flags, 0);
	assert_int_equal(record->wait.blocked_weight, ONE);
	assert_int_equal(record->wait.runnable_weight, ONE);
	assert_in_range(record->wait.start_ns, first_knock, asleep);
	assert_in_range(record->wait.start_ns + record->wait.blocked_ns, asleep, now_ns());
	assert_in_range(end_of(&record->wait), asleep, record->sample.header.time);
	assert_int_not_equal(record->wait.runnable_ns, 0);
	sample = parse_sample(&record->sample.header);
	assert_role(sample, "waiter");
	assert_true(sample->kernel_frame_count >= 4 && sample->stack_bytes);
	keep_records(capture);
	assert_role(waker_of(record, waker), "waker");
	assert_int_equal(COUNTER(capture, TAKEN), 0);
}

static void nap(void *unused UNUSED)
{
	for (board->ready = true;;)
		usleep(5000);
}

/* The first of @pid's waits that has exactly @flags. */
static const struct stackpulse_wait_record *await_flags(int capture, pid_t pid, uint32_t flags)
{
	for (;; usleep(1000)) {
		keep_records(capture);
		for_each_wait(pid)
			if (record->wait.flags == flags)
				return record;
	}
}

TEST(a_timer_is_no_waker_and_preemption_is_no_blocking)
{
	pid_t napper = spawn_ready(nap, NULL), spinner = spawn_ready(spin, NULL);
	int capture = capture_of(spinner, &timed);
	const struct stackpulse_wait_record *record;

	pin(napper, 0);
	pin(spinner, 0);
	assert_int_equal(attach(capture, napper, 0), 0);
	record = await_flags(capture, spinner, STACKPULSE_WAIT_PREEMPTED);
	assert_int_equal(record->wait.blocked_ns, 0);
	assert_int_not_equal(record->wait.runnable_ns, 0);
	assert_in_range(parse_sample(&record->sample.header)->pc, (uintptr_t)spin,
			(uintptr_t)spin + 128);
	/* PREEMPT_RT can expire timers in a thread. */
	if (access("/sys/kernel/realtime", F_OK))
		assert_true(
			await_flags(capture, napper, STACKPULSE_WAIT_INTERRUPT)->wait.blocked_ns);
}

static void doze_in_thread(void *unused UNUSED)
{
	label_put(&set_v0, "role", "second");
	board->value = gettid();
	doze(NULL);
}

static void start_second_thread(void *unused UNUSED)
{
	label_put(&set_v0, "role", "first");
	continue_in_thread(doze_in_thread);
}

TEST(a_cut_reads_sleepers_and_leaves_no_gap)
{
	pid_t target = spawn_ready(start_second_thread, NULL), second = board->value;
	uint64_t ends[2] = { 0 }, count = 0;
	int capture;

	await_sleep(target);
	await_sleep(second);
	capture = capture_of(target, &timed);
	for (int cuts = 1; cuts <= 2; cuts++) {
		kept_size = 0;
		cut_and_keep(capture);
		for_each_wait(target) {
			const struct sample *sample = parse_sample(&record->sample.header);
			bool is_second = record->sample.tid == (uint32_t)second;

			assert_int_equal(record->wait.flags,
					 STACKPULSE_WAIT_BEFORE_START | STACKPULSE_WAIT_UNFINISHED);
			assert_true(record->wait.blocked_ns && !record->wait.runnable_ns);
			assert_int_equal(record->wait.blocked_weight, ONE);
			assert_true(cuts == 1 || record->wait.start_ns == ends[is_second]);
			ends[is_second] = end_of(&record->wait);
			assert_role(sample, is_second ? "second" : "first");
			assert_true(sample->kernel_frame_count >= 3 && sample->stack_bytes);
			assert_stack_is_the_targets(sample);
			count++;
		}
		assert_int_equal(count, 2 * cuts);
	}
	assert_int_equal(cut_waits(capture, ends[0] < ends[1] ? ends[0] : ends[1]), 0);
	stop(capture);
	assert_int_equal(cut_waits(capture, UINT64_MAX), 0);
	assert_int_equal(COUNTER(capture, WAITS_RECORDED), count);
}

static void *join_crowd(void *tid)
{
	__atomic_store_n((pid_t *)tid, gettid(), __ATOMIC_RELEASE);
	for (;;)
		pause();
	return NULL;
}

static void gather_crowd(void *unused UNUSED)
{
	static pid_t tids[CROWD];
	pthread_t thread;

	for (int i = 0; i < CROWD; i++)
		assert_int_equal(pthread_create(&thread, NULL, join_crowd, &tids[i]), 0);
	for (int i = 0; i < CROWD; i++) {
		WAIT_UNTIL(__atomic_load_n(&tids[i], __ATOMIC_ACQUIRE));
		await_sleep(tids[i]);
	}
	count_knocks(NULL);
}

TEST(a_cut_of_more_than_the_rings_hold_takes_turns_with_the_reader)
{
	pid_t target = spawn_ready(gather_crowd, NULL);
	uint64_t time, count = 0;
	int capture;

	await_sleep(target);
	timed.ring_size = timed.watermark = 16 * KIB;
	capture = capture_of(target, &timed);
	time = now_ns();
	assert_refused(cut_waits(capture, time), EAGAIN, "half full");
	do
		keep_records(capture);
	while (cut_waits(capture, time) == EAGAIN);
	keep_records(capture);
	for_each_wait(target)
		count++;
	assert_int_equal(count, CROWD + 1);
	assert_int_equal(COUNTER(capture, WAITS_LOST), 0);
}

TEST(a_cut_ends_even_if_the_rings_stay_full)
{
	pid_t target = spawn_ready(gather_crowd, NULL);
	int capture;

	await_sleep(target);
	timed.ring_size = timed.watermark = 16 * KIB;
	capture = capture_of(target, &timed);
	/* What is left of a cut wait is due again by this time. */
	for (int tries = 1; cut_waits(capture, UINT64_MAX) == EAGAIN; tries++)
		assert_true(tries <= CROWD);
	assert_int_not_equal(COUNTER(capture, WAITS_LOST), 0);
	assert_int_equal(COUNTER(capture, WAITS_RECORDED) + COUNTER(capture, WAITS_LOST),
			 CROWD + 1);
}

static void *do_nothing(void *unused UNUSED)
{
	return NULL;
}

static void churn_threads(void *unused UNUSED)
{
	await_go();
	for (int i = 0; i < 100; i++) {
		pthread_t thread;

		assert_int_equal(pthread_create(&thread, NULL, do_nothing, NULL), 0);
		pthread_join(thread, NULL);
	}
	board->value = 1;
	nap(NULL);
}

TEST(dead_threads_leave_the_table_and_a_full_one_invents_no_waits)
{
	pid_t target = spawn_ready(churn_threads, NULL), crowd;
	uint64_t full;
	int capture;

	timed.max_processes = CROWD / 2;
	timed.stack_size = 0;
	capture = capture_of(target, &timed);
	board->go = true;
	WAIT_UNTIL(board->value);
	assert_int_equal(COUNTER(capture, WAITS_UNTRACKED), 0);
	end_child(target);

	crowd = spawn_ready(gather_crowd, NULL);
	assert_int_equal(attach(capture, crowd, 0), 0);
	cut_and_keep(capture);
	assert_true(COUNTER(capture, WAITS_UNTRACKED) >= CROWD / 2);
	target = spawn_ready(nap, NULL);
	assert_int_equal(attach(capture, target, 0), 0);
	full = COUNTER(capture, WAITS_UNTRACKED);
	WAIT_UNTIL(COUNTER(capture, WAITS_UNTRACKED) >= full + 3);
	cut_and_keep(capture);
	assert_null(next_kept(NULL, STACKPULSE_RECORD_WAIT, target));
}

static void *nap_in_crowd(void *unused UNUSED)
{
	usleep(1000);
	__atomic_add_fetch(&board->value, 1, __ATOMIC_RELAXED);
	doze(NULL);
}

static void gather_napping_crowd(void *count)
{
	pthread_t thread;

	for (size_t i = 0; i < *(size_t *)count; i++)
		assert_int_equal(pthread_create(&thread, NULL, nap_in_crowd, NULL), 0);
	doze(NULL);
}

static void doze_by_name(void *name)
{
	prctl(PR_SET_NAME, name);
	doze(NULL);
}

TEST(strangers_that_fill_the_table_cost_a_target_no_wait)
{
	pid_t target = spawn_ready(doze_by_name, "sleeper");
	size_t strangers;
	int capture;

	await_sleep(target);
	timed.max_processes = 256;
	strangers = timed.max_processes + CROWD;
	capture = running_capture(&timed);
	assert_int_equal(submit(name_request(capture, STACKPULSE_TARGET_COMM, "sleeper", -1, 0)),
			 0);
	spawn(gather_napping_crowd, &strangers);
	WAIT_UNTIL(board->value == strangers);
	cut_and_keep(capture);
	assert_non_null(next_kept(NULL, STACKPULSE_RECORD_WAIT, target));
	assert_int_equal(COUNTER(capture, WAITS_UNTRACKED), 0);
}

static void bounce(void *side)
{
	for (board->ready = true;; board->value++) {
		await_knock(!!side);
		knock(!side);
	}
}

static void start_ping_pong(pid_t players[2])
{
	for (int side = 0; side < 2; side++) {
		players[side] = spawn_ready(bounce, side ? players : NULL);
		pin(players[side], 0);
	}
	knock(0);
}

static uint64_t cpu_time(const pid_t players[2])
{
	uint64_t total = 0;

	for (int side = 0; side < 2; side++) {
		struct timespec time;
		clockid_t clock;

		assert_int_equal(clock_getcpuclockid(players[side], &clock), 0);
		clock_gettime(clock, &time);
		total += time.tv_sec * 1000000000ULL + time.tv_nsec;
	}
	return total;
}

static uint64_t charged_to(pid_t pid, size_t *sampled)
{
	uint64_t total = 0;

	for_each_wait(pid) {
		const struct stackpulse_wait *wait = &record->wait;

		total += wait->blocked_ns * wait->blocked_weight / ONE +
			 wait->runnable_ns * wait->runnable_weight / ONE;
		*sampled += wait->blocked_weight > ONE || wait->runnable_weight > ONE;
	}
	return total;
}

TEST(frequent_waits_are_sampled_within_the_rate_and_still_add_up)
{
	uint64_t start_ns, elapsed, busy, waited, charged, records, drawn;
	size_t sampled = 0;
	pid_t players[2];
	int capture;

	start_ping_pong(players);
	timed.stack_size = 0;
	/* A kernel with checkers switches slowly. */
	timed.wait_rate = scaled_count(400);
	timed.ring_size = 4 * MIB;
	capture = configured_capture(&timed);
	assert_int_equal(attach(capture, players[0], 0) | attach(capture, players[1], 0), 0);
	busy = cpu_time(players);
	start_ns = now_ns();
	start(capture);
	while ((records = COUNTER(capture, WAITS_RECORDED)) < 1100)
		usleep(50000);
	cut_and_keep(capture);
	elapsed = now_ns() - start_ns;
	waited = 2 * elapsed - (cpu_time(players) - busy);

	charged = charged_to(players[0], &sampled) + charged_to(players[1], &sampled);
	drawn = 512 + 22 * 16 + elapsed * timed.wait_rate / 1000000000;
	print_message("# %zu sampled, charged %.3f of the time\n", sampled, 1.0 * charged / waited);
	assert_true(records <= drawn);
	if (sampled < 100)
		skip_because("the guest switches too slowly to exceed the rate");
	assert_in_range(charged, waited * 0.7, waited * 1.3);
}

TEST(a_hostile_reader_loses_only_its_own_waits)
{
	uint64_t generator = random_seed();
	pid_t players[2];
	struct ring ring;
	int capture;

	start_ping_pong(players);
	timed.ring_size = timed.watermark = 64 * KIB;
	capture = capture_of(players[0], &timed);
	ring = map_ring(capture, 0);
	for (int round = 0; round < 50 || COUNTER(capture, WAITS_LOST) < 100; round++) {
		uint64_t noise = random_next(&generator);
		const uint64_t distances[] = { noise, noise % (128 * KIB) & ~7, 0 };
		int error;

		ring.reader->tail = ring.status->head - RANDOM_OF(&generator, distances);
		error = cut_waits(capture, round % 2 ? noise : UINT64_MAX);
		assert_true(!error || error == EAGAIN);
	}
	assert_int_equal(COUNTER(capture, LOST), 0);

	stop(capture);
	for (unsigned int cpu = 0; cpu < cpu_count(); cpu++) {
		ring = map_ring(capture, cpu);
		ring.reader->tail = ring.status->head;
	}
	start(capture);
	WAIT_UNTIL((keep_records(capture), next_kept(NULL, STACKPULSE_RECORD_WAIT, players[0])));
}

TEST(waits_are_recorded_only_on_request_and_while_running)
{
	pid_t target = spawn_ready(count_knocks, NULL);
	int capture = open_capture(), plain = capture_of(target, &usual);

	timed.wait_rate++;
	assert_refused(configure(capture, &timed), ERANGE, "rate of waits");
	timed.wait_rate--;
	assert_int_equal(configure(capture, &timed), 0);
	assert_int_equal(describe(capture).value[STACKPULSE_A_WAIT_RATE], timed.wait_rate);
	assert_refused(command(capture, STACKPULSE_CMD_CUT_WAITS), EINVAL, "time");
	assert_int_equal(attach(capture, target, 0), 0);
	knock(0);
	WAIT_UNTIL(board->value);
	assert_int_equal(cut_waits(capture, UINT64_MAX) | cut_waits(plain, UINT64_MAX), 0);
	assert_int_equal(COUNTER(capture, WAITS_RECORDED) + COUNTER(plain, WAITS_RECORDED), 0);
}

static void fork_exec_and_kill(void *unused UNUSED)
{
	int program = looping_program();

	for (board->ready = true;;) {
		pid_t child = fork_child();

		if (!child) {
			exec_program(program);
			abort();
		}
		usleep(10000);
		kill(child, SIGKILL);
		waitpid(child, NULL, 0);
	}
}

static void cut_all_until_killed(void *unused UNUSED)
{
	int capture;

	timed.max_processes = 1024;
	capture = running_capture(&timed);
	assert_int_equal(submit(name_request(capture, STACKPULSE_TARGET_ALL, NULL, -1, 0)), 0);
	for (int cuts = 0;; cuts++) {
		cut_and_keep(capture);
		for (size_t at = 0; at < kept_size;
		     at += ((struct stackpulse_record *)((char *)kept + at))->size)
			parse_sample((void *)((char *)kept + at));
		kept_size = 0;
		board->ready = cuts >= 3;
	}
}

TEST(the_module_unloads_after_a_reader_is_killed_among_waits)
{
	uint64_t generator = random_seed();
	unsigned int rounds = getenv("STACKPULSE_PERCENT") ? scaled_count(ROUNDS) : 1;
	pid_t players[2];

	start_ping_pong(players);
	spawn_ready(fork_exec_and_kill, NULL);
	while (rounds--) {
		pid_t owner = spawn_ready(cut_all_until_killed, NULL);

		alarm(HANG_SECONDS);
		assert_int_equal(unload_module(), EWOULDBLOCK);
		usleep(random_next(&generator) % 20000);
		assert_int_equal(waitpid(owner, NULL, WNOHANG), 0);
		end_child(owner);
		assert_int_equal(unload_module(), 0);
		assert_int_equal(load_module(), 0);
	}
}

#define WITH_DOORS(name) cmocka_unit_test_setup_teardown(name, set_up_waits, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		WITH_DOORS(a_wait_has_its_times_stack_labels_and_waker),
		WITH_DOORS(a_timer_is_no_waker_and_preemption_is_no_blocking),
		WITH_DOORS(a_cut_reads_sleepers_and_leaves_no_gap),
		WITH_DOORS(a_cut_of_more_than_the_rings_hold_takes_turns_with_the_reader),
		WITH_DOORS(a_cut_ends_even_if_the_rings_stay_full),
		WITH_DOORS(dead_threads_leave_the_table_and_a_full_one_invents_no_waits),
		WITH_DOORS(strangers_that_fill_the_table_cost_a_target_no_wait),
		WITH_DOORS(frequent_waits_are_sampled_within_the_rate_and_still_add_up),
		WITH_DOORS(a_hostile_reader_loses_only_its_own_waits),
		WITH_DOORS(waits_are_recorded_only_on_request_and_while_running),
		WITH_DOORS(the_module_unloads_after_a_reader_is_killed_among_waits),
	};

	return cmocka_run_group_tests_name("waits", tests, NULL, NULL);
}
