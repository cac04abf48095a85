// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Probes in this very program: what a hit has, and who has the breakpoint. */
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <sys/wait.h>

#include "support/capture.h"
#include "support/machine.h"
#include "support/probed.h"
#include "support/process.h"
#include "support/sample.h"

#define ROUNDS 10
/* Such a kernel sleeps for a third of a second in each of a round's removals of a probe. */
#define REAL_TIME_ROUNDS 2

static void check_whole_hit(const struct sample *sample)
{
	const uint64_t *values = (const uint64_t *)(sample->hit + 1);

	assert_int_equal(sample->record->header.type, STACKPULSE_RECORD_HIT);
	assert_int_equal(sample->record->flags & STACKPULSE_SAMPLE_KERNEL, 0);
	assert_int_equal(sample->pc, (uintptr_t)place_code);
	assert_true(sample->stack_bytes);
	assert_int_equal(sample->hit->id, ID);
	assert_int_equal(sample->hit->valid, 0x4f);
	assert_in_range(values[0], 0, CALLS - 1);
	assert_int_equal(values[1], 0xff);
	assert_int_equal(values[2], (uint64_t)-3);
	assert_int_equal(values[3], (uint16_t)-3);
	assert_int_equal(values[4], 0);
	assert_int_equal(values[5], 0);
	assert_int_equal(values[6], 2);
	assert_int_equal(values[7], 0);
}

TEST(a_hit_has_its_arguments_and_its_stack)
{
	const struct stackpulse_argument third_word = { .kind = STACKPULSE_ARGUMENT_MEMORY,
							.size = 4,
							.is_signed = 1,
							.base = SECOND_REGISTER,
							.offset = 8 };
	struct stackpulse_probe probe = probe_with(STACKPULSE_PROBE_STACK);
	int capture;

	probe.argument_count = 8;
	probe.arguments[1] = (struct stackpulse_argument){ .kind = STACKPULSE_ARGUMENT_CONSTANT,
							   .size = 1,
							   .offset = -1 };
	probe.arguments[2] = probe.arguments[3] = probe.arguments[4] = third_word;
	probe.arguments[3].size = 2;
	probe.arguments[3].is_signed = 0;
	probe.arguments[4].offset = (int64_t)(kernel_address() - (uintptr_t)&given);
	probe.arguments[6] = probe.arguments[7] =
		(struct stackpulse_argument){ .kind = STACKPULSE_ARGUMENT_FIELD,
					      .size = 4,
					      .base = SECOND_REGISTER,
					      .offset = sizeof(given.words),
					      .field = 4 };
	probe.arguments[7].offset = 8; /* which is no pointer */
	capture = capture_with(probe, 4 * MIB);
	attached_servant(capture, 0);
	order(CALL);
	assert_int_equal(read_hits(capture, check_whole_hit), CALLS);
	assert_int_equal(probe_counts(capture).recorded, CALLS);
	assert_int_equal(COUNTER(capture, TAKEN), 0);
}

TEST(hits_that_do_not_fit_are_counted_for_their_probe)
{
	int capture = capture_with(probe_with(0), PAGE);
	uint64_t recorded, lost, next[64];

	pin(attached_servant(capture, 0), 0);
	while (!probe_counts(capture).lost)
		order(CALL);
	recorded = read_hits(capture, check_bare_hit);
	lost = probe_counts(capture).lost;
	assert_int_equal(probe_counts(capture).recorded, recorded);
	assert_int_equal((recorded + lost) % CALLS, 0);
	assert_int_equal(COUNTER(capture, LOST), 0);

	start(capture);
	order(CALL);
	assert_true(read(capture, next, sizeof(next)) > 0);
	assert_int_equal(parse_sample((const void *)next)->hit->lost, lost);
}

static void check_sample(const struct sample *sample)
{
	assert_int_equal(sample->record->header.type, STACKPULSE_RECORD_SAMPLE);
}

