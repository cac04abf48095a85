// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Only those who may trace and profile everything get in, and only to captures that they hold. */
#include <linux/capability.h>
#include <sched.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "support/capture.h"
#include "support/process.h"
#include "support/sample.h"

#define PERFMON (1ULL << CAP_PERFMON)
#define PTRACE (1ULL << CAP_SYS_PTRACE)
#define ADMIN (1ULL << CAP_SYS_ADMIN)

static int capture;

/* The user stays root, so that the node's mode is not what refuses. */
static void use_capabilities(uint64_t mask)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct data[2] = { 0 };

	assert_int_equal(syscall(SYS_capget, &header, data), 0);
	data[0].effective = data[0].permitted & mask;
	data[1].effective = data[1].permitted & mask >> 32;
	assert_int_equal(syscall(SYS_capset, &header, data), 0);
}

static void assert_commands_refused(int descriptor, int error, const char *words)
{
	for (int number = STACKPULSE_CMD_CONFIGURE; number <= STACKPULSE_CMD_GET_CAPTURE; number++)
		assert_refused(command(descriptor, number), error, words);
}

static void assert_shut_out(void)
{
	assert_fails(open(STACKPULSE_DEVICE, O_RDWR), EPERM);
	assert_commands_refused(capture, EPERM, "CAP_PERFMON");
	assert_int_equal(dump_captures(), EPERM);
	assert_int_equal(reply.capture_count, 0);
}

static void try_on_running_capture(void (*body)(void *))
{
	capture = running_capture(&usual);
	run_in_child(body, NULL);
	assert_int_equal(describe(capture).value[STACKPULSE_A_STATE], STACKPULSE_STATE_RUNNING);
}

TEST(the_node_is_roots_alone)
{
	struct stat status;

	assert_int_equal(stat(STACKPULSE_DEVICE, &status), 0);
	assert_int_equal(status.st_mode, S_IFCHR | 0600);
	assert_int_equal(status.st_uid, 0);
}

static void try_with_too_few(void *unused UNUSED)
{
	const uint64_t masks[] = { 0, ~(PERFMON | ADMIN), ~(PTRACE | ADMIN) };

	/* The socket is opened with every capability, which must not help. */
	describe(capture);
	for (size_t i = 0; i < ARRAY_SIZE(masks); i++) {
		use_capabilities(masks[i]);
		assert_shut_out();
	}
}

TEST(too_few_capabilities_are_refused)
{
	try_on_running_capture(try_with_too_few);
}

static void try_in_user_namespace(void *unused UNUSED)
{
	assert_return_code(unshare(CLONE_NEWUSER), errno);
	assert_shut_out();
	/* Now it owns the socket's network namespace too. */
	disconnect();
	assert_return_code(unshare(CLONE_NEWNET), errno);
	assert_shut_out();
}

TEST(capabilities_in_a_user_namespace_are_refused)
{
	try_on_running_capture(try_in_user_namespace);
}

static void profile_with(void *mask)
{
	pid_t target = spawn_ready(spin, NULL);

	use_capabilities(*(uint64_t *)mask);
	assert_int_equal(next_sample(capture_of(target, &usual))->record->pid, target);
	use_capabilities(UINT64_MAX);
	end_child(target);
}

TEST(the_stated_capabilities_are_enough)
{
	run_in_child(profile_with, &(uint64_t){ PERFMON | PTRACE });
	run_in_child(profile_with, &(uint64_t){ ADMIN });
}

static void try_without_descriptor(void *unused UNUSED)
{
	const int others[] = { capture, -1, INT32_MAX, open("/dev/null", O_RDWR),
			       open(STACKPULSE_DEVICE, O_PATH) };

	assert_int_equal(count_captures(), 1);
	close(capture);
	for (size_t i = 0; i < ARRAY_SIZE(others); i++)
		assert_commands_refused(others[i], EBADF, "descriptor");
	assert_refused(submit(request_without_capture(STACKPULSE_CMD_STOP, 0)), EBADF,
		       "descriptor");
}

TEST(a_capture_cannot_be_steered_without_its_descriptor)
{
	try_on_running_capture(try_without_descriptor);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		LISTED(the_node_is_roots_alone),
		LISTED(too_few_capabilities_are_refused),
		LISTED(capabilities_in_a_user_namespace_are_refused),
		LISTED(the_stated_capabilities_are_enough),
		LISTED(a_capture_cannot_be_steered_without_its_descriptor),
	};

	return cmocka_run_group_tests_name("access", tests, NULL, NULL);
}
