// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The generic netlink family. A request runs in its sender's context, and so can name a file. */
#include <linux/file.h>
#include <linux/module.h>

#include "access.h"
#include "capture.h"
#include "device.h"
#include "label_commands.h"
#include "netlink.h"

static struct genl_family family;

static const struct nla_policy capture_policy[] = {
	[STACKPULSE_A_CAPTURE] = { .type = NLA_S32 },
};

static const struct nla_policy cut_policy[] = {
	[STACKPULSE_A_CAPTURE] = { .type = NLA_S32 },
	[STACKPULSE_A_TIME] = { .type = NLA_U64 },
};

const struct nla_policy sp_process_policy[__STACKPULSE_PROCESS_A_END] = {
	/* Accepted so that an answer can be sent back as it came. */
	[STACKPULSE_PROCESS_A_PAD] = { .type = NLA_FLAG },
	[STACKPULSE_PROCESS_A_PID] = { .type = NLA_U32 },
	[STACKPULSE_PROCESS_A_COOKIE] = { .type = NLA_U64 },
	[STACKPULSE_PROCESS_A_GENERATION] = { .type = NLA_U32 },
};

int sp_parse_identity(struct genl_info *info, struct sp_identity *identity)
{
	const struct nlattr *nest = info->attrs[STACKPULSE_A_PROCESS];
	struct nlattr *attrs[__STACKPULSE_PROCESS_A_END];

	if (!nest ||
	    nla_parse(attrs, ARRAY_SIZE(attrs) - 1, nla_data(nest), nla_len(nest), NULL, NULL) ||
	    !attrs[STACKPULSE_PROCESS_A_PID] || !attrs[STACKPULSE_PROCESS_A_COOKIE] ||
	    !attrs[STACKPULSE_PROCESS_A_GENERATION])
		return sp_refuse(info, -EINVAL, "a pid, cookie and generation are required");
	identity->pid = nla_get_u32(attrs[STACKPULSE_PROCESS_A_PID]);
	identity->cookie = nla_get_u64(attrs[STACKPULSE_PROCESS_A_COOKIE]);
	identity->generation = nla_get_u32(attrs[STACKPULSE_PROCESS_A_GENERATION]);
	return 0;
}

int sp_explain_process_error(struct genl_info *info, int err)
{
	switch (err) {
	case -ESRCH:
		return sp_refuse(info, err, "no such process in this capture");
	case -EAGAIN:
		return sp_refuse(info, err, "the process is inside exec; ask again");
	case -ESTALE:
		return sp_refuse(info, err, "the process exec'd or was replaced; inspect it again");
	default:
		return err;
	}
}

static int describe_capture(struct sp_capture *capture, struct genl_info *info,
			    struct sk_buff *reply)
{
	return sp_netlink_put_capture(reply, capture);
}

static int answer(struct sp_capture *capture, struct genl_info *info,
		  int (*describe)(struct sp_capture *, struct genl_info *, struct sk_buff *))
{
	struct sk_buff *reply = genlmsg_new(GENLMSG_DEFAULT_SIZE, GFP_KERNEL_ACCOUNT);
	void *header;
	int err;

	if (!reply)
		return sp_refuse(info, -ENOMEM, "no memory for the reply");
	header = genlmsg_put_reply(reply, info, &family, 0, info->genlhdr->cmd);
	err = header ? describe(capture, info, reply) : -EMSGSIZE;
	if (err) {
		nlmsg_free(reply);
		return err;
	}
	genlmsg_end(reply, header);
	return genlmsg_reply(reply, info);
}

static int cut_waits(struct sp_capture *capture, struct genl_info *info)
{
	int err;

	if (!info->attrs[STACKPULSE_A_TIME])
		return sp_refuse(info, -EINVAL, "a time is required");
	err = sp_waits_cut(capture, nla_get_u64(info->attrs[STACKPULSE_A_TIME]));
	if (err == -EAGAIN)
		return sp_refuse(info, err, "a ring is half full; read it and ask again");
	return err ? sp_refuse(info, err, "no memory for cutting waits") : 0;
}

