// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The gates that keep probes to an allowance of time. */
#include "support/capture.h"
#include "support/probed.h"

#define SECOND 1000000000ULL

static int set_gate(int capture, struct stackpulse_gate gate)
{
	struct nl_msg *request = request_for(capture, STACKPULSE_CMD_SET_GATE);

	nla_put(request, STACKPULSE_A_GATE, sizeof(gate), &gate);
	return submit(request);
}

/* With an allowance for so many traps, and half of one for recording them. */
static void open_gate(int capture, uint32_t number, uint64_t traps, uint64_t length_ns)
{
	const struct stackpulse_gate gate = { .number = number,
					      .flags = STACKPULSE_GATE_OPEN,
					      .credit_ns = STACKPULSE_MAX_PERIOD,
					      .most_ns = traps * SECOND + SECOND / 2,
					      .length_ns = length_ns };

	assert_int_equal(set_gate(capture, gate), 0);
}

static uint64_t shut_time(int capture, uint32_t number)
{
	const struct stackpulse_gate gate = { .number = number, .most_ns = STACKPULSE_MAX_PERIOD };

	assert_int_equal(set_gate(capture, gate), 0);
	return reply.gate.shut_ns;
}

static struct stackpulse_probe probe_behind(uint16_t gate, uint32_t flags)
{
	struct stackpulse_probe probe = probe_with(flags);

	probe.gate = gate;
	probe.trap_ns = SECOND;
	return probe;
}

TEST(a_gate_shuts_by_itself_when_its_allowance_is_spent)
{
	int capture = capture_with(probe_behind(1, 0), 64 * KIB);
	pid_t target = attached_servant(capture, 0);

	assert_probed(target, false);
	for (int round = 1; round <= 2; round++) {
		uint64_t began_ns = now_ns();

		open_gate(capture, 1, CALLS + 10, 0);
		assert_probed(target, true);
		order(CALL);
		assert_int_equal(shut_time(capture, 1), 0);
		/* Recording them was charged too. */
		assert_in_range(reply.gate.allowance_ns, 10 * SECOND, 10 * SECOND + SECOND / 2 - 1);
		order(CALL);
		assert_probed(target, false);
		assert_true(shut_time(capture, 1));
		assert_in_range(reply.gate.opened_ns, began_ns, reply.gate.shut_ns);
		assert_int_equal(probe_counts(capture).recorded, round * (CALLS + 10));
	}
}

TEST(a_gate_shuts_on_time_and_at_a_loss)
{
	int capture = capture_with(probe_behind(STACKPULSE_MAX_GATES, 0), 4 * KIB);
	pid_t target = attached_servant(capture, 0);

	open_gate(capture, STACKPULSE_MAX_GATES, 10 * CALLS, 1000);
	order(CALL);
	assert_probed(target, false);
	assert_true(shut_time(capture, STACKPULSE_MAX_GATES));
	assert_int_equal(reply.gate.shut_ns, reply.gate.opened_ns + 1000);
	assert_int_equal(probe_counts(capture).recorded, 0);

	open_gate(capture, STACKPULSE_MAX_GATES, 10 * CALLS, 0);
	for (int round = 0; round < 3; round++)
		order(CALL);
	assert_probed(target, false);
	assert_int_equal(probe_counts(capture).lost, 1);
}

TEST(a_twins_gate_keeps_no_breakpoint_until_it_takes_over)
{
	int capture = capture_with(probe_behind(1, 0), 64 * KIB);
	struct stackpulse_probe twin = probe_behind(2, 0);
	pid_t target = attached_servant(capture, 0);

	twin.id++;
	assert_int_equal(add_probe(capture, twin), 0);
	open_gate(capture, 1, 10, 0);
	open_gate(capture, 2, CALLS, 0);
	order(CALL);
	assert_probed(target, false);
	assert_int_equal(change_probe(capture, STACKPULSE_CMD_REMOVE_PROBE, -1), 0);
	assert_true(shut_time(capture, 2));
	open_gate(capture, 2, CALLS, 0);
	order(CALL);
	assert_int_equal(read_hits(capture, check_bare_hit), 10 + CALLS);
}

TEST(bad_gates_are_refused)
{
	const struct stackpulse_gate bad[] = { { .number = 0 },
					       { .number = STACKPULSE_MAX_GATES + 1 },
					       { .number = 1, .flags = 2 },
					       { .number = 1, .credit_ns = UINT64_MAX },
					       { .number = 1, .length_ns = UINT64_MAX } };
	int capture = plain_capture();

	assert_refused(set_gate(configured_capture(&usual), bad[0]), EBADFD, "for probes");
	assert_refused(command(capture, STACKPULSE_CMD_SET_GATE), EINVAL, "gate");
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		assert_refused(set_gate(capture, bad[i]), EINVAL, "gate");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		LISTED(a_gate_shuts_by_itself_when_its_allowance_is_spent),
		LISTED(a_gate_shuts_on_time_and_at_a_loss),
		LISTED(a_twins_gate_keeps_no_breakpoint_until_it_takes_over),
		LISTED(bad_gates_are_refused),
	};

	return cmocka_run_group_tests_name("gates", tests, NULL, NULL);
}
