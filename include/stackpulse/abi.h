/* SPDX-License-Identifier: (GPL-2.0-only WITH Linux-syscall-note) OR MIT */
/*
 * The interface of stackpulse.ko, and its specification.
 *
 * One open of /dev/stackpulse is one capture, with its own event, targets and rings. It is steered
 * over generic netlink, is read through mmap() or read(), and ends with its last descriptor and
 * mapping. Opening it and every command need CAP_PERFMON and CAP_SYS_PTRACE, or CAP_SYS_ADMIN, in
 * the initial user namespace (EPERM), and are refused under confidentiality lockdown (EPERM).
 * Pids are in the opener's namespace. Opening fails with EBUSY past STACKPULSE_MAX_CAPTURES.
 *
 * The interface only grows. Later versions add commands, attributes, flags, enum values, record
 * and section types, and fields at the end of a structure; reserved fields are zero until then.
 * A reader steps by the sizes in the stream, skips types that it does not know, and takes an
 * unknown state for a failure.
 */
#ifndef _UAPI_STACKPULSE_ABI_H
#define _UAPI_STACKPULSE_ABI_H

#include <linux/types.h>

#define STACKPULSE_DEVICE "/dev/stackpulse"
#define STACKPULSE_GENL_NAME "stackpulse"
#define STACKPULSE_GENL_VERSION 7 /* in every answer; the module takes requests of any */

/* Limits. Besides these, all rings together take at most a quarter of the machine's memory. */
#define STACKPULSE_MAX_CAPTURES 32
#define STACKPULSE_MAX_RING_SIZE (256 << 20)
#define STACKPULSE_DEFAULT_STACK_SIZE (128 << 10)
#define STACKPULSE_MAX_STACK_SIZE (1 << 20)
#define STACKPULSE_FOREIGN_STACK_SIZE (32 << 10)
#define STACKPULSE_DEFAULT_PROCESSES 16384
#define STACKPULSE_MAX_PROCESSES 262144
#define STACKPULSE_MIN_CLOCK_PERIOD 50000 /* ns, so 20 kHz */
#define STACKPULSE_MIN_CYCLES_PERIOD 10000
#define STACKPULSE_MIN_HARDWARE_PERIOD 100
#define STACKPULSE_MAX_PERIOD (1ULL << 40)
#define STACKPULSE_MAX_EVENT_TYPES 8
#define STACKPULSE_MAX_NAMED_TARGETS 64
#define STACKPULSE_MAX_NAME 1023
#define STACKPULSE_MAX_CMDLINE 4096
#define STACKPULSE_MAX_KERNEL_FRAMES 128
#define STACKPULSE_MAX_USER_FRAMES 1024
#define STACKPULSE_MAX_RETURN_PROBES 64
#define STACKPULSE_MAX_MAPPINGS 512
#define STACKPULSE_DEFAULT_RULE_MEMORY (64 << 20)
#define STACKPULSE_MAX_RULE_MEMORY (1 << 30)
#define STACKPULSE_MAX_LABEL_SOURCES 4
#define STACKPULSE_MAX_EXECUTABLES 128
#define STACKPULSE_MAX_LABELS 64
#define STACKPULSE_MAX_LABEL_BYTES 8192 /* all keys and values of one sample */
#define STACKPULSE_MAX_WAIT_RATE 100000
#define STACKPULSE_MAX_RECIPES 32
#define STACKPULSE_MAX_LOADS 8
#define STACKPULSE_MAX_NODES 4096	     /* all lists of one set of recipes */
#define STACKPULSE_MAX_READ_BYTES (16 << 10) /* the sizes of all its other recipes */
#define STACKPULSE_MAX_NODE_OFFSET 248
#define STACKPULSE_MAX_TEXT 256
#define STACKPULSE_SHORT_TEXT 3
#define STACKPULSE_MAX_NEW_OBJECTS 64	       /* that one event describes, or fewer... */
#define STACKPULSE_MAX_OBJECT_BYTES (32 << 10) /* ...once their results are so long */
#define STACKPULSE_MAX_PROBES 1024
#define STACKPULSE_MAX_ARGUMENTS 12
#define STACKPULSE_MAX_GATES 64

/*
 * Control
 *
 * Below, attribute names lack STACKPULSE_A_, and those in brackets are optional. Every request but
 * a dump carries CAPTURE (EBADF if it is no capture). Unknown attributes and flags are refused,
 * and the refusal of a known command carries an extended-ack message. A setting outside its limits
 * gets ERANGE. All commands but GET_CAPTURE need CONFIGURE first (EBADFD).
 *
 * Targets say who is sampled; a thread that is in several is sampled once. Members are the
 * processes that the capture keeps an identity and labels for: those of its targets and, once it
 * has a named target, all others too, since any may come to match.
 */
