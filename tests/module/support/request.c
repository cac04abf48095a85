// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "request.h"

#include <netlink/genl/ctrl.h>

__thread struct reply reply;

static __thread struct nl_sock *connection;
static __thread int family;

static void connect_once(void)
{
	const int on = 1;
	int descriptor;

	if (connection)
		return;
	connection = nl_socket_alloc();
	assert_int_equal(genl_connect(connection), 0);
	family = genl_ctrl_resolve(connection, STACKPULSE_GENL_NAME);
	assert_true(family > 0);
	descriptor = nl_socket_get_fd(connection);
	assert_int_equal(setsockopt(descriptor, SOL_NETLINK, NETLINK_EXT_ACK, &on, sizeof(on)), 0);
	assert_int_equal(setsockopt(descriptor, SOL_NETLINK, NETLINK_CAP_ACK, &on, sizeof(on)), 0);
}

void disconnect(void)
{
	nl_socket_free(connection);
	connection = NULL;
}

struct nl_msg *request_without_capture(uint8_t command, int flags)
{
	struct nl_msg *request = nlmsg_alloc_size(16 * KIB);

	connect_once();
	genlmsg_put(request, NL_AUTO_PORT, NL_AUTO_SEQ, family, 0,
		    NLM_F_REQUEST | NLM_F_ACK | flags, command, STACKPULSE_GENL_VERSION);
	return request;
}

struct nl_msg *request_for(int capture, uint8_t command)
{
	struct nl_msg *request = request_without_capture(command, 0);

	nla_put_s32(request, STACKPULSE_A_CAPTURE, capture);
	return request;
}

struct nlattr *begin_nest(struct nl_msg *request, int type)
{
	return nla_nest_start(request, type | NLA_F_NESTED);
}

static struct nlattr *inside(struct nlattr *nest, int type)
{
	struct nlattr *found = nla_find(nla_data(nest), nla_len(nest), type);

	assert_non_null(found);
	return found;
}

static void parse_process(struct nlattr *nest)
{
	assert_true(reply.process_count < ARRAY_SIZE(reply.processes));
	reply.processes[reply.process_count++] = (struct identity){
		.pid = nla_get_u32(inside(nest, STACKPULSE_PROCESS_A_PID)),
		.generation = nla_get_u32(inside(nest, STACKPULSE_PROCESS_A_GENERATION)),
		.cookie = nla_get_u64(inside(nest, STACKPULSE_PROCESS_A_COOKIE)),
	};
}

static void parse_target(struct nlattr *nest)
{
	struct target target = { 0 };

	for (int type = STACKPULSE_TARGET_A_KIND; type < __STACKPULSE_TARGET_A_END; type++)
		if (type == STACKPULSE_TARGET_A_NAME)
			target.name_length = strlen(nla_get_string(inside(nest, type)));
		else
			target.value[type] = nla_get_u32(inside(nest, type));
	if (reply.target_count < ARRAY_SIZE(reply.targets))
		reply.targets[reply.target_count++] = target;
}

static void parse_counters(struct nlattr *nest, uint64_t *counter)
{
	for (int type = STACKPULSE_COUNTER_A_TAKEN; type < __STACKPULSE_COUNTER_A_END; type++)
		counter[type] = nla_get_u64(inside(nest, type));
}

static void parse_answer(struct nlmsghdr *header)
{
	struct genlmsghdr *generic = nlmsg_data(header);
	struct description description = { 0 };
	struct nlattr *attribute;
	int left;

	nla_for_each_attr(attribute, genlmsg_attrdata(generic, 0), genlmsg_attrlen(generic, 0),
			  left) {
		int type = nla_type(attribute);

		assert_in_range(type, STACKPULSE_A_EVENT, __STACKPULSE_A_END - 1);
		if (type == STACKPULSE_A_PROCESS) {
			parse_process(attribute);
		} else if (type == STACKPULSE_A_TARGET) {
			parse_target(attribute);
		} else if (type == STACKPULSE_A_PROBE_COUNTS) {
			nla_memcpy(&reply.probe_counts, attribute, sizeof(reply.probe_counts));
		} else if (type == STACKPULSE_A_GATE_STATE) {
			nla_memcpy(&reply.gate, attribute, sizeof(reply.gate));
		} else if (type == STACKPULSE_A_MATCHES) {
			reply.matches = nla_get_u32(attribute);
		} else if (type == STACKPULSE_A_COUNTERS) {
			parse_counters(attribute, description.counter);
		} else if (type == STACKPULSE_A_EVENT) {
			struct nlattr *types = nla_find(nla_data(attribute), nla_len(attribute),
							STACKPULSE_EVENT_A_OTHER_TYPES);

			description.other_type_count =
				types ? nla_len(types) / sizeof(uint32_t) : 0;
			description.period =
				nla_get_u64(inside(attribute, STACKPULSE_EVENT_A_PERIOD));
		} else if (type == STACKPULSE_A_CURSOR) {
			reply.has_cursor = true;
			reply.cursor = nla_get_u32(attribute);
		} else {
			description.value[type] = nla_get_u32(attribute);
		}
	}
	if (generic->cmd == STACKPULSE_CMD_GET_CAPTURE) {
		assert_true(reply.capture_count < ARRAY_SIZE(reply.captures));
		reply.captures[reply.capture_count++] = description;
	}
}

/* An acknowledgement and the end of a dump both start with the error. */
static int parse_end(struct nlmsghdr *header)
{
	int size = header->nlmsg_type == NLMSG_ERROR ? sizeof(struct nlmsgerr) : sizeof(int);
	struct nlattr *message = nlmsg_find_attr(header, size, NLMSGERR_ATTR_MSG);

	if (message)
		nla_strlcpy(reply.message, message, sizeof(reply.message));
	return -*(int *)nlmsg_data(header);
}

/* Sent and received by hand, since libnl's error numbers lose the kernel's. */
int post(struct nl_msg *request)
{
	const struct nlmsghdr *header = nlmsg_hdr(request);

	reply.message[0] = '\0';
	reply.capture_count = reply.process_count = reply.target_count = 0;
	reply.has_cursor = false;
	return send(nl_socket_get_fd(connection), header, header->nlmsg_len, 0) < 0 ? errno : 0;
}

int await_reply(void)
{
	uint64_t buffer[4 * KIB];

	for (;;) {
		int size = recv(nl_socket_get_fd(connection), buffer, sizeof(buffer), 0);
		struct nlmsghdr *header = (void *)buffer;

		if (size < 0)
			return errno;
		for (; nlmsg_ok(header, size); header = nlmsg_next(header, &size)) {
			if (header->nlmsg_type != family)
				return parse_end(header);
			parse_answer(header);
		}
	}
}

int submit(struct nl_msg *request)
{
	int error = post(request);

	nlmsg_free(request);
	return error ?: await_reply();
}
