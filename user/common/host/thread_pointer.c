// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "thread_pointer.h"

#include "tls.h"

/* Where the pointer to the DTV, the thread's vector of TLS blocks, is from the thread pointer. */
#ifdef __x86_64__
#define GLIBC_DTV 8
#define MUSL_DTV 8
#else
#define GLIBC_DTV 0
#define MUSL_DTV (-8)
#endif

#define GLIBC_DTV_ENTRY 16ULL
/* Of a C library's record of a thread, and of the gap before the first TLS block. */
#define MAX_THREAD_SIZE 4096

static const int64_t dtv_offsets[] = { MUSL_DTV, GLIBC_DTV };

static bool read_word(uint32_t tid, uint64_t *word, uint64_t address)
{
	return sp_read_target(tid, word, address, sizeof(*word));
}

/* @base is the thread pointer, and becomes the block's address or 0. */
static bool find_block(uint32_t tid, const struct stackpulse_root *root, uint64_t *base)
{
	bool is_glibc = root->access == STACKPULSE_ACCESS_GLIBC_DTV;
	uint64_t entry = is_glibc ? GLIBC_DTV_ENTRY : sizeof(uint64_t), dtv, first, length;

	if (!read_word(tid, &dtv, *base + dtv_offsets[is_glibc]) || !read_word(tid, &first, dtv) ||
	    !read_word(tid, &length, is_glibc ? dtv - entry : dtv))
		return false;
	*base = 0;
	if (root->module > length || (is_glibc && first < root->generation))
		return true;
	if (!read_word(tid, base, dtv + root->module * entry))
		return false;
	if (*base == UINT64_MAX)
		*base = 0;
	return true;
}

bool sp_thread_find_root(uint32_t tid, uint64_t pointer, const struct stackpulse_root *root,
			 uint64_t *place)
{
	if (pointer && root->access != STACKPULSE_ACCESS_STATIC_TLS &&
	    !find_block(tid, root, &pointer))
		return false;
	*place = pointer ? pointer + root->offset : 0;
	return true;
}

/*
 * On arm64 the pointer lies after the thread's record, whose size no C library promises. It is
 * known by the DTV beside it, whose first block comes right after.
 */
uint64_t sp_thread_pointer_of(uint32_t tid, uint64_t handle)
{
	uint64_t first, block;
	bool is_musl;

	if (SP_TLS_DIRECTION < 0)
		return handle;
	if (!read_word(tid, &first, handle))
		return 0;
	is_musl = first == handle;
	for (uint64_t at = handle; at < handle + MAX_THREAD_SIZE; at += sizeof(uint64_t)) {
		uint64_t pointer = at - dtv_offsets[!is_musl], dtv;

		if (!read_word(tid, &dtv, at))
			break;
		if (dtv &&
		    read_word(tid, &block, dtv + (is_musl ? sizeof(block) : GLIBC_DTV_ENTRY)) &&
		    block - pointer - 1 < MAX_THREAD_SIZE)
			return pointer;
	}
	return 0;
}
