// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The generic netlink family. A request runs in its sender's context, and so can name a file. */
#include <linux/file.h>
#include <linux/log2.h>
#include <linux/module.h>
#include <linux/threads.h>

#include "access.h"
#include "capture.h"
#include "device.h"
#include "netlink.h"
#include "netlink_labels.h"

/* Few enough to fit the smallest default message. */
#define PROCESSES_PER_REPLY 64

static struct genl_family family;

static const struct nla_policy event_policy[__STACKPULSE_EVENT_A_END] = {
	[STACKPULSE_EVENT_A_TYPE] = { .type = NLA_U32 },
	[STACKPULSE_EVENT_A_CONFIG] = { .type = NLA_U64 },
	[STACKPULSE_EVENT_A_PERIOD] = { .type = NLA_U64 },
};

static const struct nla_policy capture_policy[] = {
	[STACKPULSE_A_CAPTURE] = { .type = NLA_S32 },
};

static const struct nla_policy configure_policy[] = {
	[STACKPULSE_A_CAPTURE] = { .type = NLA_S32 },
	[STACKPULSE_A_EVENT] = NLA_POLICY_NESTED(event_policy),
	[STACKPULSE_A_RING_SIZE] = { .type = NLA_U32 },
	[STACKPULSE_A_WATERMARK] = { .type = NLA_U32 },
	[STACKPULSE_A_STACK_SIZE] = { .type = NLA_U32 },
	[STACKPULSE_A_MAX_PROCESSES] = { .type = NLA_U32 },
};

static const struct nla_policy pid_policy[] = {
	[STACKPULSE_A_CAPTURE] = { .type = NLA_S32 },
	[STACKPULSE_A_PID] = { .type = NLA_U32 },
};

static const struct nla_policy attach_policy[] = {
	[STACKPULSE_A_CAPTURE] = { .type = NLA_S32 },
	[STACKPULSE_A_PID] = { .type = NLA_U32 },
	[STACKPULSE_A_ATTACH_FLAGS] =
		NLA_POLICY_MASK(NLA_U32, STACKPULSE_ATTACH_CHILDREN | STACKPULSE_ATTACH_ON_EXEC),
};

static const struct nla_policy list_policy[] = {
	[STACKPULSE_A_CAPTURE] = { .type = NLA_S32 },
	[STACKPULSE_A_CURSOR] = { .type = NLA_U32 },
};

