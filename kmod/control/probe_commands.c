// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The commands that add, switch and remove probes, and that open their gates. */
#include <linux/file.h>

#include "capture.h"
#include "netlink.h"

const struct nla_policy sp_add_probe_policy[__STACKPULSE_A_END] = {
	[STACKPULSE_A_CAPTURE] = { .type = NLA_S32 },
	[STACKPULSE_A_FILE] = { .type = NLA_S32 },
	[STACKPULSE_A_PROBE] = NLA_POLICY_EXACT_LEN(sizeof(struct stackpulse_probe)),
};

const struct nla_policy sp_remove_probe_policy[__STACKPULSE_A_END] = {
	[STACKPULSE_A_CAPTURE] = { .type = NLA_S32 },
	[STACKPULSE_A_PROBE_ID] = { .type = NLA_U32 },
};

const struct nla_policy sp_switch_probe_policy[__STACKPULSE_A_END] = {
	[STACKPULSE_A_CAPTURE] = { .type = NLA_S32 },
	[STACKPULSE_A_PROBE_ID] = { .type = NLA_U32 },
	[STACKPULSE_A_PROBE_ON] = NLA_POLICY_MAX(NLA_U32, 1),
};

const struct nla_policy sp_gate_policy[__STACKPULSE_A_END] = {
	[STACKPULSE_A_CAPTURE] = { .type = NLA_S32 },
	[STACKPULSE_A_GATE] = NLA_POLICY_EXACT_LEN(sizeof(struct stackpulse_gate)),
};

/* Without CONFIG_UPROBES, the compiler drops all that this guards. */
static __always_inline bool takes_probes(const struct sp_capture *capture)
{
	return IS_ENABLED(CONFIG_UPROBES) && (capture->settings.flags & STACKPULSE_CAPTURE_PROBES);
}

int sp_netlink_add_probe(struct sp_capture *capture, struct genl_info *info)
{
	struct stackpulse_probe request;
	const char *reason;
	struct file *file;
	int err;

	if (!takes_probes(capture))
		return sp_refuse(info, -EBADFD, "the capture was not configured for probes");
	if (!info->attrs[STACKPULSE_A_PROBE])
		return sp_refuse(info, -EINVAL, "a probe is required");
	nla_memcpy(&request, info->attrs[STACKPULSE_A_PROBE], sizeof(request));
	file = fget(sp_optional_u32(info, STACKPULSE_A_FILE, U32_MAX));
	if (!file)
		return sp_refuse(info, -EBADF, "a descriptor of the probe's file is required");
	err = sp_probes_add(capture, file, &request, &reason);
	fput(file);
	return err ? sp_refuse(info, err, reason) : 0;
}

int sp_netlink_change_probe(struct sp_capture *capture, struct genl_info *info,
			    struct sk_buff *reply)
{
	const struct nlattr *on = info->attrs[STACKPULSE_A_PROBE_ON];
	u32 id = sp_optional_u32(info, STACKPULSE_A_PROBE_ID, 0);
	struct stackpulse_probe_counts counts;
	int err;

	if (!takes_probes(capture) || !info->attrs[STACKPULSE_A_PROBE_ID]) {
		err = -ENOENT;
	} else if (info->genlhdr->cmd == STACKPULSE_CMD_REMOVE_PROBE) {
		err = sp_probes_remove(capture, id, &counts);
	} else {
		err = on ? sp_probes_switch(capture, id, nla_get_u32(on)) : 0;
		err = err ?: sp_probes_count(capture, id, &counts);
	}
	if (err)
		return sp_refuse(info, err, "no such probe in this capture");
	return nla_put(reply, STACKPULSE_A_PROBE_COUNTS, sizeof(counts), &counts);
}

int sp_netlink_set_gate(struct sp_capture *capture, struct genl_info *info, struct sk_buff *reply)
{
	struct stackpulse_gate request = {};
	struct stackpulse_gate_state state;
	int err;

	if (!takes_probes(capture))
		return sp_refuse(info, -EBADFD, "the capture was not configured for probes");
	if (info->attrs[STACKPULSE_A_GATE])
		nla_memcpy(&request, info->attrs[STACKPULSE_A_GATE], sizeof(request));
	if (!sp_gate_request_is_valid(&request))
		return sp_refuse(info, -EINVAL, "a gate is required, with its values in range");
	err = sp_probes_set_gate(capture, &request, &state);
	if (err == -ESTALE)
		return sp_refuse(info, err, "the probes' file has changed; add them anew");
	if (err)
		return sp_refuse(info, err, "the kernel cannot probe one of those instructions");
	return nla_put(reply, STACKPULSE_A_GATE_STATE, sizeof(state), &state);
}