TEST(hits_can_be_the_samples_with_a_period)
{
	struct stackpulse_probe probe = probe_with(STACKPULSE_PROBE_SAMPLES);
	uint64_t samples;
	int capture;

	probe.period = 4;
	capture = capture_with(probe, 256 * KIB);
	attached_servant(capture, 0);
	for (int i = 0; i < 10; i++)
		order(CALL);
	samples = read_hits(capture, check_sample);
	/* Seven standard deviations. */
	assert_in_range(samples, 250 - 96, 250 + 96);
	assert_int_equal(COUNTER(capture, TAKEN), samples);
}

TEST(only_a_running_captures_targets_have_the_breakpoint)
{
	int capture = plain_capture();
	pid_t bystander = spawn_ready(doze, NULL), target = spawn_ready(obey, NULL);

	assert_probed(target, false);
	assert_int_equal(attach(capture, target, 0), 0);
	assert_probed(target, true);
	assert_probed(bystander, false);
	stop(capture);
	assert_probed(target, false);
	start(capture);
	assert_probed(target, true);
	assert_int_equal(command_on(capture, STACKPULSE_CMD_DETACH, target), 0);
	assert_probed(target, false);

	assert_int_equal(attach(capture, target, 0), 0);
	order(CALL);
	assert_int_equal(change_probe(capture, STACKPULSE_CMD_REMOVE_PROBE, -1), 0);
	assert_int_equal(reply.probe_counts.recorded, CALLS);
	assert_probed(target, false);
}

TEST(a_child_keeps_the_breakpoint_only_as_a_target)
{
	int capture = plain_capture();
	pid_t target = attached_servant(capture, 0), child = (pid_t)order(FORK);

	WAIT_UNTIL(!has_breakpoint(child) && !word_in(child, &semaphore));
	assert_probed(target, true);
	assert_int_equal(attach(capture, target, STACKPULSE_ATTACH_CHILDREN), 0);
	assert_probed(child, true);
	child = (pid_t)order(FORK);
	usleep(2 * STACKPULSE_PROBE_REVIEW_MS * 1000);
	assert_probed(child, true);
}

static void exec_caller(void *program)
{
	await_go();
	execl(program, "caller", "call", NULL);
	abort();
}

static void run_program(int capture, const char *program)
{
	pid_t target = spawn_ready(exec_caller, (void *)program);

	assert_int_equal(attach(capture, target, STACKPULSE_ATTACH_ON_EXEC), 0);
	assert_probed(target, false);
	board->go = true;
	await_success(target);
}

TEST(a_target_is_probed_from_its_exec_on)
{
	int capture = plain_capture();

	run_program(capture, "/proc/self/exe");
	assert_int_equal(probe_counts(capture).recorded, CALLS);
}

TEST(a_file_that_was_modified_is_no_longer_probed)
{
	static const char path[] = "/tmp/probed-program";
	int capture = plain_capture(), self = open("/proc/self/exe", O_RDONLY);
	int copy = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0700);
	struct stat old;

	while (sendfile(copy, self, NULL, MIB) > 0)
		continue;
	close(copy);
	copy = open(path, O_RDONLY);
	assert_int_equal(change_probe(capture, STACKPULSE_CMD_REMOVE_PROBE, -1), 0);
	assert_int_equal(add_probe_in(capture, copy, probe_with(0)), 0);
	run_program(capture, path);
	assert_int_equal(probe_counts(capture).recorded, CALLS);
	assert_int_equal(fstat(copy, &old), 0);
	assert_int_equal(futimens(copy, (struct timespec[]){ { 1, 0 }, { 1, 0 } }), 0);
	run_program(capture, path);
	assert_int_equal(probe_counts(capture).recorded, CALLS);
	assert_int_equal(truncate(path, old.st_size + 1), 0);
	assert_int_equal(futimens(copy, (struct timespec[]){ old.st_atim, old.st_mtim }), 0);
	run_program(capture, path);
	assert_int_equal(probe_counts(capture).recorded, CALLS);
	unlink(path);
}

