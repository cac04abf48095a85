/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef STACKPULSE_ROOT_H
#define STACKPULSE_ROOT_H

#include <stackpulse/abi.h>

#include "memory.h"
#include "thread.h"

bool sp_root_find_block(struct sp_memory *memory, const struct stackpulse_root *root,
			u64 thread_pointer, u64 *block);
u64 sp_root_register(const struct stackpulse_root *root, const struct sp_thread *thread);

/*
 * How often a way and its value are looked at again. Other threads change a global at any time, and
 * a CPU that stalls at the same place in two readings sees the same torn value in both. The second
 * look repeats the first with everything warm.
 */
static __always_inline unsigned int sp_root_looks(const struct stackpulse_root *root)
{
	return root->access == STACKPULSE_ACCESS_ADDRESS ? 2 : 1;
}

/* Only for a variable of the program itself, whose place takes no read to find. */
static __always_inline bool sp_root_find_fixed(const struct stackpulse_root *root,
					       const struct sp_thread *thread, u64 *found)
{
	*found = root->offset;
	if (root->guard_address)
		return false;
	if (root->access == STACKPULSE_ACCESS_STATIC_TLS && thread->pointer)
		*found += thread->pointer;
	else if (root->access != STACKPULSE_ACCESS_ADDRESS)
		return false;
	return *found;
}

/*
 * Sets @found to the variable's address, or to 0 if the thread has none yet. For a register it is
 * the value. False if the guard fails or the DTV cannot be read.
 */
static __always_inline bool sp_root_find(struct sp_memory *memory,
					 const struct stackpulse_root *root,
					 const struct sp_thread *thread, u64 *found)
{
	u64 guard, base = thread->pointer;

	if (root->guard_address && (!sp_memory_read_word(memory, &guard, root->guard_address) ||
				    guard != root->guard_value))
		return false;
	switch (root->access) {
	case STACKPULSE_ACCESS_ADDRESS:
		*found = root->offset;
		return true;
	case STACKPULSE_ACCESS_REGISTER:
		*found = sp_root_register(root, thread);
		return true;
	case STACKPULSE_ACCESS_STATIC_TLS:
		break;
	default:
		if (base && !sp_root_find_block(memory, root, base, &base))
			return false;
	}
	/* With no thread pointer the loader has not set up TLS, so nothing can be stored in it. */
	*found = base ? base + root->offset : 0;
	return true;
}

#endif
