// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The probes' budget, against a model of the module's gate. */
#include "record/tasks/duty.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#include "common/clock.h"

#define SHARE 0.02
#define TRAP_NS 1000
#define HIT_NS 2000
#define STEP_NS 100000
#define BATCH_NS NS_PER_SECOND
#define RUN_NS (2000 * NS_PER_SECOND)
#define SHORT_RUN_NS (200 * NS_PER_MS)

struct outcome {
	double hits, estimate, spent_ns, missed_ns, open_ns;
};

static void answer(struct duty *duty, struct stackpulse_gate_state *gate, uint64_t now_ns)
{
	struct stackpulse_gate request = duty_request(duty, now_ns);

	gate->allowance_ns =
		MIN(gate->allowance_ns + (int64_t)request.credit_ns, (int64_t)request.most_ns);
	if (request.flags & STACKPULSE_GATE_OPEN) {
		*gate = (struct stackpulse_gate_state){ gate->allowance_ns, .opened_ns = now_ns };
		duty_opened(duty, gate, now_ns, 0);
	} else if (!gate->shut_ns) {
		duty_renewed(duty, gate, now_ns);
	}
}

/* @load gives the hits of one step. */
static struct outcome run_for(uint64_t run_ns, unsigned (*load)(uint64_t now_ns), uint32_t seed)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(seed);
	struct stackpulse_gate_state gate = { .shut_ns = 1 };
	struct outcome outcome = { 0 };
	struct duty duty;
	const struct task_window *window = &duty.window;

	duty_init(&duty, SHARE, TRAP_NS, random);
	for (uint64_t now_ns = STEP_NS; now_ns < run_ns; now_ns += STEP_NS) {
		unsigned hits = load(now_ns);
		double seen;

		if (now_ns >= duty.due_ns || (window->opened_ns && now_ns % BATCH_NS == 0)) {
			if (window->length_ns && !gate.shut_ns && now_ns >= duty.due_ns)
				gate.shut_ns = duty.due_ns;
			answer(&duty, &gate, now_ns);
			if (gate.shut_ns)
				outcome.missed_ns += duty_shut(&duty, &gate);
		}
		outcome.hits += hits;
		if (gate.shut_ns)
			continue;
		seen = hits *
		       (window->length_ns ? MIN(1, (double)(duty.due_ns - now_ns) / STEP_NS) : 1);
		for (unsigned i = 0; i < hits; i++)
			duty_see_hit(&duty, now_ns);
		outcome.estimate +=
			seen *
			(window->length_ns ? (double)window->cycle_ns / window->length_ns : 1);
		outcome.spent_ns += seen * HIT_NS;
		outcome.open_ns += STEP_NS;
		gate.allowance_ns -= seen * HIT_NS;
		if (gate.allowance_ns < 0)
			gate.shut_ns = now_ns + STEP_NS;
	}
	return outcome;
}

static struct outcome run(unsigned (*load)(uint64_t now_ns))
{
	struct outcome outcome = run_for(RUN_NS, load, 27);

	assert_true(outcome.spent_ns <= SHARE * RUN_NS * 1.01);
	return outcome;
}

static unsigned light(uint64_t now_ns)
{
	return now_ns / STEP_NS % 2;
}

static unsigned heavy(G_GNUC_UNUSED uint64_t now_ns)
{
	return 40;
}

static unsigned bursty(uint64_t now_ns)
{
	return now_ns / (50 * NS_PER_MS) % 2 ? 40 : 0;
}

static unsigned one_storm(uint64_t now_ns)
{
	return now_ns / (10 * NS_PER_SECOND) == 5 ? heavy(now_ns) : light(now_ns);
}

static unsigned busy_start(uint64_t now_ns)
{
	return now_ns < 10 * NS_PER_MS ? heavy(now_ns) : light(now_ns);
}

static void what_the_budget_pays_for_is_seen_whole(G_GNUC_UNUSED void **state)
{
	struct outcome outcome = run(light);

	assert_true(outcome.estimate == outcome.hits);
}

static void a_steady_load_is_scaled_up(G_GNUC_UNUSED void **state)
{
	struct outcome outcome = run(heavy);

	assert_float_equal(outcome.estimate / outcome.hits, 1, 0.01);
	assert_true(outcome.spent_ns > SHARE * RUN_NS / 2);
}

static void bursts_are_not_favoured(G_GNUC_UNUSED void **state)
{
	struct outcome outcome = run(bursty);

	assert_float_equal(outcome.estimate / outcome.hits, 1, 0.05);
	assert_true(outcome.missed_ns < 0.03 * RUN_NS);
}

static void the_probes_stay_on_again_after_a_storm(G_GNUC_UNUSED void **state)
{
	assert_true(run(one_storm).open_ns > RUN_NS - 30 * NS_PER_SECOND);
	assert_true(run(busy_start).open_ns > RUN_NS - NS_PER_SECOND);
}

static void a_short_run_pays_no_more_than_its_share(G_GNUC_UNUSED void **state)
{
	for (uint32_t seed = 1; seed <= 200; seed++) {
		uint64_t run_ns = SHORT_RUN_NS + seed % 20 * SHORT_RUN_NS / 10;

		assert_true(run_for(run_ns, heavy, seed).spent_ns <= SHARE * run_ns);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(what_the_budget_pays_for_is_seen_whole),
		cmocka_unit_test(a_steady_load_is_scaled_up),
		cmocka_unit_test(a_short_run_pays_no_more_than_its_share),
		cmocka_unit_test(bursts_are_not_favoured),
		cmocka_unit_test(the_probes_stay_on_again_after_a_storm),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