enum stackpulse_command {
	/*
	 * EVENT, RING_SIZE, [WATERMARK], [STACK_SIZE], [MAX_PROCESSES], [CAPTURE_FLAGS], [UNWIND],
	 * [RULE_MEMORY], [WAIT_RATE], [CPUS]
	 * Makes a ring for each present CPU. Once only (EBUSY), but a failure changes nothing.
	 * The CPUs that CPUS leaves out get no counter or timer, and a ring of one page unless
	 * there is a WAIT_RATE or CAPTURE_PROBES: waits and hits are recorded on all. EINVAL: it
	 * names no present CPU. Under CAPTURE_PROBES, EVENT may be left out, and no CPU is sampled.
	 * EOPNOTSUPP: no such event here, or WAIT_RATE where irq_work raises no interrupt.
	 * ENOSPC: the rings exceed the limit.
	 */
	STACKPULSE_CMD_CONFIGURE = 1,
	/*
	 * PID, [ATTACH_FLAGS]
	 * Makes a process a target: all its threads, present and future, are sampled. It is never
	 * stopped or signalled. ESRCH: no such process. EINVAL: PID is a thread. ENOSPC: the
	 * process table is full; descendants that don't fit are counted as UNTRACKED.
	 */
	STACKPULSE_CMD_ATTACH = 2,
	/* PID. Undoes ATTACH or descent for that one process. ESRCH: neither holds for it. */
	STACKPULSE_CMD_DETACH = 3,
	/* PID, answered by PROCESS. ESRCH: it is no member. EAGAIN: it is inside exec. */
	STACKPULSE_CMD_GET_PROCESS = 4,
	/*
	 * [CURSOR], answered by any number of PROCESS and, if there are more, the next CURSOR.
	 * Lists the members that are now in a target, each until shortly after it is reaped.
	 */
	STACKPULSE_CMD_LIST_PROCESSES = 5,
	/*
	 * PROCESS, [LABEL_SOURCES], [LABEL_TAG]
	 * Replaces a member's label sources. Fork inherits them, and exec replaces them with the
	 * new executable's, if it has any. Get PROCESS before inspecting the target: ESTALE then
	 * means that it has exec'd or been replaced. E2BIG: there are more than
	 * STACKPULSE_MAX_LABEL_SOURCES.
	 */
	STACKPULSE_CMD_SET_LABELS = 6,
	/* Starts or resumes sampling. */
	STACKPULSE_CMD_START = 7,
	/*
	 * On return every sample and loss is in the rings, and the counters are final. Only a ring
	 * with an invalid tail, or still full from an earlier STOP, can lack room for its last
	 * LOST record: make room and repeat STOP.
	 */
	STACKPULSE_CMD_STOP = 8,
	/*
	 * Answered by ID, OWNER, STATE and, once configured, COUNTERS and all that CONFIGURE
	 * takes. As a dump, it lists all captures.
	 */
	STACKPULSE_CMD_GET_CAPTURE = 9,
	/*
	 * FILE, [LABEL_SOURCES], [LABEL_TAG]
	 * Sets the sources that a member gets when it execs that file. The file is known only by
	 * its device and inode number, and may load other libraries next time, so the reader must
	 * check the tag against the mappings. Past STACKPULSE_MAX_EXECUTABLES, the oldest goes.
	 */
	STACKPULSE_CMD_SET_EXECUTABLE_LABELS = 10,
	/*
	 * PID, [ATTACH_FLAGS]
	 * As ATTACH, for the one thread of that id. Its descendants are the processes that it
	 * forks.
	 */
	STACKPULSE_CMD_ATTACH_THREAD = 11,
	/*
	 * TARGET_KIND, [NAME], [FILE], [ATTACH_FLAGS], answered by MATCHES
	 * Adds a target that each overflow is checked against, so it need not exist yet. For a
	 * cgroup or a unit, FILE is the cgroup2 folder that NAME lies under (ENOTDIR otherwise).
	 * E2BIG: there are STACKPULSE_MAX_NAMED_TARGETS already.
	 */
	STACKPULSE_CMD_ATTACH_NAME = 12,
	/*
	 * Only as a dump, over all captures: a message of ID and TARGET for each named target, and
	 * then for each process and thread that is now in a target.
	 */
	STACKPULSE_CMD_LIST_TARGETS = 13,
	/*
	 * RANGES
	 * Adds unwind rules, for all processes, in place of those that they overlap. Past
	 * RULE_MEMORY the oldest go. A rule that was replaced or evicted may still be used, so
	 * give other code another file number. EINVAL: a range is malformed, and none was added.
	 */
	STACKPULSE_CMD_ADD_RULES = 14,
	/*
	 * PROCESS, MAPPINGS
	 * Says where a member has mapped the files that rules are for. The module ends a mapping
	 * where the process stops having that file, and drops it as soon as any of the rest is
	 * unmapped. Fork and exec start with none. ESTALE as for SET_LABELS. EOPNOTSUPP: no
	 * CONFIG_MMU_NOTIFIER. ETIMEDOUT: the process kept its memory locked for a second.
	 * EBUSY: 64 such requests are still waiting.
	 */
	STACKPULSE_CMD_SET_MAPPINGS = 15,
	/*
	 * TIME
	 * Records, up to now, each wait in progress that began before TIME. What is left of it is
	 * then a wait of its own. STOP records none, so send this first. Read the rings before:
	 * a full one loses a wait. EAGAIN: a ring is half full; read it, and repeat the request
	 * with the same TIME to go on.
	 */
	STACKPULSE_CMD_CUT_WAITS = 16,
	/*
	 * PROCESS, [RECIPES], [LABEL_TAG]
	 * Replaces a member's recipes: see Reads. Fork inherits them, and exec drops them. ESTALE
	 * as for SET_LABELS. EINVAL: a recipe is malformed. E2BIG: together they are past a limit.
	 */
	STACKPULSE_CMD_SET_RECIPES = 17,
	/* Likewise for a second set, which is followed with the stack and may have lists. */
	STACKPULSE_CMD_SET_STACK_RECIPES = 18,
	/*
	 * FILE, PROBE
	 * Adds a probe in that file, which is open for reading: see Probes. EBADFD: the capture
	 * lacks CAPTURE_PROBES. EEXIST: its id is taken. EINVAL: it is malformed or outside the
	 * file, or another tracer gave that place another semaphore. EOPNOTSUPP: the kernel cannot
	 * probe that file or instruction. E2BIG: there are STACKPULSE_MAX_PROBES already.
	 */
	STACKPULSE_CMD_ADD_PROBE = 19,
	/*
	 * PROBE_ID, answered by PROBE_COUNTS, which are final. ENOENT, here and below: there is no
	 * such probe.
	 */
	STACKPULSE_CMD_REMOVE_PROBE = 20,
	/*
	 * PROBE_ID, [PROBE_ON], answered by PROBE_COUNTS
	 * Switching off only sets a flag: each process loses the breakpoint as it next meets it.
	 * Switching on puts them back before it returns.
	 */
	STACKPULSE_CMD_SWITCH_PROBE = 21,
	/*
	 * GATE, answered by GATE_STATE
	 * Adds to a gate's allowance, and may open it: see Gates. EBADFD as for ADD_PROBE.
	 * EINVAL: it is malformed. ESTALE: it is to be opened, but a file of its probes has
	 * changed. EOPNOTSUPP: the kernel cannot probe one of their instructions.
	 */
	STACKPULSE_CMD_SET_GATE = 22,
};

