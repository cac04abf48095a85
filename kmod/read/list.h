/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef STACKPULSE_LIST_H
#define STACKPULSE_LIST_H

#include <stackpulse/abi.h>

struct sp_thread;

/*
 * Copies at most @count nodes, from the one at @address on, and sets @count to how many it did.
 * The thread's memory is open. Safe in NMI.
 */
enum stackpulse_read_end sp_list_copy(const struct stackpulse_list *list,
				      const struct sp_thread *thread, u64 address, void *to,
				      size_t *count);

static inline size_t sp_list_node_size(const struct stackpulse_list *list)
{
	return list->has_objects ? sizeof(struct stackpulse_node)
				 : offsetof(struct stackpulse_node, object);
}

#endif
