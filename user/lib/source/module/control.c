// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "control.h"

#include <errno.h>
#include <netlink/genl/ctrl.h>
#include <netlink/genl/genl.h>
#include <sys/param.h>

#include "common/error.h"
#include "common/host/fd.h"
#include "lib/capture.h"
#include "request.h"

int sp_control_open(struct sp_control *control, struct stackpulse_error *error)
{
	const int on = 1;
	int err;

	control->socket = nl_socket_alloc();
	control->message = nlmsg_alloc_size(SP_REQUEST_SIZE);
	if (!control->socket || !control->message)
		return sp_out_of_memory(error);
	err = genl_connect(control->socket);
	if (err)
		return sp_fail(error, EIO,
			       "cannot open a netlink socket: %s; allow AF_NETLINK here",
			       nl_geterror(err));
	/* Refusals then carry their reason right after the error, with no copy of the request. */
	setsockopt(nl_socket_get_fd(control->socket), SOL_NETLINK, NETLINK_EXT_ACK, &on,
		   sizeof(on));
	setsockopt(nl_socket_get_fd(control->socket), SOL_NETLINK, NETLINK_CAP_ACK, &on,
		   sizeof(on));

	control->family = genl_ctrl_resolve(control->socket, STACKPULSE_GENL_NAME);
	if (control->family < 0)
		return sp_fail(
			error, ENODEV,
			"the stackpulse module is not loaded; run `sudo modprobe stackpulse`");
	return 0;
}

void sp_control_close(struct sp_control *control)
{
	nlmsg_free(control->message);
	nl_socket_free(control->socket);
}

static void put_event(struct nl_msg *message, const struct sp_event *event)
{
	struct nlattr *nest = sp_nest_start(message, STACKPULSE_A_EVENT);
	uint32_t types[STACKPULSE_MAX_EVENT_TYPES];
	size_t count = event->type == PERF_TYPE_RAW ? sp_event_core_types(types) : 0;

	nla_put_u32(message, STACKPULSE_EVENT_A_TYPE, event->type);
	nla_put_u64(message, STACKPULSE_EVENT_A_CONFIG, event->config);
	nla_put_u64(message, STACKPULSE_EVENT_A_PERIOD, event->period);
	nla_put_u32(message, STACKPULSE_EVENT_A_FLAGS, event->flags);
	if (count)
		nla_put(message, STACKPULSE_EVENT_A_OTHER_TYPES, count * sizeof(*types), types);
	nla_nest_end(message, nest);
}

/* After an upgrade, the earlier release's module stays loaded until someone removes it. */
static bool is_outdated(struct stackpulse *capture)
{
	const struct sp_control *control = capture->source.state;

	return !sp_control_read_counters(capture, NULL) &&
	       control->version < STACKPULSE_GENL_VERSION;
}

int sp_control_configure(struct stackpulse *capture, struct stackpulse_error *error)
{
	const struct stackpulse_options *options = &capture->options;
	const struct sp_cpu_choice *cpus = &capture->cpu_choice;
	struct sp_control *control = capture->source.state;
	struct nl_msg *message = sp_request_begin(control, STACKPULSE_CMD_CONFIGURE);
	uint32_t flags = sp_probes_are_wanted(&capture->probes) ? STACKPULSE_CAPTURE_PROBES : 0;
	int err;

	if (!capture->probes.without_samples)
		put_event(message, &capture->event);
	nla_put_u32(message, STACKPULSE_A_RING_SIZE, options->ring_size);
	nla_put_u32(message, STACKPULSE_A_STACK_SIZE, options->stack_size);
	nla_put_u32(message, STACKPULSE_A_MAX_PROCESSES, options->max_processes);
	nla_put_u32(message, STACKPULSE_A_UNWIND, options->unwind);
	if (cpus->left_out_count)
		nla_put(message, STACKPULSE_A_CPUS, sizeof(cpus->sampled), &cpus->sampled);
	if (options->rule_memory)
		nla_put_u32(message, STACKPULSE_A_RULE_MEMORY,
			    MIN(options->rule_memory, UINT32_MAX));
	if (options->wait_rate)
		nla_put_u32(message, STACKPULSE_A_WAIT_RATE, MIN(options->wait_rate, UINT32_MAX));
	if (!(options->flags & STACKPULSE_OPTION_CONTROL_ONLY))
		flags |= STACKPULSE_CAPTURE_CMDLINE | STACKPULSE_CAPTURE_LABEL_PIECES |
			 STACKPULSE_CAPTURE_WAY_BACK | STACKPULSE_CAPTURE_WAKER_STACKS;
	if (flags)
		nla_put_u32(message, STACKPULSE_A_CAPTURE_FLAGS, flags);
	err = sp_request_send(control, "set up the capture", NULL, NULL, error);
	if (err == -EINVAL && is_outdated(capture))
		return sp_fail(error, EPROTONOSUPPORT, "%s; %s",
			       "the loaded module is older than this program",
			       "upgrade it, and run `sudo rmmod stackpulse` once no capture runs");
	return err;
}

