/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef STACKPULSE_CONSUMER_H
#define STACKPULSE_CONSUMER_H

/* The kernel's uprobes, behind one interface for all of their versions. */

#include <linux/uprobes.h>

struct sp_probe;

struct sp_consumer {
	struct uprobe_consumer kernel;
	struct sp_probe *probe;
	struct uprobe *handle;
};

/* Puts the breakpoint into each address space that sp_probe_belongs_in(). */
int sp_consumer_register(struct sp_consumer *consumer, struct sp_probe *probe);
/* Takes it out of each one that no other consumer wants it in. */
void sp_consumer_unregister(struct sp_consumer *consumer);
/* Only after this may an unregistered consumer be freed or used again. */
void sp_consumers_wait(void);

#endif