enum stackpulse_attribute {
	STACKPULSE_A_PAD = 1,
	STACKPULSE_A_CAPTURE = 2,	 /* s32: the sender's descriptor of the device */
	STACKPULSE_A_EVENT = 3,		 /* nest of STACKPULSE_EVENT_A_* */
	STACKPULSE_A_RING_SIZE = 4,	 /* u32: bytes a CPU; a power of two, at least a page */
	STACKPULSE_A_WATERMARK = 5,	 /* u32: unread bytes that wake poll(); default a quarter */
	STACKPULSE_A_STACK_SIZE = 6,	 /* u32: the cap on a sample's stack; 0 copies none */
	STACKPULSE_A_MAX_PROCESSES = 7,	 /* u32: the size of the process table */
	STACKPULSE_A_PID = 8,		 /* u32 */
	STACKPULSE_A_ATTACH_FLAGS = 9,	 /* u32: STACKPULSE_ATTACH_* */
	STACKPULSE_A_PROCESS = 10,	 /* nest of STACKPULSE_PROCESS_A_* */
	STACKPULSE_A_CURSOR = 11,	 /* u32: opaque */
	STACKPULSE_A_LABEL_SOURCES = 12, /* nest of nests (any type) of STACKPULSE_SOURCE_A_* */
	STACKPULSE_A_ID = 13,		 /* u32: tells captures apart in a dump */
	STACKPULSE_A_OWNER = 14,	 /* u32: the opener's pid as the sender sees it, or 0 */
	STACKPULSE_A_STATE = 15,	 /* u32: enum stackpulse_state */
	STACKPULSE_A_COUNTERS = 16,	 /* nest of STACKPULSE_COUNTER_A_* */
	STACKPULSE_A_LABEL_TAG = 17,	 /* u64: the sender's own, echoed in samples; default 0 */
	STACKPULSE_A_FILE = 18,		 /* s32: a descriptor of the sender's */
	STACKPULSE_A_CAPTURE_FLAGS = 19, /* u32: STACKPULSE_CAPTURE_* */
	STACKPULSE_A_TARGET_KIND = 20,	 /* u32: enum stackpulse_target_kind */
	STACKPULSE_A_NAME = 21,		 /* NUL-terminated string */
	STACKPULSE_A_MATCHES = 22,	 /* u32: processes that match now */
	STACKPULSE_A_TARGET = 23,	 /* nest of STACKPULSE_TARGET_A_* */
	STACKPULSE_A_UNWIND = 24,	 /* u32: enum stackpulse_unwind */
	STACKPULSE_A_RULE_MEMORY = 25,	 /* u32: bytes, at least a page */
	STACKPULSE_A_RANGES = 26,	 /* struct stackpulse_range, repeated */
	STACKPULSE_A_MAPPINGS = 27,	 /* struct stackpulse_code, repeated; sorted and disjoint */
	STACKPULSE_A_WAIT_RATE = 28,	 /* u32: see Waits; the default, 0, records none */
	STACKPULSE_A_TIME = 29,		 /* u64: on the records' clock */
	STACKPULSE_A_CPUS = 30,		 /* bytes: CPU n is bit n % 8 of byte n / 8; default all */
	STACKPULSE_A_RECIPES = 31,	 /* struct stackpulse_recipe, repeated */
	STACKPULSE_A_PROBE = 32,	 /* struct stackpulse_probe */
	STACKPULSE_A_PROBE_ID = 33,	 /* u32 */
	STACKPULSE_A_PROBE_ON = 34,	 /* u32: 0 or 1; by default it stays as it is */
	STACKPULSE_A_PROBE_COUNTS = 35,	 /* struct stackpulse_probe_counts */
	STACKPULSE_A_GATE = 36,		 /* struct stackpulse_gate */
	STACKPULSE_A_GATE_STATE = 37,	 /* struct stackpulse_gate_state */
	__STACKPULSE_A_END
};

#define STACKPULSE_ATTACH_CHILDREN (1U << 0) /* also all descendants, present and future */
#define STACKPULSE_ATTACH_ON_EXEC (1U << 1)  /* no samples until its next exec */

#define STACKPULSE_CAPTURE_CMDLINE (1U << 0) /* samples may have a STACKPULSE_SECTION_CMDLINE */
#define STACKPULSE_CAPTURE_LABEL_PIECES (1U << 1) /* or a STACKPULSE_SECTION_LABEL_PIECES */
/* Or a second stack's pieces, and a STACKPULSE_SECTION_RETURN_PROBES. */
#define STACKPULSE_CAPTURE_WAY_BACK (1U << 2)
#define STACKPULSE_CAPTURE_PROBES (1U << 3) /* it takes probes. EOPNOTSUPP: no CONFIG_UPROBES */
#define STACKPULSE_CAPTURE_WAKER_STACKS (1U << 4) /* wakings have a user stack */

enum stackpulse_unwind {
	STACKPULSE_UNWIND_CLIENT = 0, /* the stack is copied */
	STACKPULSE_UNWIND_AUTO = 1, /* it is walked while there are rules, and copied from there */
	STACKPULSE_UNWIND_FRAME_POINTERS = 2, /* it is walked by them, and never copied */
	STACKPULSE_UNWIND_COMPARE = 3,	      /* as AUTO, but all that CLIENT gives comes too */
};

enum stackpulse_target_kind {
	STACKPULSE_TARGET_PROCESS = 1,
	STACKPULSE_TARGET_THREAD = 2,
	/* The rest are named. A path with no slash at either end; CHILDREN adds its subtree. */
	STACKPULSE_TARGET_CGROUP = 3,
	/* Likewise the cgroup called NAME, under any number of cgroups whose names end in .slice.
	 */
	STACKPULSE_TARGET_UNIT = 4,
	/* Processes while their main thread is called NAME; CHILDREN adds descendants for good. */
	STACKPULSE_TARGET_COMM = 5,
	STACKPULSE_TARGET_ALL = 6, /* every process in the opener's namespace; it has no NAME */
};

enum stackpulse_target_attribute {
	STACKPULSE_TARGET_A_KIND = 1,	/* u32 */
	STACKPULSE_TARGET_A_ID = 2,	/* u32: as the sender sees it; named targets count from 1 */
	STACKPULSE_TARGET_A_NAME = 3,	/* NUL-terminated string */
	STACKPULSE_TARGET_A_FLAGS = 4,	/* u32: STACKPULSE_ATTACH_* */
	STACKPULSE_TARGET_A_PARENT = 5, /* u32: a process's parent, or a thread's process; or 0 */
	STACKPULSE_TARGET_A_MATCHED_BY =
		6, /* u32: the ID of the first named target it is in, or 0 */
	__STACKPULSE_TARGET_A_END
};

enum stackpulse_state {
	STACKPULSE_STATE_NEW = 0,
	STACKPULSE_STATE_CONFIGURED = 1,
	STACKPULSE_STATE_RUNNING = 2,
	STACKPULSE_STATE_STOPPED = 3,
};

/*
 * TYPE, CONFIG and PERIOD are required. The first two are perf_event_attr's: a hardware, cache or
 * raw event, or a software one other than the task clock and those that count nothing. Each CPU
 * takes one sample in each period, at a random place in it, so all samples weigh the same.
 */
enum stackpulse_event_attribute {
	STACKPULSE_EVENT_A_PAD = 1,
	STACKPULSE_EVENT_A_TYPE = 2,   /* u32 */
	STACKPULSE_EVENT_A_CONFIG = 3, /* u64 */
	STACKPULSE_EVENT_A_PERIOD = 4, /* u64: events for each sample */
	STACKPULSE_EVENT_A_FLAGS = 5,  /* u32: STACKPULSE_EVENT_*, but not both */
	/*
	 * u32s, for a raw event: the PMU types to try in turn on a CPU that TYPE does not cover, as
	 * with two kinds of core. For other events the kernel finds each CPU's PMU itself.
	 */
	STACKPULSE_EVENT_A_OTHER_TYPES = 6,
	__STACKPULSE_EVENT_A_END
};

#define STACKPULSE_EVENT_NO_KERNEL (1U << 0)
#define STACKPULSE_EVENT_NO_USER (1U << 1)