static int dispatch(struct sp_capture *capture, struct genl_info *info)
{
	u8 command = info->genlhdr->cmd;

	if (command == STACKPULSE_CMD_CONFIGURE)
		return sp_netlink_configure(capture, info);
	if (command == STACKPULSE_CMD_GET_CAPTURE)
		return answer(capture, info, describe_capture);
	if (sp_capture_state(capture) == STACKPULSE_STATE_NEW)
		return sp_refuse(info, -EBADFD, "configure the capture first");

	switch (command) {
	case STACKPULSE_CMD_ATTACH:
	case STACKPULSE_CMD_ATTACH_THREAD:
		return sp_netlink_attach(capture, info);
	case STACKPULSE_CMD_ATTACH_NAME:
		return answer(capture, info, sp_netlink_attach_name);
	case STACKPULSE_CMD_DETACH:
		return sp_netlink_detach(capture, info);
	case STACKPULSE_CMD_GET_PROCESS:
		return answer(capture, info, sp_netlink_describe_process);
	case STACKPULSE_CMD_LIST_PROCESSES:
		return answer(capture, info, sp_netlink_describe_processes);
	case STACKPULSE_CMD_SET_LABELS:
		return sp_netlink_set_labels(capture, info);
	case STACKPULSE_CMD_SET_EXECUTABLE_LABELS:
		return sp_netlink_set_executable_labels(capture, info);
	case STACKPULSE_CMD_SET_RECIPES:
	case STACKPULSE_CMD_SET_STACK_RECIPES:
		return sp_netlink_set_recipes(capture, info);
	case STACKPULSE_CMD_ADD_RULES:
		return sp_netlink_add_rules(capture, info);
	case STACKPULSE_CMD_SET_MAPPINGS:
		return sp_netlink_set_mappings(capture, info);
	case STACKPULSE_CMD_ADD_PROBE:
		return sp_netlink_add_probe(capture, info);
	case STACKPULSE_CMD_REMOVE_PROBE:
	case STACKPULSE_CMD_SWITCH_PROBE:
		return answer(capture, info, sp_netlink_change_probe);
	case STACKPULSE_CMD_SET_GATE:
		return answer(capture, info, sp_netlink_set_gate);
	case STACKPULSE_CMD_CUT_WAITS:
		return cut_waits(capture, info);
	case STACKPULSE_CMD_START:
		sp_capture_start(capture);
		return 0;
	case STACKPULSE_CMD_STOP:
		sp_capture_stop(capture);
		return 0;
	default:
		return -EOPNOTSUPP;
	}
}

/* Holding the file keeps the capture alive through a concurrent close. */
static int handle_request(struct sk_buff *request, struct genl_info *info)
{
	const char *refusal = sp_access_refusal(request);
	struct sp_capture *capture;
	struct file *file;
	int err;

	if (refusal)
		return sp_refuse(info, -EPERM, refusal);
	file = fget(sp_optional_u32(info, STACKPULSE_A_CAPTURE, U32_MAX));
	capture = file ? sp_device_capture(file) : NULL;
	if (capture)
		err = dispatch(capture, info);
	else
		err = sp_refuse(info, -EBADF, "that is no descriptor of " STACKPULSE_DEVICE);
	if (file)
		fput(file);
	return err;
}

static int start_dump(struct netlink_callback *callback)
{
	const char *refusal = sp_access_refusal(callback->skb);

	if (!refusal)
		return 0;
	if (callback->extack)
		callback->extack->_msg = refusal;
	return -EPERM;
}

/* Where a dump has got to, kept from one of its datagrams to the next. */
struct dump_state {
	u32 finished_id;
	u32 open_id;
	u32 position;
	struct sk_buff *message;
	struct netlink_callback *callback;
};

