/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * The recorder's one memory budget. All that targets can make it hold counts against one of these
 * shares. docs/reference/budget.md has the same table.
 */
#pragma once

#include <stddef.h>

#define SP_MIB ((size_t)1 << 20)

/* MemoryMax of stackpulse.service. */
#define SP_MEMORY_BUDGET (1024 * SP_MIB)

#define SP_MEMORY_KERNEL (144 * SP_MIB)	  /* the module's rules and tables, and 64 CPUs' rings */
#define SP_MEMORY_FIXED (60 * SP_MIB)	  /* code, buffers, and what one step needs in passing */
#define SP_MEMORY_PROCESSES (64 * SP_MIB) /* their mappings, command lines and contexts */
#define SP_MEMORY_FILES (24 * SP_MIB)	  /* what is known of the open files */
#define SP_MEMORY_CGROUPS (4 * SP_MIB)
#define SP_MEMORY_COPIES (128 * SP_MIB)	  /* of programs; past that, files are held */
#define SP_MEMORY_UNWIND (80 * SP_MIB)	  /* cached tables and rules */
#define SP_MEMORY_GENERATED (64 * SP_MIB) /* the indexes and names of generated code */
#define SP_MEMORY_SPANS (40 * SP_MIB)	  /* threads, locations and names from ITT */
#define SP_MEMORY_SPOOL (48 * SP_MIB)	  /* call paths, frames, labels and threads */
#define SP_MEMORY_NAMES (80 * SP_MIB)	  /* those that are remembered from spool to spool */
#define SP_MEMORY_STASH (24 * SP_MIB)	  /* the kernel's symbols, and unpacked debug sections */
#define SP_MEMORY_NAMING (264 * SP_MIB)	  /* the child that reads one file's names */

/* With --heap or --off-cpu, those of these that are used come out of the last. */
#define SP_MEMORY_TASKS (32 * SP_MIB)  /* goroutines, and the label sets of tasks */
#define SP_MEMORY_HEAP (48 * SP_MIB)   /* the sampled blocks that are live */
#define SP_MEMORY_MIRROR (16 * SP_MIB) /* what it takes to carry either into the next spool */

_Static_assert(SP_MEMORY_KERNEL + SP_MEMORY_FIXED + SP_MEMORY_PROCESSES + SP_MEMORY_FILES +
			       SP_MEMORY_CGROUPS + SP_MEMORY_COPIES + SP_MEMORY_UNWIND +
			       SP_MEMORY_GENERATED + SP_MEMORY_SPANS + SP_MEMORY_SPOOL +
			       SP_MEMORY_NAMES + SP_MEMORY_STASH + SP_MEMORY_NAMING ==
		       SP_MEMORY_BUDGET,
	       "the shares must add up to the budget");
