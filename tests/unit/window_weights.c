// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* What makes up for the waits that outlast a window of probing. */
#include <setjmp.h>
#include <stdarg.h>

#include "common/clock.h"
#include "runtime/go/lengths.h"
#include "runtime/label_sets/reach.h"

#include <cmocka.h>

#define WINDOWS 20
#define ARRIVAL_NS 10000

/* Suspensions of one length begin at a steady rate, and windows grow from 10 ms to 94 ms. */
static double estimate_over_truth(struct reach *reach, uint64_t length_ns)
{
	struct task_window window = { .length_ns = 10 * NS_PER_MS };
	double estimate = 0, truth = 0;

	*reach = (struct reach){ 0 };
	for (int i = 0; i < WINDOWS; i++, window.length_ns += window.length_ns / 8) {
		window.cycle_ns = 20 * window.length_ns;
		window.opened_ns += window.cycle_ns;
		for (uint64_t at_ns = 0; at_ns < window.length_ns; at_ns += ARRIVAL_NS) {
			reach_see_window(reach, &window);
			if (at_ns + length_ns < window.length_ns)
				estimate += reach_weigh(reach, length_ns);
		}
		truth += (double)window.cycle_ns / ARRIVAL_NS;
	}
	return estimate / truth;
}

static void later_windows_stand_for_those_that_were_too_short(G_GNUC_UNUSED void **state)
{
	struct reach reach;

	for (uint64_t length_ns = 1; length_ns < 60 * NS_PER_MS; length_ns += length_ns / 2 + 1)
		assert_float_equal(estimate_over_truth(&reach, length_ns), 1, 0.01);
	assert_in_range(reach_limit(&reach), 60 * NS_PER_MS, 76 * NS_PER_MS);
	assert_float_equal(estimate_over_truth(&reach, reach_limit(&reach) - 1), 1, 0.01);
	assert_true(!estimate_over_truth(&reach, reach_limit(&reach) + 1));
}

/*
 * Goroutines wait for @mean_ns, give or take a half. A window of 3 ms shows their beginnings, and
 * then the recorder looks at them, but is busy for @stall_ns at some time in every 200 ms.
 */
static double looks_over_truth(uint64_t mean_ns, uint64_t stall_ns)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(27);
	struct lengths lengths = { 0 };
	double estimate = 0, truth = 0;

	for (int i = 0; i < 100000; i++) {
		uint64_t length_ns = mean_ns * g_rand_double_range(random, 0.5, 1.5);
		uint64_t seen_ns = g_rand_double(random) * 3 * NS_PER_MS, look_ns = seen_ns;
		uint64_t busy_ns = seen_ns + g_rand_double(random) * 200 * NS_PER_MS;

		for (; look_ns < length_ns;
		     look_ns += look_ns - busy_ns < stall_ns ? stall_ns : 0) {
			seen_ns = look_ns;
			look_ns += MAX(seen_ns / 4, 2 * NS_PER_MS);
		}
		if (length_ns <= seen_ns)
			seen_ns = look_ns = length_ns;
		estimate += seen_ns + lengths_add(&lengths, seen_ns, look_ns - seen_ns);
		truth += length_ns;
	}
	return estimate / truth;
}

static void late_looks_neither_cut_nor_stretch_waits(G_GNUC_UNUSED void **state)
{
	for (uint64_t mean_ns = 2000; mean_ns < NS_PER_SECOND; mean_ns *= 3) {
		assert_float_equal(looks_over_truth(mean_ns, 0), 1, 0.08);
		assert_float_equal(looks_over_truth(mean_ns, 90 * NS_PER_MS), 1, 0.08);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(later_windows_stand_for_those_that_were_too_short),
		cmocka_unit_test(late_looks_neither_cut_nor_stretch_waits),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
