/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The release of Go that a program was built with, and its runtime's layout. */
#pragma once

#include <stackpulse/abi.h>

#include "elf_file.h"

#define SP_GO_UNKNOWN_VERSION "its Go version is not a release from 1.18 to 1.27; build it with one"

/* Offsets: curg's in an m, poll_reader's in a pollDesc, and the others' in a g. */
struct sp_go_layout {
	unsigned int first, last;
	enum stackpulse_label_format format;
	uint16_t curg, labels, sched_bp;
	uint16_t status, turn; /* atomicstatus and trackingSeq */
	uint16_t poll_reader;  /* rg, which wg follows */
};

/* False unless it is a Go program. *@minor is that of Go 1, or 0 if it is not known. */
bool sp_go_version(struct sp_elf *elf, unsigned int *minor);

/* NULL for a release that is not known. */
const struct sp_go_layout *sp_go_layout(unsigned int minor);