/* All are required. The cookie is never 0, nor used for another process of the same capture. */
enum stackpulse_process_attribute {
	STACKPULSE_PROCESS_A_PAD = 1,
	STACKPULSE_PROCESS_A_PID = 2,	     /* u32 */
	STACKPULSE_PROCESS_A_COOKIE = 3,     /* u64 */
	STACKPULSE_PROCESS_A_GENERATION = 4, /* u32: execs since it became a member */
	__STACKPULSE_PROCESS_A_END
};

/* FORMAT, ACCESS and OFFSET are required. Where sources share a key, the earlier one wins. */
enum stackpulse_source_attribute {
	STACKPULSE_SOURCE_A_FORMAT = 1,	    /* u32: enum stackpulse_label_format */
	STACKPULSE_SOURCE_A_ACCESS = 2,	    /* u32: enum stackpulse_label_access */
	STACKPULSE_SOURCE_A_OFFSET = 3,	    /* s64 */
	STACKPULSE_SOURCE_A_MODULE = 4,	    /* u32: the TLS module's id, for a DTV */
	STACKPULSE_SOURCE_A_GENERATION = 5, /* u64: a glibc DTV older than this lacks the module */
	/* u64s. The source is unreadable unless that word has that value, as after dlclose. */
	STACKPULSE_SOURCE_A_GUARD_ADDRESS = 6,
	STACKPULSE_SOURCE_A_GUARD_VALUE = 7,
	STACKPULSE_SOURCE_A_GO_CURG = 8,      /* u16: the offset of curg in the runtime's m */
	STACKPULSE_SOURCE_A_GO_LABELS = 9,    /* u16: the offset of labels in its g */
	STACKPULSE_SOURCE_A_GO_SCHED_BP = 10, /* u16: the offset of sched.bp in its g, after lr */
	__STACKPULSE_SOURCE_A_END
};

enum stackpulse_label_format {
	STACKPULSE_FORMAT_CUSTOM_LABELS_V0 = 1, /* the variable is the label set */
	STACKPULSE_FORMAT_CUSTOM_LABELS_V1 = 2, /* the variable points to it, or is NULL */
	STACKPULSE_FORMAT_OTEL_V1 = 3,		/* it points to a thread context, or is NULL */
	STACKPULSE_FORMAT_GO_MAP = 4,		/* it points to a g, of Go 1.23 or older */
	STACKPULSE_FORMAT_GO_SLICE = 5,		/* it points to a g, of Go 1.24 or newer */
};

enum stackpulse_label_access {
	STACKPULSE_ACCESS_STATIC_TLS = 1, /* the variable is at the thread pointer plus OFFSET */
	/* It is at OFFSET in the thread's block for MODULE. With no block, there are no labels. */
	STACKPULSE_ACCESS_GLIBC_DTV = 2,
	STACKPULSE_ACCESS_MUSL_DTV = 3,
	STACKPULSE_ACCESS_REGISTER = 4, /* it is the register whose DWARF number is OFFSET */
	STACKPULSE_ACCESS_ADDRESS = 5,	/* it is at OFFSET; for recipes only */
	STACKPULSE_ACCESS_OBJECT = 6,	/* it is at OFFSET in a list's new object */
};

/*
 * Reads
 *
 * A recipe says how to get from a variable to some of the process's memory. Each of a member's
 * recipes is followed for each of its samples, waits and wakings, and gives one result. There
 * are none if the event has no user state, or came as the CPU was changing its address space.
 * Stack recipes are followed only for a stack, and their flags may leave a result out.
 *
 * The place is at first the root's. Each load takes the pointer at the place, and moves the place
 * to its offset from where that points. What lies at the last place is copied, as the shape says.
 * Except for lists and records, the ring meanwhile needs room for twice the size, or the event is
 * lost.
 */
struct stackpulse_root {
	/* These are as the STACKPULSE_SOURCE_A_* of the same names, and 0 where they have no use.
	 */
	__s64 offset;
	__u64 generation;
	__u64 guard_address;
	__u64 guard_value;
	__u32 module;
	__u32 access; /* a register has no place, so it needs a load */
};

enum stackpulse_shape {
	STACKPULSE_SHAPE_BYTES = 1,   /* size bytes */
	STACKPULSE_SHAPE_STRING = 2,  /* the bytes before a NUL */
	STACKPULSE_SHAPE_COUNTED = 3, /* as many bytes as its length says */
	STACKPULSE_SHAPE_LIST = 4,    /* a struct stackpulse_node for each, from the place on */
	STACKPULSE_SHAPE_RECORDS = 5, /* a row of __u64s for each frame record: see below */
};

/*
 * RECORDS is only for stack recipes, and has no root. It begins at the frame pointer of the first
 * frame that the module did not walk, and is READ_NULL if there is none. Under
 * UNWIND_FRAME_POINTERS, that is the interrupted frame. A frame record begins with the address of
 * the next one, and the last is one whose next lies no higher.
 *
 * A row's first word is its record's address. Each load adds the word that lies at its offset from
 * where an earlier word of the row points: the one whose index is its base. It adds 0 if that word
 * is 0, or the place is not aligned to 8 or cannot be read. No word is read twice to check it. Each
 * two loads of a row count as a node towards STACKPULSE_MAX_NODES.
 */

#define STACKPULSE_NODE_WORDS 2
#define STACKPULSE_OBJECT_MARKS 2
#define STACKPULSE_OBJECT_TEXTS 2

/*
 * A runtime may keep some strings in characters of up to 7 bytes, at another place. That is
 * looked into only where the C string has fewer than STACKPULSE_SHORT_TEXT bytes. Offsets are from
 * a text's pointer.
 */
struct stackpulse_wide_text {
	__u16 start;	     /* of the characters; 0 if there are no such strings */
	__u16 length_offset; /* of a word with their number */
	__u16 form_offset;   /* of a word that describes them */
	__u8 narrow_bit;     /* of that: it is set if the C string is all there is */
	__u8 width_bit;	     /* the first of three, which are a character's size */
};

/*
 * Each node may point to an object that outlives it, as a call does to its function. The memory of
 * an object can be reused, so it is known by a fingerprint: see <stackpulse/fingerprint.h>.
 *
 * An object is new if this CPU has not lately met its fingerprint in this image. All recipes of
 * ACCESS_OBJECT are then followed for it, and their results come after the list's, in the order of
 * the nodes. Each offset here is at most STACKPULSE_MAX_NODE_OFFSET.
 */
struct stackpulse_list {
	__u64 type; /* what an object has at type_offset, or else it is none; 0 for anything */
	/* In a node. */
	__u16 next_offset; /* of the pointer to the next one, or NULL */
	__u16 word_offsets[STACKPULSE_NODE_WORDS];
	__u16 object_offset;
	/* In an object. */
	__u16 type_offset;
	__u16 mark_offsets[STACKPULSE_OBJECT_MARKS]; /* of words that stay as long as it does */
	__u16 text_offsets[STACKPULSE_OBJECT_TEXTS]; /* of pointers that lead to its strings */
	__u16 text_start;			     /* from there to an aligned C string */
	__u8 text_count;
	__u8 has_objects; /* 0 or 1 */
	__u16 reserved;
	struct stackpulse_wide_text wide;
};

