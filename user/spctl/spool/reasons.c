// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Words for the reasons that a spool stores as numbers. */
#include "spool/model.h"

#define DAMAGE_REASON "a damaged part of the file described them; copy it again"
#define LATER_REASON "recorded by a newer spctl; upgrade to see the reason"

const struct spool_reason spool_roots[SPOOL_ROOT_COUNT + 1] = {
	[SPOOL_ROOT_COMPLETE] = { "complete", "the stack reaches a real root" },
	[SPOOL_ROOT_NO_USER_STACK] = { "no user stack", "during exec or exit, or a kernel thread" },
	[SPOOL_ROOT_STACK_SIZE] = { "stack size", "deeper than the copy; raise --stack-size" },
	[SPOOL_ROOT_STACK_UNREADABLE] = { "stack unreadable",
					  "a stack page was swapped out, or the pointer wild; keep the target out of swap" },
	[SPOOL_ROOT_FOREIGN_STACK] = { "foreign stack",
				       "taken while switching stacks, or before the module could walk a coroutine's; record for longer" },
	[SPOOL_ROOT_NO_UNWIND_INFO] = { "no unwind info",
					"no CFI; build with -fasynchronous-unwind-tables" },
	[SPOOL_ROOT_BAD_UNWIND_INFO] = { "bad unwind info",
					 "the outermost frame's CFI led nowhere; correct its .cfi directives" },
	[SPOOL_ROOT_GUESSED] = { "guessed",
				 "code without CFI was crossed by its frame pointer; build all of it with -fasynchronous-unwind-tables" },
	[SPOOL_ROOT_UNMAPPED] = { "unmapped address",
				  "an address lay in no known mapping, or where code was being moved; else the code that it returns from may have wrong CFI" },
	[SPOOL_ROOT_FILE_UNREADABLE] = { "file unreadable",
					 "a mapped file was gone before it could be opened, or is on a user's FUSE mount; keep it on a disk until the program has started" },
	[SPOOL_ROOT_32_BIT] = { "32-bit process",
				"32-bit code is not unwound; build it for 64 bits" },
	[SPOOL_ROOT_SWITCHING] = { "context switch",
				   "the thread was being switched out; there is no remedy" },
	[SPOOL_ROOT_MAPPINGS_LOST] = { "mappings lost",
				       "mapping records were lost; record fewer processes at once" },
	[SPOOL_ROOT_FRAME_POINTERS] = { "frame pointers",
					"--unwind fp can skip callers unnoticed; leave it out" },
	[SPOOL_ROOT_RETURN_PROBE] = { "return probe",
				      "another tool's uretprobe has replaced a return address; record through the module" },
	[SPOOL_ROOT_MANY_PATHS] = { "too many paths",
				    "nearly each sample of the process had new callers; record for less long, or lower -F" },
	[SPOOL_ROOT_DAMAGED] = { "damaged", DAMAGE_REASON },
	[SPOOL_ROOT_OVER_BUDGET] = { "over budget",
				     "the process or its user cost the recorder too much memory or time; record fewer of its processes, or lower -F" },
	[SPOOL_ROOT_NO_CALLERS] = { "no callers",
				    "perf recorded none, or stacks of another architecture; use `perf record --call-graph dwarf`, and import on that architecture" },
	[SPOOL_ROOT_INTERPRETER] = { "interpreter frames",
				     "an interpreter's own frames were not yet located, were being changed, or were over 1,600; record for longer" },
	[SPOOL_ROOT_CODE_CHANGED] = { "code changed",
				      "the runtime may have freed the code, or had ended, before spctl first read it; record for longer" },
	[SPOOL_ROOT_VIRTUAL_THREAD] = { "virtual thread",
					"the JVM had moved the thread's older frames to its heap; there is no remedy" },
	[SPOOL_ROOT_COUNT] = { "unknown", LATER_REASON },
};

const struct spool_reason spool_label_states[SPOOL_LABEL_STATE_COUNT + 1] = {
	[SPOOL_LABELS_READ] = { "read", "all of the thread's labels, if it had any" },
	[SPOOL_LABELS_NOT_REGISTERED] = { "not registered",
					  "taken before the process's labels had been located" },
	[SPOOL_LABELS_UNREADABLE] = { "unreadable",
				      "in exec or exit, a page was absent, a pointer wild, or their library closed" },
	[SPOOL_LABELS_CUT] = { "cut", "more than a sample holds; set fewer or shorter labels" },
	[SPOOL_LABELS_NOT_SUPPORTED] = { "not supported",
					 "--source perf has no labels; record through the module" },
	[SPOOL_LABELS_DAMAGED] = { "damaged", DAMAGE_REASON },
	[SPOOL_LABEL_STATE_COUNT] = { "unknown", LATER_REASON },
};
