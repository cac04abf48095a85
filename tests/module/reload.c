// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Load, capture, kill and unload, over and over, while processes and a CPU come and go. */
#include <sys/wait.h>

#include "support/capture.h"
#include "support/machine.h"
#include "support/process.h"
#include "support/program.h"
#include "support/sample.h"

#define ROUNDS 200
#define ROUNDS_PER_HOTPLUG 8

static void fork_and_exec(void *unused UNUSED)
{
	int program = looping_program();

	for (;;) {
		pid_t child = fork_child();

		if (!child) {
			exec_program(program);
			abort();
		}
		usleep(20000);
		kill(child, SIGKILL);
		waitpid(child, NULL, 0);
		/* Leaves the emulator some time for the rounds themselves. */
		usleep(20000);
	}
}

static int hotplug_requests[2];

/* Each request is a delay, so that the change lands anywhere in the round. */
static void toggle_cpu(void *cpu)
{
	bool online = true;
	useconds_t delay;

	close(hotplug_requests[1]);
	while (read(hotplug_requests[0], &delay, sizeof(delay)) > 0) {
		usleep(delay);
		online = !online;
		set_cpu_online(*(unsigned int *)cpu, online);
	}
}

static void capture_until_killed(void *churn)
{
	struct settings settings = usual;
	int capture;

	settings.ring_size = 64 * KIB;
	settings.stack_size = 4 * KIB;
	capture = running_capture(&settings);
	map_ring(capture, 0);
	assert_int_equal(attach(capture, *(pid_t *)churn, STACKPULSE_ATTACH_CHILDREN), 0);
	next_sample(capture);
	board->ready = true;
	for (;;)
		next_sample(capture);
}

TEST(the_module_unloads_after_every_killed_capture)
{
	unsigned int cpu = removable_cpu(), rounds = scaled_count(ROUNDS);
	uint64_t generator = random_seed();
	pid_t churn = spawn(fork_and_exec, NULL), hotplug;

	assert_int_equal(pipe(hotplug_requests), 0);
	hotplug = spawn(toggle_cpu, &cpu);
	assert_int_equal(unload_module(), 0);
	for (unsigned int round = 0; round < rounds; round++) {
		useconds_t delay = random_next(&generator) % 400000;
		pid_t owner;

		alarm(HANG_SECONDS);
		if (round % ROUNDS_PER_HOTPLUG == 0)
			assert_int_equal(write(hotplug_requests[1], &delay, sizeof(delay)),
					 sizeof(delay));
		assert_int_equal(load_module(), 0);
		owner = spawn_ready(capture_until_killed, &churn);
		assert_int_equal(unload_module(), EWOULDBLOCK);
		end_child(owner);
		assert_int_equal(unload_module(), 0);
		assert_fails(access(STACKPULSE_DEVICE, F_OK), ENOENT);
	}
	close(hotplug_requests[1]);
	await_success(hotplug);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		LISTED(the_module_unloads_after_every_killed_capture),
	};

	return cmocka_run_group_tests_name("reload", tests, NULL, NULL);
}