/* Without has_objects, it ends before @object. */
struct stackpulse_node {
	__u64 address;
	__u64 words[STACKPULSE_NODE_WORDS];
	__u64 object;	   /* without the pointer's low three bits, which may be a tag */
	__u64 fingerprint; /* 0 if there is no object, or it could not be read */
};

#define STACKPULSE_OBJECT_IS_NEW 1ULL /* in a fingerprint, of which it is no part */

/* Only for stack recipes, and not those of ACCESS_OBJECT. */
#define STACKPULSE_RECIPE_FOR_WAITS (1U << 0) /* it is not followed for samples */
#define STACKPULSE_RECIPE_OTHERWISE (1U << 1) /* only if the last result was READ_NULL */

/* What the shape has no use for is 0. */
struct stackpulse_recipe {
	struct stackpulse_root root;
	__u32 id;   /* the sender's own, echoed in its results */
	__u16 size; /* the most bytes to copy */
	__u8 shape; /* enum stackpulse_shape */
	__u8 load_count;
	__s32 offsets[STACKPULSE_MAX_LOADS];
	/* The length is unsigned, and lies length_offset from the place after length_after loads.
	 */
	__s32 length_offset;
	__u8 length_after;
	__u8 length_size; /* 1, 2, 4 or 8 */
	__u16 flags;	  /* STACKPULSE_RECIPE_* */

	__extension__ union {
		struct stackpulse_list list;
		__u8 bases[STACKPULSE_MAX_LOADS]; /* for RECORDS */
	};
};

enum stackpulse_read_end {
	STACKPULSE_READ_WHOLE = 0,
	STACKPULSE_READ_CAP = 1,  /* no end was found within the recipe's size */
	STACKPULSE_READ_NULL = 2, /* a load met a NULL, or the thread has no TLS block */
	/* It is followed by a struct stackpulse_fault, or by the nodes or rows before the fault. */
	STACKPULSE_READ_FAULT = 3,
	STACKPULSE_READ_NO_ROOT = 4, /* the guard did not hold, or the DTV could not be read */
	/* The way, or what it led to, was not the same when read again. Never for a list. */
	STACKPULSE_READ_CHANGED = 5,
};

/* Followed by @size bytes, and padding up to a multiple of 8. */
struct stackpulse_result {
	__u32 id;
	__u16 size;
	__u8 end;   /* enum stackpulse_read_end */
	__u8 loads; /* that were done */
};

/* The page may only be absent. A reader that knows its bytes can go on from here. */
struct stackpulse_fault {
	__u64 place;
	__u64 length; /* if that comes before the place */
};

/*
 * Probes
 *
 * A probe is a place in a file. A target's thread that is about to run the instruction there makes
 * a hit, which is recorded as a sample is, with a STACKPULSE_SECTION_HIT. The sender must know that
 * an instruction starts at the place: a breakpoint inside one breaks the targets. For that
 * reason, nobody is given the breakpoint once the file's size or modification time has changed.
 *
 * A process that is running gets the breakpoints in the order in which the probes were added.
 * Of a capture's probes that have the same place and flags, only the oldest records. So a file may
 * be given once for each overlayfs that shows it.
 *
 * Only targets have the breakpoint, and only while the capture runs. START, STOP, ATTACH and DETACH
 * see to that before they return, and a target has it from the moment at which it maps the file. A
 * process that enters a named target without exec gets it at the next review. One that leaves it,
 * or a target's child that is no target, loses it then or at its first hit, which is not recorded.
 * A slow review puts off the next by four times as long as it took, up to ten seconds.
 *
 * Whatever moves breakpoints, closing included, waits without limit for the memory lock of each
 * process that maps the file, and the capture's other requests about probes wait behind it.
 */
#define STACKPULSE_PROBE_REVIEW_MS 250

enum stackpulse_argument_kind {
	STACKPULSE_ARGUMENT_UNKNOWN = 0,  /* it only keeps its place among the others */
	STACKPULSE_ARGUMENT_CONSTANT = 1, /* offset */
	STACKPULSE_ARGUMENT_REGISTER = 2, /* base */
	STACKPULSE_ARGUMENT_MEMORY = 3,	  /* what is at base + index * scale + offset */
	STACKPULSE_ARGUMENT_FIELD = 4,	  /* what is @field bytes past where that word points */
};

/* Its value is cut to @size bytes, and extended to 64 bits. */
struct stackpulse_argument {
	__s64 offset;
	__u8 kind; /* enum stackpulse_argument_kind */
	__u8 size; /* 1, 2, 4 or 8 */
	__u8 is_signed;
	__u8 base; /* these two are registers, in DWARF's numbering */
	__u8 index;
	__u8 scale;
	__u16 field; /* 0 for the other kinds */
};

#define STACKPULSE_PROBE_LABELS (1U << 0) /* hits have labels, and the results of recipes */
#define STACKPULSE_PROBE_STACK (1U << 1)  /* they have those and a stack */
/* They are of type STACKPULSE_RECORD_SAMPLE, not _HIT, and count in the capture's COUNTERS. */
#define STACKPULSE_PROBE_SAMPLES (1U << 2)
#define STACKPULSE_PROBE_OFF (1U << 3) /* it starts switched off */

struct stackpulse_probe {
	__u64 offset;
	/* 0, or the offset of a 16-bit counter that is raised wherever the breakpoint is. */
	__u64 semaphore;
	__u32 id;     /* the sender's own, echoed in its hits */
	__u32 flags;  /* STACKPULSE_PROBE_* */
	__u32 period; /* one hit in so many is taken, at random; 0 means 1 */
	__u16 argument_count;
	__u16 gate;    /* from 1 to STACKPULSE_MAX_GATES, or 0 for none */
	__u64 trap_ns; /* what each trap costs that gate; at most STACKPULSE_MAX_PERIOD */
	struct stackpulse_argument arguments[STACKPULSE_MAX_ARGUMENTS];
};

struct stackpulse_probe_counts {
	__u64 recorded;
	__u64 lost; /* taken, but the ring was full or in use */
};

/* Followed by a __u64 for each argument. */
struct stackpulse_hit {
	__u32 id;
	__u32 valid; /* a bit for each argument; one that is unknown or on an absent page is 0 */
	__u64 lost;  /* the probe's count so far, on all CPUs */
};