TEST(the_breakpoint_follows_a_named_target)
{
	int capture = plain_capture();
	pid_t target = spawn_ready(obey, NULL);

	assert_int_equal(submit(name_request(capture, STACKPULSE_TARGET_COMM, "probed", -1, 0)), 0);
	assert_probed(target, false);
	order(RENAME);
	WAIT_UNTIL(has_breakpoint(target));
	order(CALL);
	order(RENAME);
	WAIT_UNTIL(!has_breakpoint(target));
	order(CALL);
	assert_int_equal(probe_counts(capture).recorded, CALLS);
}

TEST(a_probe_is_switched_off_and_on)
{
	int capture = capture_with(probe_with(STACKPULSE_PROBE_OFF), 64 * KIB);
	pid_t target = attached_servant(capture, 0);

	for (uint64_t round = 0; round < 3; round++) {
		order(CALL);
		assert_probed(target, false);
		assert_int_equal(probe_counts(capture).recorded, round * CALLS);
		assert_int_equal(change_probe(capture, STACKPULSE_CMD_SWITCH_PROBE, 1), 0);
		assert_probed(target, true);
		order(CALL);
		assert_int_equal(change_probe(capture, STACKPULSE_CMD_SWITCH_PROBE, 0), 0);
	}
}

TEST(captures_share_a_place)
{
	pid_t other = spawn_ready(doze, NULL), target = spawn_ready(obey, NULL);
	int first = plain_capture(), second = plain_capture();

	assert_int_equal(attach(first, other, 0), 0);
	assert_int_equal(attach(second, target, 0), 0);
	order(CALL);
	assert_int_equal(probe_counts(first).recorded, 0);
	assert_int_equal(attach(first, target, 0), 0);
	order(CALL);
	assert_int_equal(probe_counts(first).recorded, CALLS);
	close(first);
	assert_probed(other, false);
	assert_probed(target, true);
	order(CALL);
	assert_int_equal(probe_counts(second).recorded, 3 * CALLS);
}

TEST(twins_record_a_hit_once)
{
	struct stackpulse_probe twin = probe_with(0);
	int capture = plain_capture();

	twin.id++;
	assert_int_equal(add_probe(capture, twin), 0);
	attached_servant(capture, 0);
	order(CALL);
	assert_int_equal(change_probe(capture, STACKPULSE_CMD_REMOVE_PROBE, -1), 0);
	order(CALL);
	assert_int_equal(read_hits(capture, check_bare_hit), 2 * CALLS);
}

TEST(bad_probes_are_refused)
{
	int capture = plain_capture(), folder = open("/", O_RDONLY);
	struct stackpulse_probe bad[9];

	assert_refused(add_probe(configured_capture(&usual), probe_with(0)), EBADFD, "for probes");
	assert_refused(add_probe(capture, probe_with(0)), EEXIST, "id");
	assert_int_equal(change_probe(capture, STACKPULSE_CMD_REMOVE_PROBE, -1), 0);
	assert_refused(change_probe(capture, STACKPULSE_CMD_REMOVE_PROBE, -1), ENOENT,
		       "no such probe");
	assert_refused(change_probe(capture, STACKPULSE_CMD_SWITCH_PROBE, 1), ENOENT,
		       "no such probe");
	assert_refused(command(capture, STACKPULSE_CMD_ADD_PROBE), EINVAL, "required");
	assert_refused(add_probe_in(capture, -1, probe_with(0)), EBADF, "descriptor");
	assert_refused(add_probe_in(capture, folder, probe_with(0)), EINVAL, "regular file");
	assert_refused(add_probe_in(capture, capture, probe_with(0)), EINVAL, "regular file");
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		bad[i] = probe_with(0);
	bad[0].offset = 1ULL << 63;
	bad[1].semaphore++;
	bad[2].flags = 1U << 31;
	bad[3].argument_count = STACKPULSE_MAX_ARGUMENTS + 1;
	bad[4].arguments[0].base = 200;
	bad[5].arguments[0].index = 200;
	bad[6].arguments[0].size = 16;
	bad[7].arguments[0].field = 8;
	bad[8].gate = STACKPULSE_MAX_GATES + 1;
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		assert_refused(add_probe(capture, bad[i]), EINVAL, "probe");
}

