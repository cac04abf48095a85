// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The scheduler's tracepoints are not exported, but can be found by name. */
#include <linux/printk.h>
#include <linux/string.h>
#include <linux/tracepoint.h>

#include "tracepoints.h"

static void match_tracepoint(struct tracepoint *tracepoint, void *hooks)
{
	struct sp_hook *hook;

	for (hook = hooks; hook->name; hook++)
		if (!strcmp(tracepoint->name, hook->name))
			hook->tracepoint = tracepoint;
}

int sp_hooks_find(struct sp_hook *hooks)
{
	for_each_kernel_tracepoint(match_tracepoint, hooks);
	for (; hooks->name; hooks++) {
		if (!hooks->tracepoint) {
			pr_err("stackpulse: this kernel has no %s tracepoint\n", hooks->name);
			return -ENODEV;
		}
	}
	return 0;
}

static void unregister_before(const struct sp_hook *hooks, const struct sp_hook *end, void *data)
{
	while (end-- > hooks)
		tracepoint_probe_unregister(end->tracepoint, end->function, data);
	tracepoint_synchronize_unregister();
}

int sp_hooks_register(const struct sp_hook *hooks, void *data)
{
	const struct sp_hook *hook;
	int err;

	for (hook = hooks; hook->name; hook++) {
		err = tracepoint_probe_register(hook->tracepoint, hook->function, data);
		if (err) {
			unregister_before(hooks, hook, data);
			return err;
		}
	}
	return 0;
}

void sp_hooks_unregister(const struct sp_hook *hooks, void *data)
{
	const struct sp_hook *end = hooks;

	while (end->name)
		end++;
	unregister_before(hooks, end, data);
}
