// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The commands that register label sources. */
#include "capture.h"
#include "netlink_labels.h"

static const struct nla_policy process_policy[__STACKPULSE_PROCESS_A_END] = {
	/* Accepted so that an answer can be sent back as it came. */
	[STACKPULSE_PROCESS_A_PAD] = { .type = NLA_FLAG },
	[STACKPULSE_PROCESS_A_PID] = { .type = NLA_U32 },
	[STACKPULSE_PROCESS_A_COOKIE] = { .type = NLA_U64 },
	[STACKPULSE_PROCESS_A_GENERATION] = { .type = NLA_U32 },
};

static const struct nla_policy source_policy[__STACKPULSE_SOURCE_A_END] = {
	[STACKPULSE_SOURCE_A_FORMAT] = NLA_POLICY_RANGE(NLA_U32, STACKPULSE_FORMAT_CUSTOM_LABELS_V0,
							STACKPULSE_FORMAT_CUSTOM_LABELS_V1),
	[STACKPULSE_SOURCE_A_ACCESS] = NLA_POLICY_RANGE(NLA_U32, STACKPULSE_ACCESS_STATIC_TLS,
							STACKPULSE_ACCESS_STATIC_TLS),
	[STACKPULSE_SOURCE_A_OFFSET] = { .type = NLA_S64 },
};

const struct nla_policy sp_labels_policy[STACKPULSE_A_LABEL_TAG + 1] = {
	[STACKPULSE_A_CAPTURE] = { .type = NLA_S32 },
	[STACKPULSE_A_PROCESS] = NLA_POLICY_NESTED(process_policy),
	[STACKPULSE_A_LABEL_SOURCES] = NLA_POLICY_NESTED_ARRAY(source_policy),
};

const struct nla_policy sp_executable_labels_policy[STACKPULSE_A_FILE + 1] = {
	[STACKPULSE_A_CAPTURE] = { .type = NLA_S32 },
};

static int parse_sources(struct genl_info *info, struct sp_label_sources *sources)
{
	struct nlattr *attrs[__STACKPULSE_SOURCE_A_END];
	struct nlattr *nest;
	int left;

	if (!info->attrs[STACKPULSE_A_LABEL_SOURCES])
		return 0;
	nla_for_each_nested(nest, info->attrs[STACKPULSE_A_LABEL_SOURCES], left) {
		if (sources->count == STACKPULSE_MAX_LABEL_SOURCES)
			return sp_refuse(info, -E2BIG, "a process has at most 4 label sources");
		if (!sp_parse_whole_nest(attrs, STACKPULSE_SOURCE_A_FORMAT,
					 STACKPULSE_SOURCE_A_OFFSET + 1, nest))
			return sp_refuse(info, -EINVAL,
					 "a source needs a format, access and offset");
		sources->source[sources->count++] = (struct sp_label_source){
			.format = nla_get_u32(attrs[STACKPULSE_SOURCE_A_FORMAT]),
			.offset = nla_get_s64(attrs[STACKPULSE_SOURCE_A_OFFSET]),
		};
	}
	return 0;
}

int sp_netlink_set_labels(struct sp_capture *capture, struct genl_info *info)
{
	struct nlattr *attrs[__STACKPULSE_PROCESS_A_END];
	struct sp_label_sources sources = {};
	struct sp_identity identity;
	int err;

	if (!sp_parse_whole_nest(attrs, STACKPULSE_PROCESS_A_PID, ARRAY_SIZE(attrs),
				 info->attrs[STACKPULSE_A_PROCESS]))
		return sp_refuse(info, -EINVAL, "a pid, cookie and generation are required");
	identity.pid = nla_get_u32(attrs[STACKPULSE_PROCESS_A_PID]);
	identity.cookie = nla_get_u64(attrs[STACKPULSE_PROCESS_A_COOKIE]);
	identity.generation = nla_get_u32(attrs[STACKPULSE_PROCESS_A_GENERATION]);

	err = parse_sources(info, &sources);
	if (err)
		return err;
	return sp_explain_process_error(
		info, sp_targets_set_labels(&capture->targets, &identity, &sources));
}

int sp_netlink_set_executable_labels(struct sp_capture *capture, struct genl_info *info)
{
	return -EOPNOTSUPP;
}