/* Returns -ENOENT after a capture's last message. */
static int dump_message(struct sp_capture *capture, struct dump_state *state)
{
	const struct nlmsghdr *request = state->callback->nlh;
	u8 command = ((struct genlmsghdr *)nlmsg_data(request))->cmd;
	u32 position = state->position;
	void *header;
	int err;

	header = genlmsg_put(state->message, NETLINK_CB(state->callback->skb).portid,
			     request->nlmsg_seq, &family, NLM_F_MULTI, command);
	if (!header)
		return -EMSGSIZE;
	if (command == STACKPULSE_CMD_LIST_TARGETS)
		err = sp_netlink_put_next_target(state->message, capture, &position);
	else
		err = position++ ? -ENOENT : sp_netlink_put_capture(state->message, capture);
	if (err) {
		genlmsg_cancel(state->message, header);
		return err;
	}
	genlmsg_end(state->message, header);
	state->position = position;
	return 0;
}

static int dump_capture(struct sp_capture *capture, void *data)
{
	struct dump_state *state = data;
	int err;

	if (capture->id <= state->finished_id)
		return 0;
	if (capture->id != state->open_id)
		state->position = 0;
	state->open_id = capture->id;
	do
		err = dump_message(capture, state);
	while (!err);
	if (err != -ENOENT)
		return err;
	state->finished_id = capture->id;
	return 0;
}

static int dump(struct sk_buff *message, struct netlink_callback *callback)
{
	struct dump_state *state = (struct dump_state *)callback->ctx;
	int err;

	BUILD_BUG_ON(sizeof(*state) > sizeof(callback->ctx));
	state->message = message;
	state->callback = callback;
	err = sp_capture_for_each(dump_capture, state);
	return message->len ?: err;
}

#define REQUEST(command, attributes)                                                            \
	.cmd = STACKPULSE_CMD_##command, .doit = handle_request, .policy = attributes##_policy, \
	.maxattr = ARRAY_SIZE(attributes##_policy) - 1

/* No GENL_ADMIN_PERM: it asks for CAP_NET_ADMIN, which is not the capability that matters. */
static const struct genl_ops operations[] = {
	{ REQUEST(CONFIGURE, sp_configure) },
	{ REQUEST(ATTACH, sp_attach) },
	{ REQUEST(ATTACH_THREAD, sp_attach) },
	{ REQUEST(ATTACH_NAME, sp_name) },
	{ REQUEST(DETACH, sp_pid) },
	{ REQUEST(GET_PROCESS, sp_pid) },
	{ REQUEST(LIST_PROCESSES, sp_list) },
	{ REQUEST(SET_LABELS, sp_labels) },
	{ REQUEST(SET_EXECUTABLE_LABELS, sp_executable_labels) },
	{ REQUEST(SET_RECIPES, sp_recipes) },
	{ REQUEST(SET_STACK_RECIPES, sp_recipes) },
	{ REQUEST(ADD_RULES, sp_rules) },
	{ REQUEST(SET_MAPPINGS, sp_mappings) },
	{ REQUEST(ADD_PROBE, sp_add_probe) },
	{ REQUEST(REMOVE_PROBE, sp_remove_probe) },
	{ REQUEST(SWITCH_PROBE, sp_switch_probe) },
	{ REQUEST(SET_GATE, sp_gate) },
	{ REQUEST(CUT_WAITS, cut) },
	{ REQUEST(START, capture) },
	{ REQUEST(STOP, capture) },
	{ REQUEST(GET_CAPTURE, capture), .start = start_dump, .dumpit = dump },
	{ .cmd = STACKPULSE_CMD_LIST_TARGETS, .start = start_dump, .dumpit = dump },
};

static struct genl_family family __ro_after_init = {
	.name = STACKPULSE_GENL_NAME,
	.version = STACKPULSE_GENL_VERSION,
	.module = THIS_MODULE,
	.netnsok = true,
	.parallel_ops = true,
	.ops = operations,
	.n_ops = ARRAY_SIZE(operations),
};

int __init sp_netlink_register(void)
{
	return genl_register_family(&family);
}

void sp_netlink_unregister(void)
{
	genl_unregister_family(&family);
}
