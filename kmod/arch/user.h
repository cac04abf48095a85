/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef STACKPULSE_ARCH_USER_H
#define STACKPULSE_ARCH_USER_H

/*
 * Many small reads of current's memory, for which sp_arch_read_user() costs too much. They go
 * between sp_user_begin() and sp_user_end(), take any address and alignment, fault nothing in, and
 * are safe in NMI once sp_arch_user_state_settled() holds.
 */

#include <linux/mm.h>
#include <linux/sched.h>
#include <linux/uaccess.h>

/* Past this, the CPU's own copy beats a loop. */
#define SP_USER_SHORT_READ 64

/* False, and not to be ended, if another address space is loaded in place of current's. */
static inline bool sp_user_begin(void)
{
#ifdef CONFIG_X86_64
	/* What nmi_uaccess_okay(), which is not exported, vouches for. */
	if (__va(read_cr3_pa()) != current->mm->pgd)
		return false;
#endif
	pagefault_disable();
	return true;
}

static inline void sp_user_end(void)
{
	pagefault_enable();
}

/* False unless @size bytes from there, at most a few MiB, are in user space. */
static __always_inline bool sp_user_range(u64 *address, size_t size)
{
	u64 plain = *address;

#ifdef CONFIG_ARM64
	plain = untagged_addr(plain);
	/* Only with this flag does access_ok() take a tag, or may MTE demand it. */
	if (!test_thread_flag(TIF_TAGGED_ADDR))
		*address = plain;
#endif
	/* Some kernels' access_ok() lets non-canonical addresses through to the CPU. */
	return plain <= TASK_SIZE_MAX - size;
}

/* Like user_access_begin(), for a range that sp_user_range() has passed. */
static __always_inline bool sp_user_open(const void __user *start, size_t size)
{
#ifdef CONFIG_X86_64
	__uaccess_begin_nospec();
	return true;
#else
	return user_access_begin(start, size);
#endif
}

/* Reads a structure of a few words; @size is a constant multiple of 8. */
static __always_inline bool sp_user_read_words(void *to, u64 from, size_t size)
{
	u64 *words = to;
	size_t i;

	if (!sp_user_range(&from, size) || !sp_user_open((const void __user *)from, size))
		return false;
#pragma GCC unroll 4
	for (i = 0; i < size / sizeof(u64); i++)
		unsafe_get_user(words[i], (const u64 __user *)from + i, fault);
	user_access_end();
	return true;
fault:
	user_access_end();
	return false;
}

static __always_inline bool sp_user_read_word(u64 *to, u64 from)
{
	return sp_user_read_words(to, from, sizeof(*to));
}

/* Reads exactly @size bytes. The last piece may overlap the one before, to need no byte loop. */
static __always_inline bool sp_user_read(void *to, u64 from, size_t size)
{
	const void __user *source;
	size_t i;

	if (!size)
		return true;
	if (!sp_user_range(&from, size))
		return false;
	source = (const void __user *)from;
	if (!sp_user_open(source, size))
		return false;
	if (size > SP_USER_SHORT_READ) {
		/* Beginning was still needed, as the barrier against a mispredicted range check. */
		user_access_end();
		return !raw_copy_from_user(to, source, size);
	}
	if (size >= 8) {
		for (i = 0; i < size - 8; i += 8)
			unsafe_get_user(*(u64 *)(to + i), (const u64 __user *)(source + i), fault);
		i = size - 8;
		unsafe_get_user(*(u64 *)(to + i), (const u64 __user *)(source + i), fault);
	} else if (size >= 4) {
		i = size - 4;
		unsafe_get_user(*(u32 *)to, (const u32 __user *)source, fault);
		unsafe_get_user(*(u32 *)(to + i), (const u32 __user *)(source + i), fault);
	} else {
		for (i = 0; i < size; i++)
			unsafe_get_user(*(u8 *)(to + i), (const u8 __user *)(source + i), fault);
	}
	user_access_end();
	return true;
fault:
	user_access_end();
	return false;
}

#endif