static int attach_id(struct sp_control *control, const struct sp_target *target,
		     struct stackpulse_error *error)
{
	bool is_thread = target->kind == STACKPULSE_TARGET_THREAD;
	struct nl_msg *message = sp_request_begin(control, is_thread ? STACKPULSE_CMD_ATTACH_THREAD
								     : STACKPULSE_CMD_ATTACH);
	char purpose[32];

	snprintf(purpose, sizeof(purpose), "attach to %s %u", is_thread ? "thread" : "pid",
		 target->id);
	nla_put_u32(message, STACKPULSE_A_PID, target->id);
	nla_put_u32(message, STACKPULSE_A_ATTACH_FLAGS, target->flags);
	return sp_request_send(control, purpose, NULL, NULL, error);
}

static void parse_matches(struct nlattr *attribute, void *matches)
{
	if (nla_type(attribute) == STACKPULSE_A_MATCHES)
		*(int *)matches = nla_get_u32(attribute);
}

/* @root is the folder that a cgroup's name is relative to, or -1. */
static int attach_name(struct sp_control *control, const struct sp_target *target, int root,
		       struct stackpulse_error *error)
{
	int matches = 0;
	struct nl_msg *message = sp_request_begin(control, STACKPULSE_CMD_ATTACH_NAME);

	nla_put_u32(message, STACKPULSE_A_TARGET_KIND, target->kind);
	nla_put_string(message, STACKPULSE_A_NAME, target->name);
	nla_put_u32(message, STACKPULSE_A_ATTACH_FLAGS, target->flags);
	if (root >= 0)
		nla_put_s32(message, STACKPULSE_A_FILE, root);
	return sp_request_send(control, "attach by name", parse_matches, &matches, error)
		       ?: matches;
}

int sp_control_attach(struct stackpulse *capture, const struct sp_target *target,
		      struct stackpulse_error *error)
{
	struct sp_control *control = capture->source.state;
	SP_AUTO_CLOSE int root = -1;

	if (!target->name)
		return attach_id(control, target, error);
	if (strlen(target->name) > STACKPULSE_MAX_NAME)
		return sp_fail(error, ENAMETOOLONG, "a target's name may have at most %d bytes",
			       STACKPULSE_MAX_NAME);
	if (target->kind != STACKPULSE_TARGET_CGROUP && target->kind != STACKPULSE_TARGET_UNIT)
		return attach_name(control, target, -1, error);
	root = sp_cgroup_refuse_version_1(target->kind, target->name, error)
		       ?: sp_cgroup_open_root(error);
	return root < 0 ? root : attach_name(control, target, root, error);
}

int sp_control_detach(void *control, uint32_t pid, struct stackpulse_error *error)
{
	nla_put_u32(sp_request_begin(control, STACKPULSE_CMD_DETACH), STACKPULSE_A_PID, pid);
	return sp_request_send(control, "detach", NULL, NULL, error);
}

int sp_control_set_running(struct stackpulse *capture, bool running, struct stackpulse_error *error)
{
	struct sp_control *control = capture->source.state;

	sp_request_begin(control, running ? STACKPULSE_CMD_START : STACKPULSE_CMD_STOP);
	return sp_request_send(control, running ? "start sampling" : "stop sampling", NULL, NULL,
			       error);
}

