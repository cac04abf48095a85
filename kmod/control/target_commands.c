// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The commands that add, remove and list targets. */
#include "capture.h"
#include "netlink.h"

/* Few enough to fit the smallest default message. */
#define PROCESSES_PER_REPLY 64

const struct nla_policy sp_pid_policy[__STACKPULSE_A_END] = {
	[STACKPULSE_A_CAPTURE] = { .type = NLA_S32 },
	[STACKPULSE_A_PID] = { .type = NLA_U32 },
};

const struct nla_policy sp_attach_policy[__STACKPULSE_A_END] = {
	[STACKPULSE_A_CAPTURE] = { .type = NLA_S32 },
	[STACKPULSE_A_PID] = { .type = NLA_U32 },
	[STACKPULSE_A_ATTACH_FLAGS] =
		NLA_POLICY_MASK(NLA_U32, STACKPULSE_ATTACH_CHILDREN | STACKPULSE_ATTACH_ON_EXEC),
};

const struct nla_policy sp_list_policy[__STACKPULSE_A_END] = {
	[STACKPULSE_A_CAPTURE] = { .type = NLA_S32 },
	[STACKPULSE_A_CURSOR] = { .type = NLA_U32 },
};

const struct nla_policy sp_name_policy[__STACKPULSE_A_END] = {
	[STACKPULSE_A_CAPTURE] = { .type = NLA_S32 },
	[STACKPULSE_A_ATTACH_FLAGS] = NLA_POLICY_MASK(NLA_U32, STACKPULSE_ATTACH_CHILDREN),
	[STACKPULSE_A_FILE] = { .type = NLA_S32 },
	[STACKPULSE_A_TARGET_KIND] =
		NLA_POLICY_RANGE(NLA_U32, STACKPULSE_TARGET_CGROUP, STACKPULSE_TARGET_ALL),
	[STACKPULSE_A_NAME] = { .type = NLA_NUL_STRING, .len = STACKPULSE_MAX_NAME },
};

/* No process has pid 0, so a request that names none finds none. */
static u32 requested_pid(const struct genl_info *info)
{
	return sp_optional_u32(info, STACKPULSE_A_PID, 0);
}

int sp_netlink_attach(struct sp_capture *capture, struct genl_info *info)
{
	int err = sp_targets_attach(&capture->targets, requested_pid(info),
				    info->genlhdr->cmd == STACKPULSE_CMD_ATTACH_THREAD,
				    sp_optional_u32(info, STACKPULSE_A_ATTACH_FLAGS, 0));

	if (!err)
		sp_probes_follow_targets(capture);
	switch (err) {
	case -ESRCH:
		return sp_refuse(info, err, "no such process");
	case -EINVAL:
		return sp_refuse(info, err, "that is a thread; give the pid of its process");
	case -ENOSPC:
		return sp_refuse(info, err, "the process table is full; configure a larger one");
	default:
		return err;
	}
}

int sp_netlink_detach(struct sp_capture *capture, struct genl_info *info)
{
	int err = sp_targets_detach(&capture->targets, requested_pid(info));

	if (!err)
		sp_probes_follow_targets(capture);
	return sp_explain_process_error(info, err);
}

int sp_netlink_describe_process(struct sp_capture *capture, struct genl_info *info,
				struct sk_buff *reply)
{
	struct sp_identity identity;
	int err = sp_targets_identify(&capture->targets, requested_pid(info), &identity);

	return err ? sp_explain_process_error(info, err) : sp_netlink_put_process(reply, &identity);
}

int sp_netlink_describe_processes(struct sp_capture *capture, struct genl_info *info,
				  struct sk_buff *reply)
{
	u32 cursor = sp_optional_u32(info, STACKPULSE_A_CURSOR, 0);
	struct sp_listing listing;
	int count, err;

	for (count = 0; count < PROCESSES_PER_REPLY; count++) {
		if (!sp_targets_next(&capture->targets, &cursor, &listing))
			return 0;
		if (listing.flags & SP_MEMBER_THREAD)
			continue;
		err = sp_netlink_put_process(reply, &listing.identity);
		if (err)
			return err;
	}
	return nla_put_u32(reply, STACKPULSE_A_CURSOR, cursor);
}