/*
 * Gates
 *
 * A gate bounds the time that some probes take from their targets, whatever becomes of the reader.
 * It starts shut, and its probes are then as if switched off. While it is not, each trap at one of
 * them costs it that one's trap_ns, and a hit also the time that it takes to record, up to a
 * millisecond.
 *
 * It shuts when its allowance is spent, when @length_ns is over, when a hit is lost, when its
 * breakpoints cannot all be put back, and when one of its probes takes over from an older one at
 * the same place. So from @opened_ns to @shut_ns, a process that is a target all along misses no
 * hit that it would have had without the gate.
 */
#define STACKPULSE_GATE_OPEN (1U << 0) /* if it is shut. That puts the breakpoints back first */

/* No time here may exceed STACKPULSE_MAX_PERIOD. */
struct stackpulse_gate {
	__u32 number;
	__u32 flags;	 /* STACKPULSE_GATE_* */
	__u64 credit_ns; /* is added to the allowance... */
	__u64 most_ns;	 /* ...which is then cut to this */
	__u64 length_ns; /* counts only as it opens; 0 for no limit */
};

/* Times are on the records' clock. */
struct stackpulse_gate_state {
	__s64 allowance_ns;
	__u64 opened_ns; /* after @shut_ns, if it shut while the breakpoints were put back */
	__u64 shut_ns;	 /* 0 while it is open */
};

enum stackpulse_rule_kind {
	STACKPULSE_RULE_FROM_SP = 0,
	STACKPULSE_RULE_FROM_FP = 1,
	STACKPULSE_RULE_ROOT = 2, /* there is no caller */
	/*
	 * The base is the range's base_register, or the word at load_offset from that. These two,
	 * and FROM_FP, may lead to another stack, even a lower one; a walk takes 16 such steps.
	 */
	STACKPULSE_RULE_FROM_REGISTER = 3,
	STACKPULSE_RULE_FROM_MEMORY = 4,
};

/* Under FROM_FP, a caller that lies below its callee must lie further below than this. */
#define STACKPULSE_STACKS_APART 4096

/* How to get from a frame to its caller. <stackpulse/step.h> is the definition. */
struct stackpulse_rule {
	__u32 kind;	     /* enum stackpulse_rule_kind */
	__s32 cfa_offset;    /* from the base register to the caller's stack pointer */
	__s32 return_offset; /* from there to the return address; 0 for the link register */
	__s32 fp_offset;     /* from there to the saved frame pointer; 0 if that is unchanged */
};

struct stackpulse_cursor {
	__u64 pc;
	__u64 sp;
	__u64 fp; /* 0 where it is not known */
};

#define STACKPULSE_SAVED_REGISTERS 10
#define STACKPULSE_REGISTER_LOST (-128)

/* A caller's rule is that of the byte before its return address. */
struct stackpulse_range {
	__u64 start; /* an offset in the file */
	__u32 size;
	__u32 file; /* the sender's own number */
	struct stackpulse_rule rule;
	/*
	 * Where the caller's rbx and r12-r15, or x19-x28, are: 0 if unchanged, REGISTER_LOST, or so
	 * many words from the caller's stack pointer plus return_offset. The reader may need them
	 * to finish a walk.
	 */
	__s8 saved[STACKPULSE_SAVED_REGISTERS];
	__u8 reserved[1];
	/* These two are 0 where the rule has no use for them. */
	__u8 base_register; /* in DWARF's numbering */
	__s32 load_offset;
};

struct stackpulse_code {
	__u64 start;
	__u64 end;
	__u64 offset;
	__u32 file;
	__u32 inode;	/* the low half of its number; 0 for the vDSO */
	__s64 modified; /* its mtime when the rules were read, in ns */
};

/* All are u64. TAKEN counts overflows that hit a member, and is always RECORDED plus LOST. */
enum stackpulse_counter_attribute {
	STACKPULSE_COUNTER_A_PAD = 1,
	STACKPULSE_COUNTER_A_TAKEN = 2,
	STACKPULSE_COUNTER_A_RECORDED = 3,
	STACKPULSE_COUNTER_A_LOST = 4,		 /* for any cause */
	STACKPULSE_COUNTER_A_LOST_RING_FULL = 5, /* the sample did not fit */
	STACKPULSE_COUNTER_A_LOST_NESTED = 6,	 /* it interrupted the writing of another */
	STACKPULSE_COUNTER_A_THROTTLED = 7,	 /* times the kernel paused a counter for a tick */
	STACKPULSE_COUNTER_A_UNTRACKED = 8,	 /* descendants left out of a full process table */
	STACKPULSE_COUNTER_A_UNSAMPLED_CPUS = 9, /* times a CPU to sample got no counter */
	STACKPULSE_COUNTER_A_RING_BYTES = 10,	 /* written to all rings */
	/* Waits are not among the samples. */
	STACKPULSE_COUNTER_A_WAITS_RECORDED = 11,
	STACKPULSE_COUNTER_A_WAITS_LOST = 12, /* drawn, but the ring was full or in use */
	/*
	 * Not timed: the table holds MAX_PROCESSES threads of targets, and as many others. Such a
	 * wait counts at each CUT_WAITS that it lasts through, and at its end.
	 */
	STACKPULSE_COUNTER_A_WAITS_UNTRACKED = 13,
	/*
	 * The ns that the scheduler has charged to the targets while the capture ran, sampled or
	 * not. A process that enters or leaves a named target counts only between the GET_CAPTUREs
	 * that found it there.
	 */
	STACKPULSE_COUNTER_A_CPU_TIME = 14,
	__STACKPULSE_COUNTER_A_END
};

/*
 * Rings
 *
 * Each CPU's ring has three regions, each mapped whole and MAP_SHARED at its own offset. mmap()
 * fails with EAGAIN before CONFIGURE, ENXIO for a CPU with no ring, ERANGE past the last CPU,
 * EINVAL for a wrong length, offset or sharing, and EPERM for a forbidden protection. Children do
 * not inherit the mappings. Neither mmap() nor read() asks for a capability.
 *
 * Positions count bytes and never wrap; a record starts at data + position % data_size. Load head
 * with acquire ordering, use the records from tail up to it, then store tail with release ordering.
 * A tail that is unaligned, or not within data_size behind head, is invalid, and makes the ring
 * count as full. Any other wrong tail garbles only what this reader sees.
 *
 * poll() reports POLLIN when a ring has reached the watermark, or holds records and had no room
 * for its latest sample. A stopped capture reports POLLHUP, and POLLIN while any record is left.
 *
 * read() moves tail too. It returns whole records, in time order only within each CPU, and looks
 * for new ones every 100 ms unless O_NONBLOCK is set (EAGAIN). It returns 0 once a stopped capture
 * is drained. EMSGSIZE: the next record exceeds the buffer, which STACKPULSE_MAX_RECORD_SIZE
 * rules out. EIO: a tail is invalid.
 */
enum stackpulse_region {
	STACKPULSE_REGION_STATUS = 0, /* one read-only page: struct stackpulse_ring_status */
	STACKPULSE_REGION_READER = 1, /* one writable page: struct stackpulse_ring_reader */
	STACKPULSE_REGION_DATA = 2,   /* read-only: the data twice over, so no record wraps */
};

