/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef STACKPULSE_MEMORY_H
#define STACKPULSE_MEMORY_H

/*
 * Reads of current's memory. They take any address and alignment, fault nothing in, touch nothing
 * but RAM, and are safe in NMI.
 *
 * They go through the page tables and the kernel's own mapping of each page. A user address could
 * lead to a device, whatever a check had found a moment before, and it faults on a page that NUMA
 * balancing has marked.
 */

#include <linux/irqflags.h>
#include <linux/mm.h>
#include <linux/nospec.h>
#include <linux/uaccess.h>

#include "arch/arch.h"
#include "compat.h"

#define SP_MEMORY_PAGES 4
#define SP_NO_PAGE U64_MAX
/* Past this, the CPU's own copy beats a loop. */
#define SP_SHORT_COPY 64

/* No reference is held: @bytes are the process's only while @entry has @value. */
struct sp_page {
	u64 number;
	const u8 *bytes;
	const u64 *entry;
	u64 value;
};

struct sp_memory {
	struct sp_page pages[SP_MEMORY_PAGES];
	const u64 *top;
	/* The table of PMDs that was last used; a heap's pages mostly share one. */
	u64 pmds_number;
	const u64 *pmds;
	/* Likewise of PTEs. */
	u64 ptes_number;
	const u64 *ptes;
	unsigned long irq_flags;
};

/* False, and not to be closed, if this CPU is changing its address space. */
static __always_inline bool sp_memory_open(struct sp_memory *memory)
{
	unsigned int i;

	/* As for gup_fast(), this keeps the page tables from being freed. */
	local_irq_save(memory->irq_flags);
	if (unlikely(!sp_arch_holds_page_tables(current->mm))) {
		local_irq_restore(memory->irq_flags);
		return false;
	}
	pagefault_disable();
	memory->top = sp_arch_plain_top(current->mm);
	memory->pmds_number = memory->ptes_number = SP_NO_PAGE;
	memory->pmds = memory->ptes = NULL; /* for a mispredicted hit */
#pragma GCC unroll 4
	for (i = 0; i < SP_MEMORY_PAGES; i++) {
		memory->pages[i].number = SP_NO_PAGE;
		memory->pages[i].bytes = NULL; /* for a mispredicted hit */
	}
	return true;
}

static __always_inline void sp_memory_close(struct sp_memory *memory)
{
	pagefault_enable();
	local_irq_restore(memory->irq_flags);
}

/* Devices' memory has pages too, if it is for DAX or for DMA between peers. */
static __always_inline bool sp_is_ram(unsigned long pfn)
{
	struct page *page = pfn_to_page(pfn);

	return likely(!PageReserved(page)) && likely(!is_zone_device_page(page));
}

static __always_inline bool sp_page_set(struct sp_page *page, unsigned long pfn, const void *entry,
					u64 value)
{
	page->bytes = __va(PFN_PHYS(pfn));
	page->entry = entry;
	page->value = value;
	return true;
}

static __always_inline bool sp_memory_enter_plain_ptes(struct sp_memory *memory, u64 address)
{
	const u64 frames = SP_ARCH_FRAME_MASK;
	const u64 *table = memory->pmds;

	if (memory->pmds_number != address >> PUD_SHIFT) {
		table = memory->top;
		if (unlikely(!sp_arch_find_plain_pmds(&table, address, frames)))
			return false;
		memory->pmds = table;
		memory->pmds_number = address >> PUD_SHIFT;
	}
	if (unlikely(!sp_arch_enter_plain_table(&table, address, PMD_SHIFT, frames)))
		return false;
	memory->ptes = table;
	memory->ptes_number = address >> PMD_SHIFT;
	return true;
}

/* False for all but ordinary pages. Nothing may be read of it before a barrier_nospec(). */
static __always_inline bool sp_memory_find_plain_page(struct sp_memory *memory,
						      struct sp_page *page, u64 address)
{
	const u64 *entry;
	unsigned long pfn;
	u64 value;

