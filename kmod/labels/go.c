// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Go's pprof labels, and the goroutine's stack. In the runtime, a g is a goroutine and an m is a
 * thread. The thread's g may be its scheduler's or its signal handler's, so the labels are those
 * of m.curg. A set of labels never changes once a goroutine has it.
 */
#include <linux/sched/signal.h>

#include "entry.h"
#include "thread.h"

/* The offsets that all supported versions share. */
#define G_M 48
#define G_SCHED 56
#define M_GSIGNAL_BELOW_CURG 112

#define BUCKET_KEYS 8
#define BUCKET_VALUES 136
#define BUCKET_OVERFLOW 264
#define BUCKET_SIZE 272
/* Smaller bytes mark a slot as empty, or as moved to the new buckets. */
#define MIN_TOP_HASH 5
#define MAP_SAME_SIZE_GROWTH 8
/* 64 labels need 16 buckets, some overflow, and half as many again while the map grows. */
#define MAX_BUCKETS 64

struct go_string {
	u64 address;
	u64 size;
};

struct go_slice {
	u64 array;
	u64 length;
};

struct go_map {
	u64 count;
	u8 flags;
	u8 log2_buckets;
	u8 unused[6];
	u64 buckets;
	u64 old_buckets;
};

struct go_map_walk {
	struct sp_label_copy *copy;
	u64 entries;
	unsigned int buckets;
};

static enum stackpulse_label_state copy_go_pair(struct sp_label_copy *copy, u64 key_address,
						u64 value_address)
{
	struct go_string key, value;

	if (++copy->slots > SP_MAX_LABEL_SLOTS)
		return STACKPULSE_LABELS_CUT;
	if (!sp_memory_read_words(copy->memory, &key, key_address, sizeof(key)) ||
	    !sp_memory_read_words(copy->memory, &value, value_address, sizeof(value)))
		return STACKPULSE_LABELS_UNREADABLE;
	return sp_label_add(copy, key.address, key.size, value.address, value.size);
}

static enum stackpulse_label_state copy_go_slice(struct sp_label_copy *copy, u64 address)
{
	enum stackpulse_label_state state = STACKPULSE_LABELS_READ;
	struct go_slice slice;

	if (!sp_memory_read_words(copy->memory, &slice, address, sizeof(slice)))
		return STACKPULSE_LABELS_UNREADABLE;
	for (; slice.length && state == STACKPULSE_LABELS_READ; slice.length--) {
		state = copy_go_pair(copy, slice.array, slice.array + sizeof(struct go_string));
		slice.array += 2 * sizeof(struct go_string);
	}
	return state;
}

static enum stackpulse_label_state copy_go_chain(struct go_map_walk *walk, u64 bucket)
{
	enum stackpulse_label_state state;
	u64 hashes, slot;

	do {
		if (++walk->buckets > MAX_BUCKETS)
			return STACKPULSE_LABELS_CUT;
		if (!sp_memory_read_word(walk->copy->memory, &hashes, bucket))
			return STACKPULSE_LABELS_UNREADABLE;
		for (slot = bucket; hashes; hashes >>= 8, slot += sizeof(struct go_string)) {
			if ((u8)hashes < MIN_TOP_HASH)
				continue;
			state = copy_go_pair(walk->copy, slot + BUCKET_KEYS, slot + BUCKET_VALUES);
			if (state != STACKPULSE_LABELS_READ)
				return state;
			walk->entries++;
		}
		if (!sp_memory_read_word(walk->copy->memory, &bucket, bucket + BUCKET_OVERFLOW))
			return STACKPULSE_LABELS_UNREADABLE;
	} while (bucket);
	return STACKPULSE_LABELS_READ;
}

static enum stackpulse_label_state copy_go_buckets(struct go_map_walk *walk, u64 bucket, u64 count)
{
	enum stackpulse_label_state state = STACKPULSE_LABELS_READ;

	for (; count && state == STACKPULSE_LABELS_READ; count--, bucket += BUCKET_SIZE)
		state = copy_go_chain(walk, bucket);
	return state;
}