static void churn(void *unused UNUSED)
{
	for (unsigned int i = 0;; i++) {
		pid_t child = fork_child();

		call_place(10);
		if (!child && i % 2)
			execl("/proc/self/exe", "caller", "call", NULL);
		if (!child)
			_exit(0);
		await_success(child);
	}
}

struct round {
	pid_t target;
	uint64_t choices;
};

static void steer_until_killed(void *data)
{
	const struct round *round = data;
	struct stackpulse_probe probe = probe_with(STACKPULSE_PROBE_STACK);
	int capture = capture_with(probe, 64 * KIB);
	uint64_t generator = round->choices;

	assert_int_equal(
		attach(capture, round->target, generator % 2 ? STACKPULSE_ATTACH_CHILDREN : 0), 0);
	WAIT_UNTIL(probe_counts(capture).recorded);
	board->ready = true;
	for (;; usleep(2000)) {
		uint64_t choice = random_next(&generator) % 5;

		if (choice < 2)
			change_probe(capture, STACKPULSE_CMD_SWITCH_PROBE, (int)choice);
		else if (choice == 2 && !change_probe(capture, STACKPULSE_CMD_REMOVE_PROBE, -1))
			assert_int_equal(add_probe(capture, probe), 0);
		else
			command(capture, choice == 3 ? STACKPULSE_CMD_STOP : STACKPULSE_CMD_START);
	}
}

static bool is_real_time(void)
{
	struct utsname names;

	return !uname(&names) && strstr(names.version, "PREEMPT_RT");
}

TEST(nothing_is_left_however_the_owner_dies)
{
	struct round round = { spawn(churn, NULL), 0 };
	unsigned int rounds = scaled_count(is_real_time() ? REAL_TIME_ROUNDS : ROUNDS);
	uint64_t generator = random_seed();

	while (rounds--) {
		pid_t owner;

		alarm(HANG_SECONDS);
		round.choices = random_next(&generator);
		owner = spawn_ready(steer_until_killed, &round);
		usleep(random_next(&generator) % 300000);
		end_child(owner);
		assert_probed(round.target, false);
		assert_int_equal(unload_module(), 0);
		assert_int_equal(load_module(), 0);
	}
	assert_int_equal(waitpid(round.target, NULL, WNOHANG), 0);
}

int main(int argc, char **argv UNUSED)
{
	const struct CMUnitTest tests[] = {
		LISTED(a_hit_has_its_arguments_and_its_stack),
		LISTED(hits_that_do_not_fit_are_counted_for_their_probe),
		LISTED(hits_can_be_the_samples_with_a_period),
		LISTED(only_a_running_captures_targets_have_the_breakpoint),
		LISTED(a_child_keeps_the_breakpoint_only_as_a_target),
		LISTED(a_target_is_probed_from_its_exec_on),
		LISTED(a_file_that_was_modified_is_no_longer_probed),
		LISTED(the_breakpoint_follows_a_named_target),
		LISTED(a_probe_is_switched_off_and_on),
		LISTED(captures_share_a_place),
		LISTED(twins_record_a_hit_once),
		LISTED(bad_probes_are_refused),
		LISTED(nothing_is_left_however_the_owner_dies),
	};

	if (argc > 1) {
		call_place(CALLS);
		return 0;
	}
	return cmocka_run_group_tests_name("probes", tests, NULL, NULL);
}