	if (memory->ptes_number != address >> PMD_SHIFT &&
	    unlikely(!sp_memory_enter_plain_ptes(memory, address)))
		return false;
	entry = memory->ptes + pte_index(address);
	value = READ_ONCE(*entry);
	return likely(sp_arch_is_plain_page(value, &pfn) && sp_is_ram(pfn)) &&
	       sp_page_set(page, pfn, entry, value);
}

/* Whether what has just been read from @page was still the process's. */
static __always_inline bool sp_page_has_stayed(const struct sp_page *page)
{
	/* Whoever gives the page to another clears the entry first, and waits for a TLB flush. */
	smp_rmb();
	return READ_ONCE(*page->entry) == page->value;
}

/* A page can be missing from the kernel's mapping, as secret memory is. */
static __always_inline bool sp_copy_nofault(void *to, const u8 *from, size_t size)
{
	size_t i = 0;

	if (size < sizeof(u64)) {
		for (; i < size; i++)
			if (!sp_load_nofault(to + i, from + i, 1))
				return false;
		return true;
	}
	if (size > SP_SHORT_COPY) {
		if (!sp_arch_copy_words(to, from, size / sizeof(u64)))
			return false;
	} else {
		for (; i < size - sizeof(u64); i += sizeof(u64))
			if (!sp_load_nofault(to + i, from + i, sizeof(u64)))
				return false;
	}
	/* The last word may overlap the one before. */
	i = size - sizeof(u64);
	return sp_load_nofault(to + i, from + i, sizeof(u64));
}

bool sp_memory_find_page(struct sp_memory *memory, struct sp_page *page, u64 address);
/* After its entry has changed: whether that was only in its flags, as when it becomes dirty. */
bool sp_memory_finds_again(struct sp_memory *memory, struct sp_page *page);

/* False if it cannot be read, or if @address has a tag. */
static __always_inline bool sp_memory_page(struct sp_memory *memory, u64 address,
					   struct sp_page **found)
{
	struct sp_page *page = &memory->pages[(address >> PAGE_SHIFT) % SP_MEMORY_PAGES];

	/* Or the compiler works each field's address out anew. */
	OPTIMIZER_HIDE_VAR(page);
	*found = page;
	return page->number == address >> PAGE_SHIFT || sp_memory_find_page(memory, page, address);
}

/* Likewise, into the caller's registers. */
static __always_inline bool sp_memory_get_page(struct sp_memory *memory, u64 address,
					       struct sp_page *page)
{
	struct sp_page *found;

	if (unlikely(!sp_memory_page(memory, address, &found)))
		return false;
	page->number = address >> PAGE_SHIFT;
	page->bytes = found->bytes;
	page->entry = found->entry;
	page->value = found->value;
	return true;
}

/* Likewise, with no call for an ordinary page. Such a page is not remembered. */
static __always_inline bool sp_memory_visit_page(struct sp_memory *memory, u64 address,
						 struct sp_page *page)
{
	if (unlikely(!sp_memory_find_plain_page(memory, page, address)))
		return sp_memory_get_page(memory, address, page);
	barrier_nospec();
	page->number = address >> PAGE_SHIFT;
	return true;
}

/* These are false unless all was read. */
bool sp_memory_read_slowly(struct sp_memory *memory, void *to, u64 from, size_t size);
/* For one read, with the memory not open. */
bool sp_memory_read_once(void *to, u64 from, size_t size);

/* For bytes that are only copied, and never followed. */
static __always_inline bool sp_memory_read(struct sp_memory *memory, void *to, u64 from,
					   size_t size)
{
	const struct sp_page *page = &memory->pages[(from >> PAGE_SHIFT) % SP_MEMORY_PAGES];
	size_t offset = offset_in_page(from);

	if (likely(page->number == from >> PAGE_SHIFT && size <= PAGE_SIZE - offset &&
		   sp_copy_nofault(to, page->bytes + offset, size) && sp_page_has_stayed(page)))
		return true;
	return sp_memory_read_slowly(memory, to, from, size);
}

