/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Where this architecture keeps thread-local variables. */
#pragma once

#include <gelf.h>
#include <stdint.h>

#ifdef __x86_64__
#define SP_ELF_MACHINE EM_X86_64
#define SP_TLSDESC_RELOCATION R_X86_64_TLSDESC
#else
#define SP_ELF_MACHINE EM_AARCH64
#define SP_TLSDESC_RELOCATION R_AARCH64_TLSDESC
#endif

/* The offset of the executable's TLS block from the thread pointer. */
int64_t sp_tls_executable_offset(const GElf_Phdr *tls);

enum sp_descriptor_state {
	SP_DESCRIPTOR_UNRESOLVED, /* or not readable */
	SP_DESCRIPTOR_STATIC,
	SP_DESCRIPTOR_DYNAMIC,
};

/* Reads the TLS descriptor at @address in thread @tid. Sets @offset if it is static. */
enum sp_descriptor_state sp_tls_read_descriptor(uint32_t tid, uint64_t address, int64_t *offset);
