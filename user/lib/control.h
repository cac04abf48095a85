/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The module's netlink commands, for one capture. */
#pragma once

#include <stdbool.h>

#include <stackpulse/stackpulse.h>

#include "event.h"

struct sp_control {
	struct nl_sock *socket;
	int family;
	int device;
};

struct sp_identity {
	uint64_t cookie; /* 0 while unknown */
	uint32_t generation;
	uint32_t pid;
};

static inline bool sp_same_identity(const struct sp_identity *a, const struct sp_identity *b)
{
	return a->cookie == b->cookie && a->generation == b->generation;
}

int sp_control_open(struct sp_control *control, int device, struct stackpulse_error *error);
void sp_control_close(struct sp_control *control);

int sp_control_configure(struct sp_control *control, const struct sp_event *event,
			 const struct stackpulse_options *options, struct stackpulse_error *error);
int sp_control_attach(struct sp_control *control, uint32_t pid, uint32_t flags,
		      struct stackpulse_error *error);
int sp_control_detach(struct sp_control *control, uint32_t pid, struct stackpulse_error *error);
int sp_control_set_running(struct sp_control *control, bool running,
			   struct stackpulse_error *error);
int sp_control_counters(struct sp_control *control, struct stackpulse_counters *counters,
			struct stackpulse_error *error);

int sp_control_identify(struct sp_control *control, uint32_t pid, struct sp_identity *identity);
bool sp_control_is_current(struct sp_control *control, const struct sp_identity *identity);
int sp_control_each_member(struct sp_control *control, void (*visit)(void *data, uint32_t pid),
			   void *data, struct stackpulse_error *error);
