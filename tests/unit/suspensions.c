// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The library's sample of suspensions, by a simulated clock. */
#include <glib.h>
#include <setjmp.h>
#include <stdarg.h>
#include <sys/mman.h>
#include <time.h>

#include <cmocka.h>

#include "labels/suspensions.h"

#define MS 1000000ULL
#define TICK_NS (4 * MS)
#define SETS 300
#define KINDS 3
/* The draws depend on the sets' addresses. */
#define SETS_ADDRESS 0x100000000

static struct stackpulse_labelset *sets;
static uint64_t clock_ns = 1000 * MS, announced;
static double estimate_ns[KINDS];

static void read_clock(struct timespec *now)
{
	uint64_t ticked_ns = clock_ns - clock_ns % TICK_NS;

	*now = (struct timespec){ (time_t)(ticked_ns / (1000 * MS)),
				  (long)(ticked_ns % (1000 * MS)) };
}

#undef ANNOUNCE_RESUMED
#define ANNOUNCE_RESUMED(set, left_ns, away_ns, interval_ns) \
	((void)(left_ns), announced++,                       \
	 estimate_ns[((set)-sets) % KINDS] += MAX(away_ns, interval_ns))
#define clock_gettime(clock, now) read_clock(now)
#include "labels/suspensions.c" // NOLINT(bugprone-suspicious-include)

static int begin(G_GNUC_UNUSED void **state)
{
	sets = mmap((void *)SETS_ADDRESS, SETS * sizeof(*sets), PROT_READ | PROT_WRITE,
		    MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
	memset(estimate_ns, 0, sizeof(estimate_ns));
	announced = 0;
	clock_ns += 10000 * MS - clock_ns % TICK_NS;
	return sets == MAP_FAILED;
}

static void take_turn(struct stackpulse_labelset *set)
{
	stackpulse_labels_time_swap(NULL, set);
	stackpulse_labels_time_swap(set, NULL);
}

/* The kinds wait for less than a tick, for several, and for seconds. The load comes and goes. */
static void totals_hold_for_any_length_at_a_bounded_rate(G_GNUC_UNUSED void **state)
{
	static const uint64_t longest_ns[KINDS] = { 2 * MS, 50 * MS, 4000 * MS }, seconds = 200;
	uint64_t left_ns[SETS] = { 0 }, due_ns[SETS] = { 0 },
		 end_ns = clock_ns + seconds * 1000 * MS;
	g_autoptr(GRand) random = g_rand_new_with_seed(27);
	double true_ns[KINDS] = { 0 };

	for (; clock_ns < end_ns; clock_ns += g_rand_double(random) * 2 * MS) {
		int running = clock_ns / (3000 * MS) % 2 ? SETS : SETS / 10;

		for (int i = 0; i < running; i++) {
			if (due_ns[i] > clock_ns)
				continue;
			true_ns[i % KINDS] += left_ns[i] ? clock_ns - left_ns[i] : 0;
			take_turn(&sets[i]);
			left_ns[i] = clock_ns;
			due_ns[i] = clock_ns + g_rand_double(random) * longest_ns[i % KINDS];
		}
	}
	for (int kind = 0; kind < KINDS; kind++)
		assert_float_equal(estimate_ns[kind] / true_ns[kind], 1, 0.04);
	assert_in_range(announced, 50 * seconds, 300 * seconds);
}

static void assert_counted(unsigned int milliseconds)
{
	assert_float_equal((estimate_ns[0] + estimate_ns[1]) / MS, milliseconds, 0.2);
}

/* As in Node, where the outer one awaits the inner one. */
static void an_outer_set_is_not_away_while_an_inner_one_is(G_GNUC_UNUSED void **state)
{
	struct stackpulse_labelset *outer = &sets[0], *inner = &sets[1];

	inner->outer = outer;
	stackpulse_labels_time_swap(NULL, outer);
	stackpulse_labels_time_swap(outer, inner);
	clock_ns += 20 * MS;
	stackpulse_labels_time_swap(inner, outer);
	stackpulse_labels_time_swap(outer, NULL);
	assert_counted(0);
	clock_ns += 100 * MS;
	take_turn(inner);
	assert_counted(100);
	clock_ns += 8 * MS;
	take_turn(outer);
	assert_counted(108);
}

static void sets_that_return_one_within_the_other_count_once(G_GNUC_UNUSED void **state)
{
	struct stackpulse_labelset *outer = &sets[0], *inner = &sets[1];

	inner->outer = outer;
	for (int turn = 0; turn < 3; turn++, clock_ns += 100 * MS) {
		stackpulse_labels_time_swap(NULL, outer);
		stackpulse_labels_time_swap(outer, inner);
		stackpulse_labels_time_swap(inner, outer);
		stackpulse_labels_time_swap(outer, NULL);
	}
	assert_counted(200);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup(totals_hold_for_any_length_at_a_bounded_rate, begin),
		cmocka_unit_test_setup(an_outer_set_is_not_away_while_an_inner_one_is, begin),
		cmocka_unit_test_setup(sets_that_return_one_within_the_other_count_once, begin),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
