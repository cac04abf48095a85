// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "gate.h"

#include <linux/ktime.h>
#include <linux/minmax.h>
#include <linux/rcupdate.h>

#include "cost.h"

static void see_shut(struct sp_gate *gate)
{
	if (!gate->was_seen_shut)
		gate->grace_period = get_state_synchronize_rcu();
	gate->was_seen_shut = true;
}

void sp_gate_init(struct sp_gate *gate)
{
	atomic64_set(&gate->shut_ns, ktime_get_mono_fast_ns());
	see_shut(gate);
}

bool sp_gate_request_is_valid(const struct stackpulse_gate *request)
{
	return request->number && request->number <= STACKPULSE_MAX_GATES &&
	       !(request->flags & ~STACKPULSE_GATE_OPEN) &&
	       max(request->credit_ns, request->most_ns) <= STACKPULSE_MAX_PERIOD &&
	       request->length_ns <= STACKPULSE_MAX_PERIOD;
}

void sp_gate_credit(struct sp_gate *gate, const struct stackpulse_gate *request)
{
	s64 excess =
		atomic64_add_return(request->credit_ns, &gate->allowance_ns) - request->most_ns;

	if (excess > 0)
		atomic64_sub(excess, &gate->allowance_ns);
}

void sp_gate_begin_opening(struct sp_gate *gate)
{
	/* A handler from before could shut it, or record, on what it saw then. */
	cond_synchronize_rcu(gate->grace_period);
	gate->was_seen_shut = false;
	WRITE_ONCE(gate->until_ns, U64_MAX);
	atomic64_set(&gate->opened_ns, 0);
	atomic64_set_release(&gate->shut_ns, 0);
}

void sp_gate_finish_opening(struct sp_gate *gate, const struct stackpulse_gate *request)
{
	u64 now = ktime_get_mono_fast_ns();

	if (request->length_ns)
		WRITE_ONCE(gate->until_ns, now + request->length_ns);
	atomic64_set_release(&gate->opened_ns, now);
}

void sp_gate_shut(struct sp_gate *gate, u64 time_ns)
{
	atomic64_cmpxchg(&gate->shut_ns, 0, time_ns);
}

/* No timer is needed: a breakpoint costs nothing until it is met, and then it goes. */
static void shut_if_over(struct sp_gate *gate, u64 now)
{
	u64 until_ns = READ_ONCE(gate->until_ns);

	if (now >= until_ns)
		sp_gate_shut(gate, until_ns);
}

void sp_gate_read(struct sp_gate *gate, struct stackpulse_gate_state *state)
{
	shut_if_over(gate, ktime_get_mono_fast_ns());
	state->allowance_ns = atomic64_read(&gate->allowance_ns);
	state->opened_ns = atomic64_read(&gate->opened_ns);
	state->shut_ns = atomic64_read(&gate->shut_ns);
	if (state->shut_ns)
		see_shut(gate);
}

bool sp_gate_pass(struct sp_gate *gate, u64 trap_ns)
{
	u64 now;

	if (sp_gate_is_shut(gate))
		return false;
	now = ktime_get_mono_fast_ns();
	shut_if_over(gate, now);
	if (atomic64_sub_return(trap_ns, &gate->allowance_ns) < 0)
		sp_gate_shut(gate, now);
	return atomic64_read_acquire(&gate->opened_ns) && !sp_gate_is_shut(gate);
}

void sp_gate_charge(struct sp_gate *gate, u64 start_ns)
{
	atomic64_sub(sp_cost_since(start_ns), &gate->allowance_ns);
}
