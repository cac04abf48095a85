/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef STACKPULSE_RING_H
#define STACKPULSE_RING_H

#include <linux/irq_work.h>
#include <linux/wait.h>
#include <asm/local64.h>
#include <stackpulse/abi.h>

struct vm_area_struct;

enum sp_loss {
	SP_LOSS_RING_FULL,
	SP_LOSS_NESTED,
	SP_LOSS_CAUSES,
};

struct sp_ring {
	/* The status page, the reader's page, then the data pages twice. */
	struct page **pages;
	struct stackpulse_ring_status *status;
	struct stackpulse_ring_reader *reader;
	u8 *data;
	u32 size;
	u32 watermark;
	u32 cpu;

	u64 head;
	bool busy;
	bool dropping; /* the last sample did not fit */
	u64 recorded;
	local64_t lost[SP_LOSS_CAUSES];
	u64 lost_reported[SP_LOSS_CAUSES];

	wait_queue_head_t *readers;
	struct irq_work wake;
	bool has_woken; /* and has needed the reader ever since */
	u64 woken_tail;
};

/* A record being built in place, ahead of what the reader can see. */
struct sp_draft {
	struct stackpulse_record *record;
	u8 *next;
	u8 *end;
	u64 lost[SP_LOSS_CAUSES];
	bool overflowed;
};

int sp_ring_init(struct sp_ring *ring, unsigned int cpu, u32 size, u32 watermark,
		 wait_queue_head_t *readers);
void sp_ring_destroy(struct sp_ring *ring);

/* The producer: on the ring's own CPU, with preemption off. */
struct stackpulse_sample_record *sp_ring_begin(struct sp_ring *ring, struct sp_draft *draft);
void sp_ring_commit(struct sp_ring *ring, struct sp_draft *draft);
/* Likewise for a record that is no sample, whose loss the caller counts. */
void *sp_ring_begin_other(struct sp_ring *ring, struct sp_draft *draft, u32 type, u32 size);
bool sp_ring_commit_other(struct sp_ring *ring, struct sp_draft *draft);
void sp_ring_report_loss(struct sp_ring *ring);

/* The consumer. */
int sp_ring_mmap(struct sp_ring *ring, unsigned long region, struct vm_area_struct *vma);
u64 sp_ring_unread(const struct sp_ring *ring);
bool sp_ring_needs_reader(const struct sp_ring *ring);
ssize_t sp_ring_read(struct sp_ring *ring, char __user *buffer, size_t size);

/* Whether @size more bytes fit. If not, the record is dropped. */
static inline bool sp_draft_fits(struct sp_draft *draft, size_t size)
{
	if (unlikely(size > draft->end - draft->next)) {
		draft->overflowed = true;
		return false;
	}
	return true;
}

/* Adds @size bytes to the record. If they don't fit, returns NULL and the record is dropped. */
static inline void *sp_draft_extend(struct sp_draft *draft, size_t size)
{
	u8 *start = draft->next;

	if (!sp_draft_fits(draft, size))
		return NULL;
	draft->next += size;
	return start;
}

/* Takes back everything from @start on. */
static inline void sp_draft_rewind(struct sp_draft *draft, void *start)
{
	draft->next = start;
}

/* The draft's end is 8-byte aligned, so padding always fits. */
static inline void sp_draft_pad(struct sp_draft *draft)
{
	unsigned int used = (unsigned long)draft->next % sizeof(u64);

	if (!used)
		return;
	*(u64 *)(draft->next - used) &= ~(U64_MAX << used * BITS_PER_BYTE);
	draft->next += sizeof(u64) - used;
}

/* Opens a section with the first @size bytes of its contents, which follow the result. */
static inline struct stackpulse_section *sp_section_open(struct sp_draft *draft, u32 type,
							 size_t size)
{
	struct stackpulse_section *section = sp_draft_extend(draft, sizeof(*section) + size);

	if (section)
		section->type = type;
	return section;
}

static inline void sp_section_close(struct sp_draft *draft, struct stackpulse_section *section)
{
	section->size = draft->next - (u8 *)(section + 1);
	sp_draft_pad(draft);
}

#endif