#define STACKPULSE_REGION_SHIFT 32
#define STACKPULSE_CPU_SHIFT 36
#define STACKPULSE_MMAP_OFFSET(cpu, region) \
	((__u64)(cpu) << STACKPULSE_CPU_SHIFT | (__u64)(region) << STACKPULSE_REGION_SHIFT)

struct stackpulse_ring_status {
	__u64 head;
	__u64 data_size;
	/*
	 * Nonzero from before a record gets its time until it is published. To merge rings, read
	 * the clock, fence, load this with acquire ordering, then head: if this was 0, head covers
	 * every record older than the clock's reading.
	 */
	__u32 writing;
	/* Grows each time the CPU comes online, which leaves a reader's own perf events dead. */
	__u32 online_count;
};

struct stackpulse_ring_reader {
	__u64 tail;
};

/* Records are 8-byte aligned, and their padding is zero. */

#define STACKPULSE_MAX_RECORD_SIZE (STACKPULSE_MAX_STACK_SIZE + (64 << 10))

enum stackpulse_record_type {
	STACKPULSE_RECORD_SAMPLE = 1,
	STACKPULSE_RECORD_LOST = 2,
	STACKPULSE_RECORD_WAIT = 3,
	STACKPULSE_RECORD_WAKING = 4,
	STACKPULSE_RECORD_HIT = 5, /* a struct stackpulse_sample_record */
};

struct stackpulse_record {
	__u32 type;
	__u32 size; /* with this header; a multiple of 8 */
	__u64 time; /* CLOCK_MONOTONIC of the initial time namespace, ns */
};

/* Samples lost on this CPU since its previous such record. */
struct stackpulse_lost_record {
	struct stackpulse_record header;
	__u32 cpu;
	__u32 reserved;
	__u64 lost; /* for any cause */
	__u64 ring_full;
	__u64 nested;
};

/* Unless it is TAKEN, a sample has no registers, stack or labels. */
enum stackpulse_user_state {
	STACKPULSE_USER_TAKEN = 0,
	STACKPULSE_USER_NONE = 1,      /* in exec or exit, or a kernel worker */
	STACKPULSE_USER_32_BIT = 2,    /* not supported */
	STACKPULSE_USER_SWITCHING = 3, /* the thread had moved on before it could be read */
	STACKPULSE_USER_STRANGER = 4,  /* a waker that is no target; its cookie is 0 */
	STACKPULSE_USER_NOT_ASKED = 5, /* a hit of a probe that wants neither labels nor a stack */
};

/* Under CUT and UNREADABLE the labels present are right, but others may be missing. */
enum stackpulse_label_state {
	STACKPULSE_LABELS_READ = 0,
	STACKPULSE_LABELS_NONE = 1,	      /* the thread has none set */
	STACKPULSE_LABELS_NOT_REGISTERED = 2, /* the process has no label source */
	STACKPULSE_LABELS_UNREADABLE = 3,
	STACKPULSE_LABELS_CUT = 4, /* past a limit */
};

/* How the top of the stack was found. Absent pages are skipped only below a known top. */
enum stackpulse_stack_bound {
	STACKPULSE_BOUND_NONE = 0,   /* unknown: at most STACKPULSE_FOREIGN_STACK_SIZE is copied */
	STACKPULSE_BOUND_MAIN = 1,   /* the process's initial stack pointer */
	STACKPULSE_BOUND_THREAD = 2, /* the thread pointer, which C libraries put above the stack */
	STACKPULSE_BOUND_SIGNAL = 3, /* the signal stack's; the stack beneath it was not found */
	STACKPULSE_BOUND_GOROUTINE = 4, /* a goroutine's or Go's own; needs a Go source */
};

/*
 * Why the copy ends. It starts at the stack pointer, less x86-64's 128-byte red zone. Under
 * CAPTURE_WAY_BACK, if that is not on the thread's own stack, but the registers or the copy point
 * into it, then that is copied too, from the lowest such place; the bound and the end do not
 * describe that part.
 */
enum stackpulse_stack_end {
	STACKPULSE_END_TOP = 0,
	STACKPULSE_END_CAP = 1, /* skipped pages count towards it */
	STACKPULSE_END_UNREADABLE = 2,
};

/*
 * Why the module's own walk ended. After ROOT and FRAME_POINTERS there are no registers or stack.
 * After the others, they are those of the first frame that is not among the user frames. If there
 * are any, that frame is in a call, and only the registers that a call keeps can be valid.
 */
enum stackpulse_walk_end {
	STACKPULSE_WALK_NOT_TRIED = 0,
	STACKPULSE_WALK_ROOT = 1,
	STACKPULSE_WALK_NO_MAPPING = 2,
	STACKPULSE_WALK_NO_RULE = 3,
	STACKPULSE_WALK_STUCK = 4, /* the rule led nowhere, or to an absent page */
	STACKPULSE_WALK_LIMIT = 5,
	STACKPULSE_WALK_FRAME_POINTERS = 6, /* nothing says whether they led to the root */
};

#define STACKPULSE_SAMPLE_KERNEL (1U << 0)   /* the CPU was in kernel mode */
#define STACKPULSE_SAMPLE_NMI (1U << 1)	     /* the overflow was a non-maskable interrupt */
#define STACKPULSE_SAMPLE_DEFERRED (1U << 2) /* user state was read after the NMI */
/* The process still had each mapping of its last SET_MAPPINGS, as far as that was taken. */
#define STACKPULSE_SAMPLE_MAPPINGS_HOLD (1U << 3)

struct stackpulse_sample_record {
	struct stackpulse_record header;
	__u64 cookie;
	__u32 generation;
	__u32 pid;
	__u32 tid; /* 0 in the last moments of exit */
	__u32 cpu;
	char comm[16];	   /* NUL-terminated */
	__u64 stack_top;   /* 0 under STACKPULSE_BOUND_NONE */
	__u16 sections;	   /* the offset of the first section; they fill the rest of the record */
	__u16 flags;	   /* STACKPULSE_SAMPLE_* */
	__u8 user_state;   /* enum stackpulse_user_state */
	__u8 label_state;  /* enum stackpulse_label_state */
	__u8 stack_bound;  /* enum stackpulse_stack_bound */
	__u8 stack_end;	   /* enum stackpulse_stack_end */
	__u8 source_count; /* label sources that were consulted */
	__u8 walk_end;	   /* enum stackpulse_walk_end */
	__u8 reserved[2];
	__u32 code_kib;	 /* VmExe plus VmLib of /proc/PID/status, once the stack was taken; or 0 */
	__u64 label_tag; /* as registered with those sources */
	__u64 cgroup;	 /* the thread's, in the version 2 hierarchy: its folder's inode number */
};