bool sp_parse_whole_nest(struct nlattr **attrs, int first, int end, const struct nlattr *nest)
{
	int type;

	if (!nest ||
	    nla_parse_deprecated(attrs, end - 1, nla_data(nest), nla_len(nest), NULL, NULL))
		return false;
	for (type = first; type < end; type++)
		if (!attrs[type])
			return false;
	return true;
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

/* Only the system call checks a counter's rate, so the limits for kernel counters are ours. */
static int parse_event(struct genl_info *info, struct sp_settings *settings)
{
	struct nlattr *attrs[__STACKPULSE_EVENT_A_END];
	u64 min_period;

	if (!sp_parse_whole_nest(attrs, STACKPULSE_EVENT_A_TYPE, ARRAY_SIZE(attrs),
				 info->attrs[STACKPULSE_A_EVENT]))
		return sp_refuse(info, -EINVAL,
				 "an event with a type, config and period is required");
	settings->event_type = nla_get_u32(attrs[STACKPULSE_EVENT_A_TYPE]);
	settings->event_config = nla_get_u64(attrs[STACKPULSE_EVENT_A_CONFIG]);
	settings->period = nla_get_u64(attrs[STACKPULSE_EVENT_A_PERIOD]);

	if (settings->event_type == PERF_TYPE_SOFTWARE &&
	    settings->event_config == PERF_COUNT_SW_CPU_CLOCK)
		min_period = STACKPULSE_MIN_CLOCK_PERIOD;
	else if (settings->event_type == PERF_TYPE_HARDWARE &&
		 settings->event_config == PERF_COUNT_HW_CPU_CYCLES)
		min_period = STACKPULSE_MIN_CYCLES_PERIOD;
	else
		return sp_refuse(info, -EOPNOTSUPP, "the event must be cycles or cpu-clock");
	if (settings->period < min_period || settings->period > STACKPULSE_MAX_PERIOD)
		return sp_refuse(info, -ERANGE, "the period must be 50 us or 10000 cycles to 2^40");
	return 0;
}

static int configure(struct sp_capture *capture, struct genl_info *info)
{
	u32 ring_size = sp_optional_u32(info, STACKPULSE_A_RING_SIZE, 0);
	u32 processes =
		sp_optional_u32(info, STACKPULSE_A_MAX_PROCESSES, STACKPULSE_DEFAULT_PROCESSES);
	struct sp_settings settings = {
		.ring_size = ring_size,
		.watermark = sp_optional_u32(info, STACKPULSE_A_WATERMARK, ring_size / 4),
		.stack_size = sp_optional_u32(info, STACKPULSE_A_STACK_SIZE,
					      STACKPULSE_DEFAULT_STACK_SIZE),
		.max_processes = processes,
	};
	const char *reason;
	int err = parse_event(info, &settings);

	if (err)
		return err;
	if (!is_power_of_2(ring_size) || ring_size < PAGE_SIZE ||
	    ring_size > STACKPULSE_MAX_RING_SIZE)
		return sp_refuse(info, -ERANGE,
				 "the ring size must be a power of two from a page to 256 MiB");
	if (!settings.watermark || settings.watermark > ring_size)
		return sp_refuse(info, -ERANGE, "the watermark must be from 1 to the ring size");
	if (settings.stack_size > STACKPULSE_MAX_STACK_SIZE)
		return sp_refuse(info, -ERANGE, "the stack size must be at most 1 MiB");
	if (!settings.max_processes || settings.max_processes > STACKPULSE_MAX_PROCESSES)
		return sp_refuse(info, -ERANGE, "the process table must hold from 1 to 262144");

	err = sp_capture_configure(capture, &settings, &reason);
	return err ? sp_refuse(info, err, reason) : 0;
}

/* No process has pid 0, so a request that names none finds none. */
static u32 requested_pid(const struct genl_info *info)
{
	return sp_optional_u32(info, STACKPULSE_A_PID, 0);
}

static int attach(struct sp_capture *capture, struct genl_info *info)
{
	int err = sp_targets_attach(&capture->targets, requested_pid(info),
				    sp_optional_u32(info, STACKPULSE_A_ATTACH_FLAGS, 0));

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

static int detach(struct sp_capture *capture, struct genl_info *info)
{
	return sp_explain_process_error(info,
					sp_targets_detach(&capture->targets, requested_pid(info)));
}

static int describe_process(struct sp_capture *capture, struct genl_info *info,
			    struct sk_buff *reply)
{
	struct sp_identity identity;
	int err = sp_targets_identify(&capture->targets, requested_pid(info), &identity);

	return err ? sp_explain_process_error(info, err) : sp_netlink_put_process(reply, &identity);
}

static int describe_processes(struct sp_capture *capture, struct genl_info *info,
			      struct sk_buff *reply)
{
	u32 cursor = sp_optional_u32(info, STACKPULSE_A_CURSOR, 0);
	struct sp_identity identity;
	int count, err;

	for (count = 0; count < PROCESSES_PER_REPLY; count++) {
		if (!sp_targets_next(&capture->targets, &cursor, &identity))
			return 0;
		err = sp_netlink_put_process(reply, &identity);
		if (err)
			return err;
	}
	return nla_put_u32(reply, STACKPULSE_A_CURSOR, cursor);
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

static int dispatch(struct sp_capture *capture, struct genl_info *info)
{
	u8 command = info->genlhdr->cmd;

	if (command == STACKPULSE_CMD_CONFIGURE)
		return configure(capture, info);
	if (command == STACKPULSE_CMD_GET_CAPTURE)
		return answer(capture, info, describe_capture);
	if (sp_capture_state(capture) == STACKPULSE_STATE_NEW)
		return sp_refuse(info, -EBADFD, "configure the capture first");

	switch (command) {
	case STACKPULSE_CMD_ATTACH:
		return attach(capture, info);
	case STACKPULSE_CMD_DETACH:
		return detach(capture, info);
	case STACKPULSE_CMD_GET_PROCESS:
		return answer(capture, info, describe_process);
	case STACKPULSE_CMD_LIST_PROCESSES:
		return answer(capture, info, describe_processes);
	case STACKPULSE_CMD_SET_LABELS:
		return sp_netlink_set_labels(capture, info);
	case STACKPULSE_CMD_SET_EXECUTABLE_LABELS:
		return sp_netlink_set_executable_labels(capture, info);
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

struct dump {
	struct sk_buff *message;
	struct netlink_callback *callback;
};

static int dump_capture(struct sp_capture *capture, void *data)
{
	const struct dump *dump = data;
	long *last_id = &dump->callback->args[0];
	void *header;

	if (capture->id <= *last_id)
		return 0;
	header = genlmsg_put(dump->message, NETLINK_CB(dump->callback->skb).portid,
			     dump->callback->nlh->nlmsg_seq, &family, NLM_F_MULTI,
			     STACKPULSE_CMD_GET_CAPTURE);
	if (!header || sp_netlink_put_capture(dump->message, capture)) {
		genlmsg_cancel(dump->message, header);
		return -EMSGSIZE;
	}
	genlmsg_end(dump->message, header);
	*last_id = capture->id;
	return 0;
}

static int dump_captures(struct sk_buff *message, struct netlink_callback *callback)
{
	struct dump dump = { message, callback };
	int err = sp_capture_for_each(dump_capture, &dump);

	return message->len ?: err;
}

#define REQUEST(command, attributes)                                                            \
	.cmd = STACKPULSE_CMD_##command, .doit = handle_request, .policy = attributes##_policy, \
	.maxattr = ARRAY_SIZE(attributes##_policy) - 1

/* No GENL_ADMIN_PERM: it asks for CAP_NET_ADMIN, which is not the capability that matters. */
static const struct genl_ops operations[] = {
	{ REQUEST(CONFIGURE, configure) },
	{ REQUEST(ATTACH, attach) },
	{ REQUEST(DETACH, pid) },
	{ REQUEST(GET_PROCESS, pid) },
	{ REQUEST(LIST_PROCESSES, list) },
	{ REQUEST(SET_LABELS, sp_labels) },
	{ REQUEST(SET_EXECUTABLE_LABELS, sp_executable_labels) },
	{ REQUEST(START, capture) },
	{ REQUEST(STOP, capture) },
	{ REQUEST(GET_CAPTURE, capture), .start = start_dump, .dumpit = dump_captures },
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
