// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "tls.h"

#include <stdbool.h>
#include <string.h>
#include <sys/uio.h>

#ifdef __x86_64__
/* mov 8(%rax),%rax; ret */
static const uint8_t static_resolver[] = { 0x48, 0x8b, 0x40, 0x08, 0xc3 };
#else
/* ldr x0, [x0, #8]; ret */
static const uint8_t static_resolver[] = { 0x00, 0x04, 0x40, 0xf9, 0xc0, 0x03, 0x5f, 0xd6 };
#endif

/* endbr64, bti or a nop may come first. */
#define LANDING_PAD 4

int64_t sp_tls_executable_offset(const GElf_Phdr *tls)
{
	uint64_t mask = tls->p_align ? tls->p_align - 1 : 0;

	/* The block is placed so that it is as far from alignment as it is in the file. */
#ifdef __x86_64__
	return -(tls->p_memsz + ((-tls->p_vaddr - tls->p_memsz) & mask));
#else
	const uint64_t control_block = 16;

	return control_block + ((tls->p_vaddr - control_block) & mask);
#endif
}

static bool read_target(uint32_t tid, void *to, uint64_t from, size_t size)
{
	struct iovec local = { to, size }, remote = { (void *)from, size };

	return process_vm_readv(tid, &local, 1, &remote, 1, 0) == (ssize_t)size;
}

/*
 * The argument alone could be an offset, a pointer or, while the loader is still mapping the file,
 * unrelated bytes. The resolver's code tells which. The loader stores the argument first.
 */
enum sp_descriptor_state sp_tls_read_descriptor(uint32_t tid, uint64_t address, int64_t *offset)
{
	uint8_t code[LANDING_PAD + sizeof(static_resolver)];
	uint64_t resolver;

	if (!read_target(tid, &resolver, address, sizeof(resolver)) ||
	    !read_target(tid, code, resolver, sizeof(code)) ||
	    !read_target(tid, offset, address + sizeof(resolver), sizeof(*offset)))
		return SP_DESCRIPTOR_UNRESOLVED;
	return memmem(code, sizeof(code), static_resolver, sizeof(static_resolver))
		       ? SP_DESCRIPTOR_STATIC
		       : SP_DESCRIPTOR_DYNAMIC;
}