/* Likewise, but by whole words: up to 7 bytes after them at @to may get anything. */
static __always_inline bool sp_memory_read_roughly(struct sp_memory *memory, void *to, u64 from,
						   size_t size)
{
	size_t i = 0, offset = offset_in_page(from);
	struct sp_page *page;
	const u8 *bytes;

	if (unlikely(size - 1 >= SP_SHORT_COPY || offset + size > PAGE_SIZE - sizeof(u64)))
		goto slowly;
	if (unlikely(!sp_memory_page(memory, from, &page)))
		goto slowly;
	bytes = page->bytes + offset;
	do {
		if (!sp_load_nofault(to + i, bytes + i, sizeof(u64)))
			goto slowly;
		i += sizeof(u64);
	} while (i < size);
	if (likely(sp_page_has_stayed(page)))
		return true;
slowly:
	return sp_memory_read_slowly(memory, to, from, size);
}

/* For a structure of a few words; @size is a constant multiple of 8. */
static __always_inline bool sp_memory_read_words(struct sp_memory *memory, void *to, u64 from,
						 size_t size)
{
	const size_t places = PAGE_SIZE - size + 1;
	size_t i, offset = offset_in_page(from);
	struct sp_page *page;
	const u8 *bytes;

	if (unlikely(offset >= places || !sp_memory_page(memory, from, &page)))
		goto slowly;
	/* Even a mispredicted branch must not read the next page. */
	bytes = page->bytes + array_index_nospec(offset, places);
#pragma GCC unroll 4
	for (i = 0; i < size; i += sizeof(u64))
		if (!sp_load_nofault(to + i, bytes + i, sizeof(u64)))
			goto slowly;
	if (likely(sp_page_has_stayed(page)))
		return true;
slowly:
	return sp_memory_read_slowly(memory, to, from, size);
}

static __always_inline bool sp_memory_read_word(struct sp_memory *memory, u64 *to, u64 from)
{
	const u64 word_offsets = PAGE_SIZE - sizeof(*to);
	struct sp_page *page;
	u64 word;

	if (likely(IS_ALIGNED(from, sizeof(*to)) && sp_memory_page(memory, from, &page) &&
		   sp_load_nofault(to, page->bytes + (from & word_offsets), sizeof(*to)) &&
		   sp_page_has_stayed(page)))
		return true;
	/* Apart, so that the caller's word can stay in a register. */
	if (!sp_memory_read_slowly(memory, &word, from, sizeof(word)))
		return false;
	*to = word;
	return true;
}

/*
 * Many words that mostly follow each other in a page, as a stack's do. A page is checked only as it
 * is left, so none of them may be kept unless sp_scan_end() returns true.
 */
struct sp_scan {
	struct sp_memory *memory;
	u64 address; /* of @page, or SP_NO_PAGE */
	struct sp_page page;
	u64 word;
	bool spoiled;
};

static inline void sp_scan_begin(struct sp_scan *scan, struct sp_memory *memory)
{
	scan->memory = memory;
	scan->address = SP_NO_PAGE;
	scan->page.bytes = NULL;
	scan->spoiled = false;
}

static __always_inline bool sp_scan_end(struct sp_scan *scan)
{
	if (scan->address != SP_NO_PAGE && unlikely(!sp_page_has_stayed(&scan->page)) &&
	    !sp_memory_finds_again(scan->memory, &scan->page))
		scan->spoiled = true;
	scan->address = SP_NO_PAGE;
	return !scan->spoiled;
}

/* Sets @scan's word. */
bool sp_scan_turn_page(struct sp_scan *scan, u64 from);

static __always_inline bool sp_scan_read_word(struct sp_scan *scan, u64 *to, u64 from)
{
	const u64 word_offsets = PAGE_SIZE - sizeof(*to);

	if (likely((from & ~word_offsets) == scan->address &&
		   sp_load_nofault(to, scan->page.bytes + (from & word_offsets), sizeof(*to))))
		return true;
	if (!sp_scan_turn_page(scan, from))
		return false;
	*to = scan->word;
	return true;
}

#endif
