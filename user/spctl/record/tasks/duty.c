// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "duty.h"

#include "common/clock.h"

/* The first allowance is an advance: enough for a program's start, and little to a short run. */
#define FIRST_TRAPS 500
#define ADVANCE_NS (50 * NS_PER_MS)
/* A gate without hits can shut too, at the traps of threads that are no targets. */
#define LATEST_RENEWAL_NS NS_PER_SECOND
#define EARLIEST_RENEWAL_NS (10 * NS_PER_MS)
/* Its share of so much time can be saved up for a burst. */
#define SAVINGS_NS (2 * NS_PER_SECOND)

/* What the recorder's start costs a busy machine. No window comes until the share has paid it. */
#define START_COST_NS (8.0 * NS_PER_MS)
/* What a window costs beside its hits. */
#define OPENING_COST_NS (4.0 * NS_PER_MS)
/* A hit that is recorded costs about so many traps. */
#define TRAPS_PER_HIT 3.0

/* A window is planned to use so much of its cycle's share. */
#define HEADROOM 0.7
/* The probes change a program's pace, and so let out or hold back a rush of waits at first. */
#define WARM_UP 0.25
/* How much of a busy window's rate the next plan remembers. */
#define MEMORY 0.6
/* Cycles grow with the time, so that a recording has many, and a long one long windows. */
#define CYCLES_SO_FAR 8
#define SHORTEST_CYCLE_NS (200 * NS_PER_MS)
#define USUAL_CYCLE_NS (4 * NS_PER_SECOND)
#define LONGEST_CYCLE_NS (30 * NS_PER_SECOND)
/* Opening holds up the recorder and the machine's forks: at most one part in so many. */
#define REST_PER_OPENING 10
#define SHORTEST_WINDOW_TRAPS 1000
#define SHORTEST_PAUSE_NS (50 * NS_PER_MS)

void duty_init(struct duty *duty, double share, uint64_t trap_ns, GRand *random)
{
	*duty = (struct duty){ share, trap_ns, .random = random };
}

static uint64_t time_to_earn(const struct duty *duty, double cost_ns)
{
	return MIN(cost_ns / duty->share, LONGEST_CYCLE_NS);
}

struct stackpulse_gate duty_request(struct duty *duty, uint64_t now_ns)
{
	uint64_t first_ns = MAX(FIRST_TRAPS * duty->trap_ns, duty->share * ADVANCE_NS);
	uint64_t until_ns = now_ns;
	struct stackpulse_gate request = {
		.most_ns = MAX(first_ns, duty->share * MAX(SAVINGS_NS, duty->window.cycle_ns)),
		.length_ns = duty->window.length_ns,
		.flags = duty->window.opened_ns ? 0 : STACKPULSE_GATE_OPEN,
	};

	/* As it opens, it gets its cycle's share in advance. */
	if (request.flags && duty->credited_ns)
		until_ns = MAX(now_ns,
			       duty->cycle_start_ns + (duty->window.cycle_ns ?: SHORTEST_CYCLE_NS));
	if (!duty->credited_ns)
		request.credit_ns = request.most_ns = first_ns;
	else if (until_ns > duty->credited_ns)
		request.credit_ns =
			MIN(duty->share * (until_ns - duty->credited_ns), request.most_ns);
	duty->credited_ns = MAX(duty->credited_ns, until_ns);
	if (duty->share >= 1)
		request.credit_ns = request.most_ns = STACKPULSE_MAX_PERIOD;
	duty->credit_ns = request.flags ? 0 : request.credit_ns;
	return request;
}

/* Before a load that the share pays for can have spent the allowance. */
static uint64_t renewal_due(const struct duty *duty)
{
	return duty->last_ns + (uint64_t)CLAMP(duty->allowance_ns / duty->share,
					       EARLIEST_RENEWAL_NS, LATEST_RENEWAL_NS);
}

void duty_opened(struct duty *duty, const struct stackpulse_gate_state *state, uint64_t asked_ns,
		 unsigned int peers)
{
	duty->window.opened_ns = duty->last_ns = state->opened_ns;
	if (!duty->settled_ns)
		duty->settled_ns = state->opened_ns + time_to_earn(duty, START_COST_NS);
	duty->allowance_ns = state->allowance_ns;
	duty->opening_ns = (MAX(state->opened_ns, asked_ns) - asked_ns) * (1 + peers);
	duty->due_ns = duty->window.length_ns ? state->opened_ns + duty->window.length_ns
					      : renewal_due(duty);
	duty->hits = duty->hit_times[1] = 0;
}