/*
 * Waits
 *
 * With a WAIT_RATE, the times that targets spend off the CPU are recorded, but not those of kernel
 * threads. A wait's record comes as its thread runs again, or at CUT_WAITS, with the stack and
 * labels that it waited with.
 *
 * After a burst of 512, a CPU draws about WAIT_RATE waits a second. It then keeps all of those that
 * are longer than a threshold, and shorter ones at random. To add up either time, multiply it by
 * its weight over STACKPULSE_WEIGHT_ONE. One of the two weights may be 0.
 */
#define STACKPULSE_WEIGHT_ONE 1024

/* It was in progress at START, or as its process became a member, and counts from then. */
#define STACKPULSE_WAIT_BEFORE_START (1U << 0)
#define STACKPULSE_WAIT_UNFINISHED (1U << 1) /* CUT_WAITS ended it */
#define STACKPULSE_WAIT_INTERRUPT (1U << 2)  /* an interrupt woke the thread */
#define STACKPULSE_WAIT_PREEMPTED \
	(1U << 3) /* it never blocked: it was preempted, yielded or is new */

struct stackpulse_wait {
	__u64 start_ns;
	__u64 blocked_ns;
	__u64 runnable_ns; /* from its waking until it ran */
	__u32 blocked_weight;
	__u32 runnable_weight;
	__u32 flags; /* STACKPULSE_WAIT_* */
	__u32 reserved;
};

struct stackpulse_wait_record {
	struct stackpulse_sample_record sample;
	struct stackpulse_wait wait;
};

/*
 * A thread as it wakes a target, with its labels. Under CAPTURE_WAKER_STACKS it has a user stack
 * too, while those take under an eighth of the CPU's time. This comes before the wait of that tid
 * whose start_ns + blocked_ns is @woken_ns, unless a CUT_WAITS meets it. A wait has none if its
 * blocked time weighs 0, its waker is an interrupt or outside the opener's namespace, or the ring
 * had no room.
 */
struct stackpulse_waking_record {
	struct stackpulse_sample_record sample;
	__u64 woken_ns;
	__u32 woken_tid;
	__u32 reserved;
};

enum stackpulse_section_type {
	STACKPULSE_SECTION_KERNEL_FRAMES = 1, /* __u64s: the interrupted address, then callers */
	STACKPULSE_SECTION_REGISTERS = 2,     /* struct stackpulse_registers */
	STACKPULSE_SECTION_LABELS = 3,	      /* struct stackpulse_label_entry, repeated */
	STACKPULSE_SECTION_STACK = 4,	      /* a __u64 address, then its bytes; may repeat */
	/* An OpenTelemetry thread context record whose valid flag was set, as the thread had it. */
	STACKPULSE_SECTION_OTEL_CONTEXT = 5,
	STACKPULSE_SECTION_RESUME_POINT = 6, /* struct stackpulse_resume_point */
	/*
	 * The start of what /proc/PID/cmdline shows. It is in an image's first sample, and then in
	 * one about every 10 ms, unless its page is absent.
	 */
	STACKPULSE_SECTION_CMDLINE = 7,
	STACKPULSE_SECTION_USER_FRAMES = 8, /* __u64s: the interrupted address, then callers */
	/* Under UNWIND_COMPARE, beside user frames: as REGISTERS, at the interrupted address. */
	STACKPULSE_SECTION_LEAF_REGISTERS = 9,
	/* In place of LABELS, where they are UNREADABLE: struct stackpulse_label_pieces. */
	STACKPULSE_SECTION_LABEL_PIECES = 10,
	/* Beside a stack: struct stackpulse_return_probe, repeated, innermost first. */
	STACKPULSE_SECTION_RETURN_PROBES = 11,
	/* The recipes' LABEL_TAG as a __u64, then a struct stackpulse_result for each, in order. */
	STACKPULSE_SECTION_RESULTS = 12,
	STACKPULSE_SECTION_STACK_RESULTS = 13, /* likewise for the stack recipes */
	/* With stack recipes, __u64s: the stack pointer of each user frame's caller, but a root's.
	 */
	STACKPULSE_SECTION_CALLER_SPS = 14,
	STACKPULSE_SECTION_HIT = 15, /* struct stackpulse_hit */
	/* Beside a resume point, a __u64: the link register there, if the runtime saved one. */
	STACKPULSE_SECTION_RESUME_LINK = 16,
};

/* @size bytes follow, then padding up to a multiple of 8. */
struct stackpulse_section {
	__u32 type;
	__u32 size;
};

enum stackpulse_arch {
	STACKPULSE_ARCH_X86_64 = 1, /* registers 0-15, and the instruction pointer as 16 */
	STACKPULSE_ARCH_ARM64 = 2,  /* x0-x30, sp as 31, pc as 32 */
};

/* Followed by @count __u64 values, in DWARF's numbering. */
struct stackpulse_registers {
	__u32 arch;
	__u32 count;
	__u64 valid;	 /* a bit for each register */
	__u64 code_mask; /* ANDed with a return address, removes pointer authentication */
};

/*
 * Where the goroutine left its own stack, in a sample of a thread that serves it on a system stack.
 * The goroutine's stack is then among the segments. The Go runtime keeps these current only in
 * systemstack, morestack and calls to C.
 */
struct stackpulse_resume_point {
	__u64 pc;
	__u64 sp;
	__u64 fp;
};

/* A return address that a uretprobe has replaced with its own, and the SP of the caller. */
struct stackpulse_return_probe {
	__u64 pc;
	__u64 sp;
};

/*
 * Followed by the key, the value, and padding up to a multiple of 4. Both are any bytes, with no
 * terminator. No key occurs twice in a sample.
 */
struct stackpulse_label_entry {
	__u16 key_size;
	__u16 value_size;
};

/*
 * Followed by pieces, in the order in which labels win. An address stands in for whatever could not
 * be read: its page may only be absent, as a literal's often is, and the reader may know its bytes.
 */
struct stackpulse_label_pieces {
	__u64 otel_context; /* the address of a record that could not be read, or 0 */
	__u32 state;	    /* enum stackpulse_label_state: READ unless pieces are missing */
	__u32 reserved;
};

enum stackpulse_piece_kind {
	STACKPULSE_PIECE_KEY = 1, /* its VALUE comes next. Keys may repeat */
	STACKPULSE_PIECE_VALUE = 2,
	STACKPULSE_PIECE_SLOTS = 3, /* the last @size labels of a custom-labels set */
	STACKPULSE_PIECE_SET = 4,
	STACKPULSE_PIECE_VARIABLE = 5, /* a source's pointer */
};

struct stackpulse_label_piece {
	__u64 address;
	__u32 size;
	__u16 kind;   /* enum stackpulse_piece_kind */
	__u16 copied; /* 1 if @size bytes follow, and padding up to a multiple of 8 */
};

#endif /* _UAPI_STACKPULSE_ABI_H */