int sp_control_cut_waits(void *control, uint64_t time, struct stackpulse_error *error)
{
	int err;

	nla_put_u64(sp_request_begin(control, STACKPULSE_CMD_CUT_WAITS), STACKPULSE_A_TIME, time);
	err = sp_request_send(control, "record the waits in progress", NULL, NULL, error);
	return err == -EAGAIN ? 1 : err;
}

void sp_control_parse_counters(struct nlattr *nest, void *data)
{
	struct stackpulse_counters *counters = data;

	if (nla_type(nest) != STACKPULSE_A_COUNTERS)
		return;
	counters->taken = sp_nested_u64(nest, STACKPULSE_COUNTER_A_TAKEN);
	counters->recorded = sp_nested_u64(nest, STACKPULSE_COUNTER_A_RECORDED);
	counters->lost = sp_nested_u64(nest, STACKPULSE_COUNTER_A_LOST);
	counters->lost_ring_full = sp_nested_u64(nest, STACKPULSE_COUNTER_A_LOST_RING_FULL);
	counters->lost_nested = sp_nested_u64(nest, STACKPULSE_COUNTER_A_LOST_NESTED);
	counters->throttled = sp_nested_u64(nest, STACKPULSE_COUNTER_A_THROTTLED);
	counters->untracked = sp_nested_u64(nest, STACKPULSE_COUNTER_A_UNTRACKED);
	counters->ring_bytes = sp_nested_u64(nest, STACKPULSE_COUNTER_A_RING_BYTES);
	counters->unsampled_cpus = sp_nested_u64(nest, STACKPULSE_COUNTER_A_UNSAMPLED_CPUS);
	counters->waits_recorded = sp_nested_u64(nest, STACKPULSE_COUNTER_A_WAITS_RECORDED);
	counters->waits_lost = sp_nested_u64(nest, STACKPULSE_COUNTER_A_WAITS_LOST);
	counters->waits_untracked = sp_nested_u64(nest, STACKPULSE_COUNTER_A_WAITS_UNTRACKED);
	counters->cpu_ns = sp_nested_u64(nest, STACKPULSE_COUNTER_A_CPU_TIME);
}

int sp_control_read_counters(struct stackpulse *capture, struct stackpulse_error *error)
{
	sp_request_begin(capture->source.state, STACKPULSE_CMD_GET_CAPTURE);
	return sp_request_send(capture->source.state, "read the counters",
			       sp_control_parse_counters, &capture->counters, error);
}

static void parse_identity(struct nlattr *nest, void *data)
{
	struct sp_identity *identity = data;

	if (nla_type(nest) != STACKPULSE_A_PROCESS)
		return;
	identity->pid = sp_nested_u32(nest, STACKPULSE_PROCESS_A_PID);
	identity->cookie = sp_nested_u64(nest, STACKPULSE_PROCESS_A_COOKIE);
	identity->generation = sp_nested_u32(nest, STACKPULSE_PROCESS_A_GENERATION);
}

int sp_control_identify(void *control, uint32_t pid, struct sp_identity *identity)
{
	nla_put_u32(sp_request_begin(control, STACKPULSE_CMD_GET_PROCESS), STACKPULSE_A_PID, pid);
	return sp_request_send(control, "identify a process", parse_identity, identity, NULL);
}

struct listing {
	void (*visit)(void *data, uint32_t pid);
	void *data;
	uint32_t cursor;
	bool more;
};

static void parse_listing(struct nlattr *attribute, void *data)
{
	struct listing *listing = data;

	if (nla_type(attribute) == STACKPULSE_A_PROCESS) {
		listing->visit(listing->data, sp_nested_u32(attribute, STACKPULSE_PROCESS_A_PID));
	} else if (nla_type(attribute) == STACKPULSE_A_CURSOR) {
		listing->cursor = nla_get_u32(attribute);
		listing->more = true;
	}
}

/* @visit must not send a request of its own. */
int sp_control_each_member(void *control, void (*visit)(void *data, uint32_t pid), void *data,
			   struct stackpulse_error *error)
{
	struct listing listing = { visit, data, 0, true };
	int err = 0;

	while (!err && listing.more) {
		nla_put_u32(sp_request_begin(control, STACKPULSE_CMD_LIST_PROCESSES),
			    STACKPULSE_A_CURSOR, listing.cursor);
		listing.more = false;
		err = sp_request_send(control, "list the targets", parse_listing, &listing, error);
	}
	return err;
}
