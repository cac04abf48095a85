// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The netlink commands that add, switch and remove probes, and that open their gates. */
#include "request.h"

int sp_control_add_probe(void *control, int fd, const struct stackpulse_probe *probe,
			 struct stackpulse_error *error)
{
	struct nl_msg *message = sp_request_begin(control, STACKPULSE_CMD_ADD_PROBE);

	nla_put_s32(message, STACKPULSE_A_FILE, fd);
	nla_put(message, STACKPULSE_A_PROBE, sizeof(*probe), probe);
	return sp_request_send(control, "add a breakpoint", NULL, NULL, error);
}

static void parse_counts(struct nlattr *attribute, void *counts)
{
	if (nla_type(attribute) == STACKPULSE_A_PROBE_COUNTS)
		nla_memcpy(counts, attribute, sizeof(struct stackpulse_probe_counts));
}

int sp_control_switch_probe(void *control, uint32_t id, int on,
			    struct stackpulse_probe_counts *counts, struct stackpulse_error *error)
{
	struct nl_msg *message = sp_request_begin(control, STACKPULSE_CMD_SWITCH_PROBE);

	nla_put_u32(message, STACKPULSE_A_PROBE_ID, id);
	if (on >= 0)
		nla_put_u32(message, STACKPULSE_A_PROBE_ON, on);
	return sp_request_send(control, "reach a probe", parse_counts, counts, error);
}

int sp_control_remove_probe(void *control, uint32_t id, struct stackpulse_probe_counts *counts)
{
	nla_put_u32(sp_request_begin(control, STACKPULSE_CMD_REMOVE_PROBE), STACKPULSE_A_PROBE_ID,
		    id);
	return sp_request_send(control, "remove a probe", parse_counts, counts, NULL);
}

static void parse_gate(struct nlattr *attribute, void *state)
{
	if (nla_type(attribute) == STACKPULSE_A_GATE_STATE)
		nla_memcpy(state, attribute, sizeof(struct stackpulse_gate_state));
}

int sp_control_set_gate(void *control, const struct stackpulse_gate *request,
			struct stackpulse_gate_state *state, struct stackpulse_error *error)
{
	nla_put(sp_request_begin(control, STACKPULSE_CMD_SET_GATE), STACKPULSE_A_GATE,
		sizeof(*request), request);
	return sp_request_send(control, "switch the probes on", parse_gate, state, error);
}
