// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The handler in NMI, for the debug kernel's checkers to watch. Needs the test hooks. */
#include <sys/wait.h>

#include "support/labels.h"
#include "support/machine.h"
#include "support/process.h"
#include "support/program.h"

#define INTERVAL "/sys/module/stackpulse/parameters/nmi_interval_us"
#define ENOUGH 10

static void enter_kernel_in_every_way(void *unused UNUSED)
{
	int program = looping_program();

	pin(0, 1);
	board->ready = true;
	for (;;) {
		pid_t child = fork_child();

		if (!child) {
			exec_program(program);
			abort();
		}
		for (int i = 0; i < 1000; i++)
			getppid();
		usleep(1000);
		kill(child, SIGKILL);
		waitpid(child, NULL, 0);
	}
}

static int unhook(void **state)
{
	try_write_file(INTERVAL, "0");
	return tear_down(state);
}

TEST(nmi_samples_have_the_threads_own_labels_and_stack)
{
	unsigned int in_user = 0, in_kernel = 0, deferred = 0, stateless = 0;
	struct settings settings = usual;
	pid_t target;
	int capture;

	if (!try_write_file(INTERVAL, "3000"))
		skip_because("this module has no test hooks");
	label_put(&set_v0, "context", "nmi");
	target = spawn_ready(enter_kernel_in_every_way, NULL);
	settings.period = STACKPULSE_MAX_PERIOD;
	capture = capture_of(target, &settings);
	assert_int_equal(attach(capture, target, STACKPULSE_ATTACH_CHILDREN), 0);

	for (uint64_t since = settle(capture);
	     in_user < ENOUGH || in_kernel < ENOUGH || deferred < ENOUGH || stateless < ENOUGH;) {
		const struct sample *sample = next_sample_after(capture, since);
		const struct stackpulse_sample_record *record = sample->record;
		bool was_deferred = record->flags & STACKPULSE_SAMPLE_DEFERRED;

		assert_true(record->flags & STACKPULSE_SAMPLE_NMI);
		if (record->user_state != STACKPULSE_USER_TAKEN) {
			assert_int_equal(sample->label_count + sample->stack_bytes, 0);
			stateless++;
			continue;
		}
		in_user += !sample->kernel_frame_count;
		if (record->pid != (uint32_t)target)
			continue;
		/* After a fork, a page is absent for a moment while the kernel copies it. */
		if (sample->kernel_frame_count &&
		    (record->stack_end == STACKPULSE_END_UNREADABLE ||
		     record->label_state == STACKPULSE_LABELS_UNREADABLE))
			continue;
		assert_int_equal(record->stack_end, STACKPULSE_END_TOP);
		assert_int_equal(sample->label_count, 1);
		assert_label(&sample->labels[0], "context", "nmi");
		in_kernel += sample->kernel_frame_count && !was_deferred;
		deferred += was_deferred;
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		LISTED_WITH(nmi_samples_have_the_threads_own_labels_and_stack, unhook),
	};

	return cmocka_run_group_tests_name("nmi", tests, NULL, NULL);
}