static enum stackpulse_label_state copy_go_map(struct sp_label_copy *copy, u64 address)
{
	struct go_map_walk walk = { .copy = copy };
	enum stackpulse_label_state state;
	struct go_map map = {};
	u64 count;

	if (!sp_memory_read_word(copy->memory, &address, address) ||
	    (address && !sp_memory_read_words(copy->memory, &map, address, sizeof(map))) ||
	    map.log2_buckets >= BITS_PER_TYPE(count))
		return STACKPULSE_LABELS_UNREADABLE;
	if (!map.count)
		return STACKPULSE_LABELS_READ;
	count = BIT_ULL(map.log2_buckets);
	state = copy_go_buckets(&walk, map.buckets, count);
	/* Only writes move entries over, so a map can stay half grown for good. */
	if (state == STACKPULSE_LABELS_READ && map.old_buckets)
		state = copy_go_buckets(&walk, map.old_buckets,
					map.flags & MAP_SAME_SIZE_GROWTH ? count : count / 2);
	if (state == STACKPULSE_LABELS_READ && walk.entries != map.count)
		return STACKPULSE_LABELS_UNREADABLE;
	return state;
}

/* A new thread begins with its creator's registers, but never on one of its creator's stacks. */
static bool is_on_go_stack(const struct sp_thread *thread, const struct sp_go_stack *system,
			   const struct sp_go_stack *goroutine)
{
	u64 sp = user_stack_pointer(thread->regs);

	return sp_go_stack_holds(system, sp) || sp_go_stack_holds(goroutine, sp) ||
	       sp_thread_on_signal_stack(thread, sp);
}

/* Sets @curg, which is 0 between goroutines, and what @thread says of Go. */
static bool find_goroutine(struct sp_memory *memory, const struct sp_label_source *source, u64 g,
			   struct sp_thread *thread, u64 *curg)
{
	struct sp_go_stack system, goroutine = {};
	u64 m, g0, gsignal, sched[2], lr_bp[2];

	if (!sp_memory_read_word(memory, &m, g + G_M) || !sp_memory_read_word(memory, &g0, m) ||
	    !sp_memory_read_word(memory, curg, m + source->go_curg) ||
	    !sp_memory_read_words(memory, &system, g0, sizeof(system)))
		return false;
	if (g != *curg && g != g0 &&
	    (!sp_memory_read_word(memory, &gsignal, m + source->go_curg - M_GSIGNAL_BELOW_CURG) ||
	     g != gsignal))
		return false;
	if (*curg) {
		if (!sp_memory_read_words(memory, &goroutine, *curg, sizeof(goroutine)) ||
		    !sp_memory_read_words(memory, sched, *curg + G_SCHED, sizeof(sched)) ||
		    !sp_memory_read_words(memory, lr_bp, *curg + source->go_sched_bp - sizeof(u64),
					  sizeof(lr_bp)) ||
		    goroutine.low > goroutine.high)
			return false;
		thread->resume = (struct stackpulse_resume_point){ sched[1], sched[0], lr_bp[1] };
		thread->resume_link = lr_bp[0];
	}
	if (source->root.access == STACKPULSE_ACCESS_REGISTER &&
	    !is_on_go_stack(thread, &system, &goroutine))
		return false;
	thread->system = system;
	thread->goroutine = goroutine;
	/* Without a C library, the thread pointer points into the m. */
	thread->pointer_is_gos = thread->pointer - m < source->go_curg;
	return true;
}

enum stackpulse_label_state sp_labels_copy_go(struct sp_label_copy *copy,
					      const struct sp_label_source *source, u64 g,
					      struct sp_thread *thread)
{
	u64 curg, labels = 0;

	if (!find_goroutine(copy->memory, source, g, thread, &curg) ||
	    (curg && !sp_memory_read_word(copy->memory, &labels, curg + source->go_labels)))
		return STACKPULSE_LABELS_UNREADABLE;
	if (!labels)
		return STACKPULSE_LABELS_READ;
	return source->format == STACKPULSE_FORMAT_GO_MAP ? copy_go_map(copy, labels)
							  : copy_go_slice(copy, labels);
}
