/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Netlink requests to the module, on a socket for each thread. */
#pragma once

#include <netlink/genl/genl.h>

#include "test.h"

struct identity {
	uint32_t pid;
	uint32_t generation;
	uint64_t cookie;
};

struct description {
	/* Each u32 attribute, by its type. */
	uint32_t value[__STACKPULSE_A_END];
	uint64_t period;
	size_t other_type_count;
	uint64_t counter[__STACKPULSE_COUNTER_A_END];
};

struct target {
	uint32_t value[__STACKPULSE_TARGET_A_END]; /* each u32 attribute, by its type */
	size_t name_length;
};

struct reply {
	char message[160]; /* the extended ack's */
	struct description captures[STACKPULSE_MAX_CAPTURES];
	size_t capture_count;
	struct identity processes[256];
	size_t process_count;
	struct target targets[256]; /* the first of them */
	size_t target_count;
	uint32_t matches;
	struct stackpulse_probe_counts probe_counts;
	struct stackpulse_gate_state gate;
	bool has_cursor;
	uint32_t cursor;
};

/* The answer to this thread's latest request. */
extern __thread struct reply reply;

#define assert_refused(call, expected, words)                                            \
	do {                                                                             \
		assert_int_equal((call), (expected));                                    \
		if (!strstr(reply.message, (words)))                                     \
			fail_msg("no '%s' in the message '%s'", (words), reply.message); \
	} while (0)

/* The next request opens a new socket, and looks the family up again. */
void disconnect(void);

struct nl_msg *request_without_capture(uint8_t command, int flags);
struct nl_msg *request_for(int capture, uint8_t command);
struct nlattr *begin_nest(struct nl_msg *request, int type);

/* These return 0 or an errno. submit() is post() then await_reply(), and frees the request. */
int post(struct nl_msg *request);
int await_reply(void);
int submit(struct nl_msg *request);