struct task_window duty_counted(const struct duty *duty)
{
	struct task_window window = duty->window;
	uint64_t warm_up_ns = WARM_UP * window.length_ns;

	window.opened_ns += warm_up_ns;
	window.length_ns -= warm_up_ns;
	return window;
}

void duty_renewed(struct duty *duty, const struct stackpulse_gate_state *state, uint64_t now_ns)
{
	/* A window's rate is that of all of it. */
	if (duty->window.length_ns) {
		duty->allowance_ns += duty->credit_ns;
		return;
	}
	duty->allowance_ns = state->allowance_ns;
	duty->last_ns = now_ns;
	duty->due_ns = renewal_due(duty);
}

/* A burst may have begun long after the last reading, so its own hits count too. */
static double measure_rate(const struct duty *duty, uint64_t shut_ns, int64_t left_ns)
{
	double rate = 1;

	if (shut_ns > duty->last_ns)
		rate = (double)(duty->allowance_ns - left_ns) / (shut_ns - duty->last_ns);
	if (left_ns < 0 && duty->hit_times[0] && duty->hit_times[1] > duty->hit_times[0])
		rate = MAX(rate, TRAPS_PER_HIT * DUTY_RECENT_HITS * duty->trap_ns /
					 (duty->hit_times[1] - duty->hit_times[0]));
	return rate;
}

static void plan(struct duty *duty, uint64_t shut_ns)
{
	uint64_t cycle_ns = CLAMP((duty->cycle_start_ns - duty->rationed_ns) / CYCLES_SO_FAR,
				  SHORTEST_CYCLE_NS, USUAL_CYCLE_NS);
	uint64_t opening_ns = time_to_earn(duty, OPENING_COST_NS), begins_ns;
	struct task_window *window = &duty->window;

	*window = (struct task_window){ 0 };
	if (duty->share >= 1 || duty->rate <= HEADROOM * duty->share) {
		uint64_t rest_ns = CLAMP(REST_PER_OPENING * duty->opening_ns, SHORTEST_PAUSE_NS,
					 LONGEST_CYCLE_NS);

		duty->due_ns = MAX(duty->cycle_start_ns, shut_ns + rest_ns);
		return;
	}
	cycle_ns = MAX(cycle_ns, time_to_earn(duty, SHORTEST_WINDOW_TRAPS * duty->trap_ns *
							    duty->rate / HEADROOM));
	cycle_ns = CLAMP(REST_PER_OPENING * duty->opening_ns, cycle_ns, LONGEST_CYCLE_NS);
	window->length_ns = MAX(cycle_ns * HEADROOM * duty->share / duty->rate, 1);
	cycle_ns += opening_ns;
	begins_ns = MAX(duty->cycle_start_ns, duty->settled_ns);
	window->cycle_ns = begins_ns - duty->cycle_start_ns + cycle_ns;
	duty->due_ns = begins_ns + g_rand_double(duty->random) * (cycle_ns - window->length_ns);
}

uint64_t duty_shut(struct duty *duty, const struct stackpulse_gate_state *state)
{
	const struct task_window window = duty_counted(duty);
	uint64_t shut_ns = MAX(state->shut_ns, window.opened_ns), missed_ns = 0;
	uint64_t open_ns = shut_ns - window.opened_ns;
	int64_t left_ns = state->allowance_ns - duty->credit_ns;
	double rate = measure_rate(duty, state->shut_ns, left_ns);

	if (window.length_ns) {
		missed_ns = window.cycle_ns * (1 - MIN(1, (double)open_ns / window.length_ns));
		/* A burst at a program's start says nothing of its load. */
		duty->rate = duty->cycle_start_ns < duty->settled_ns
				     ? rate
				     : MAX(rate, MEMORY * duty->rate);
		duty->cycle_start_ns += window.cycle_ns;
	} else {
		duty->cycle_start_ns = duty->rationed_ns = shut_ns;
		duty->rate = left_ns < 0 ? MAX(rate, duty->share) : rate;
	}
	/* The recorder was held up for whole cycles. */
	if (duty->cycle_start_ns + window.cycle_ns < shut_ns) {
		missed_ns += shut_ns - duty->cycle_start_ns;
		duty->cycle_start_ns = shut_ns;
	}
	plan(duty, shut_ns);
	return missed_ns;
}