int sp_netlink_attach_name(struct sp_capture *capture, struct genl_info *info,
			   struct sk_buff *reply)
{
	const struct nlattr *name = info->attrs[STACKPULSE_A_NAME];
	u32 kind = sp_optional_u32(info, STACKPULSE_A_TARGET_KIND, 0);
	struct sp_selector *selector;
	int matches;

	if (!kind || (!name && kind != STACKPULSE_TARGET_ALL))
		return sp_refuse(info, -EINVAL, "a kind of target and its name are required");
	selector = sp_selector_create(kind, name ? nla_data(name) : "",
				      sp_optional_u32(info, STACKPULSE_A_ATTACH_FLAGS, 0),
				      sp_optional_u32(info, STACKPULSE_A_FILE, U32_MAX));
	if (selector == ERR_PTR(-ENOTDIR))
		return sp_refuse(info, -ENOTDIR, "the name needs a cgroup2 folder to lie under");
	if (IS_ERR(selector))
		return sp_refuse(info, PTR_ERR(selector), "no memory for the target");
	matches = sp_targets_attach_name(&capture->targets, selector);
	if (matches < 0)
		return sp_refuse(info, matches, "a capture has at most 64 named targets");
	sp_probes_follow_targets(capture);
	return nla_put_u32(reply, STACKPULSE_A_MATCHES, matches);
}

static int put_target(struct sk_buff *message, u32 kind, const char *name,
		      const struct sp_listing *listing)
{
	struct nlattr *nest = nla_nest_start(message, STACKPULSE_A_TARGET);
	u32 flags = listing->flags & (STACKPULSE_ATTACH_CHILDREN | STACKPULSE_ATTACH_ON_EXEC);

	if (!nest || nla_put_u32(message, STACKPULSE_TARGET_A_KIND, kind) ||
	    nla_put_u32(message, STACKPULSE_TARGET_A_ID, listing->id) ||
	    nla_put_string(message, STACKPULSE_TARGET_A_NAME, name) ||
	    nla_put_u32(message, STACKPULSE_TARGET_A_FLAGS, flags) ||
	    nla_put_u32(message, STACKPULSE_TARGET_A_PARENT, listing->parent) ||
	    nla_put_u32(message, STACKPULSE_TARGET_A_MATCHED_BY, listing->selector))
		return -EMSGSIZE;
	nla_nest_end(message, nest);
	return 0;
}

/* A process that is a member only for some of its threads is not listed itself. */
static bool is_shown(const struct sp_listing *listing)
{
	return listing->id && (listing->selector || (listing->flags & SP_MEMBER_TARGET));
}

int sp_netlink_put_next_target(struct sk_buff *message, struct sp_capture *capture, u32 *position)
{
	struct sp_targets *targets = &capture->targets;
	struct sp_listing listing = {};
	u32 cursor;

	if (sp_capture_state(capture) == STACKPULSE_STATE_NEW)
		return -ENOENT;
	if (nla_put_u32(message, STACKPULSE_A_ID, capture->id))
		return -EMSGSIZE;
	if (*position < sp_selectors_count(&targets->selectors)) {
		const struct sp_selector *selector = targets->selectors.selector[*position];

		listing.id = ++*position;
		listing.flags = selector->flags;
		return put_target(message, selector->kind, selector->name, &listing);
	}

	cursor = max_t(u32, *position, STACKPULSE_MAX_NAMED_TARGETS) - STACKPULSE_MAX_NAMED_TARGETS;
	do {
		if (!sp_targets_next(targets, &cursor, &listing))
			return -ENOENT;
	} while (!is_shown(&listing));
	*position = STACKPULSE_MAX_NAMED_TARGETS + cursor;
	return put_target(message,
			  listing.flags & SP_MEMBER_THREAD ? STACKPULSE_TARGET_THREAD
							   : STACKPULSE_TARGET_PROCESS,
			  listing.comm, &listing);
}
