/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef STACKPULSE_TRACEPOINTS_H
#define STACKPULSE_TRACEPOINTS_H

struct tracepoint;

/* A list of these ends with one that has no name. */
struct sp_hook {
	const char *name;
	void *function;
	struct tracepoint *tracepoint;
};

int sp_hooks_find(struct sp_hook *hooks);

/* All or none. Each function gets @data as its first argument. */
int sp_hooks_register(const struct sp_hook *hooks, void *data);
/* On return, none is running. */
void sp_hooks_unregister(const struct sp_hook *hooks, void *data);

#endif
