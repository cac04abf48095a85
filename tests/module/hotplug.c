// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* A CPU that comes back is sampled again. */
#include "support/capture.h"
#include "support/machine.h"
#include "support/process.h"
#include "support/sample.h"

static void assert_sampled_on(int capture, pid_t target, unsigned int cpu)
{
	uint64_t moved;

	pin(target, cpu);
	moved = now_ns();
	for (int i = 0; i < 5; i++) {
		const struct sample *sample = next_sample_after(capture, moved);

		assert_int_equal(sample->record->cpu, cpu);
		assert_stack_is_the_targets(sample);
	}
	assert_int_equal(COUNTER(capture, UNSAMPLED_CPUS), 0);
}

TEST(offline_and_back_during_a_capture)
{
	unsigned int cpu = removable_cpu();
	pid_t target = spawn_ready(spin, NULL);
	int capture = capture_of(target, &usual);
	struct ring ring = map_ring(capture, cpu), other = map_ring(capture, 0);

	assert_sampled_on(capture, target, cpu);
	for (unsigned int returns = 1; returns <= 2; returns++) {
		set_cpu_online(cpu, false);
		assert_sampled_on(capture, target, 0);
		set_cpu_online(cpu, true);
		assert_int_equal(ring.status->online_count, returns);
		assert_sampled_on(capture, target, cpu);
	}
	assert_int_equal(other.status->online_count, 0);
}

TEST(offline_at_the_start)
{
	unsigned int cpu = removable_cpu();
	pid_t target = spawn_ready(spin, NULL);
	struct ring ring;
	int capture;

	set_cpu_online(cpu, false);
	capture = capture_of(target, &usual);
	ring = map_ring(capture, cpu);
	assert_sampled_on(capture, target, 0);
	assert_int_equal(ring.status->head, 0);
	set_cpu_online(cpu, true);
	assert_int_equal(ring.status->online_count, 1);
	assert_sampled_on(capture, target, cpu);
}

TEST(a_returning_cpu_does_not_restart_a_stopped_capture)
{
	unsigned int cpu = removable_cpu();
	pid_t target = spawn_ready(spin, NULL);
	int capture = capture_of(target, &usual), witness = capture_of(target, &usual);
	struct tally tally = { 0 };

	set_cpu_online(cpu, false);
	assert_all_delivered(&tally, capture, target);
	set_cpu_online(cpu, true);
	assert_sampled_on(witness, target, cpu);
	assert_int_equal(COUNTER(capture, TAKEN), tally.samples + tally.lost);
	start(capture);
	assert_sampled_on(capture, target, cpu);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		LISTED(offline_and_back_during_a_capture),
		LISTED(offline_at_the_start),
		LISTED(a_returning_cpu_does_not_restart_a_stopped_capture),
	};

	return cmocka_run_group_tests_name("hotplug", tests, NULL, NULL);
}
