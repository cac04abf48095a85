// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Finds current's pages with no lock, as gup_fast() does, and copies from them. */
#include <linux/nodemask.h>
#include <linux/pgtable.h>

#include "memory.h"

/* The entry may change under a read without the page doing so, as when it becomes dirty. */
#define MAX_RETRIES 2

/* An entry does not tell NUMA balancing's PROT_NONE from mprotect()'s. */
#define may_read(level, entry)                     \
	(level##_access_permitted(entry, false) || \
	 (level##_protnone(entry) && num_online_nodes() > 1))

#define raw_value(entry) (*(const u64 *)&(entry))

/* Where a level is folded, a lockless step down leads to our @copy of the @parent entry. */
static __always_inline void *in_table(void *entry, const void *copy, void *parent)
{
	return entry == copy ? parent : entry;
}

/* Not every kernel marks a huge mapping of a device as special. */
static noinline bool set_part_of_huge_page(struct sp_page *page, unsigned long first_pfn,
					   u64 offset, const void *entry, u64 value)
{
	return pfn_valid(first_pfn) && sp_is_ram(first_pfn) &&
	       sp_page_set(page, first_pfn + (offset >> PAGE_SHIFT), entry, value);
}

static __always_inline bool find_in_ptes(struct sp_page *page, pmd_t pmd, u64 address)
{
	const pte_t *entry = pte_offset_kernel(&pmd, address);
	pte_t pte = READ_ONCE(*entry);
	unsigned long pfn;

	if (!may_read(pte, pte))
		return false;
	pfn = pte_pfn(pte);
	return (pte_special(pte) ? is_zero_pfn(pfn) : sp_is_ram(pfn)) &&
	       sp_page_set(page, pfn, entry, raw_value(pte));
}

static __always_inline bool find_in_pmds(struct sp_page *page, pmd_t *entry, u64 address)
{
	pmd_t pmd = READ_ONCE(*entry);

	if (likely(!pmd_bad(pmd)))
		return find_in_ptes(page, pmd, address);
	return may_read(pmd, pmd) && set_part_of_huge_page(page, pmd_pfn(pmd), address & ~PMD_MASK,
							   entry, raw_value(pmd));
}

static __always_inline bool find_in_puds(struct sp_page *page, pud_t *entry, u64 address)
{
	pud_t pud = READ_ONCE(*entry);

	if (!pud_present(pud))
		return false;
	if (unlikely(pud_leaf(pud)))
		return pud_access_permitted(pud, false) &&
		       set_part_of_huge_page(page, pud_pfn(pud), address & ~PUD_MASK, entry,
					     raw_value(pud));
	/* arm64's helpers before 5.18 take an inaccessible block for a table. */
	if (unlikely(pud_bad(pud)))
		return false;
	return find_in_pmds(page, in_table(pmd_offset_lockless(entry, pud, address), &pud, entry),
			    address);
}

static bool find_any_page(struct sp_page *page, u64 address)
{
	pgd_t pgd, *pgd_entry;
	p4d_t p4d, *p4d_entry;
	pud_t *pud_entry;

	pgd_entry = pgd_offset(current->mm, address);
	pgd = READ_ONCE(*pgd_entry);
	if (pgd_none(pgd))
		return false;
	p4d_entry = in_table(p4d_offset_lockless(pgd_entry, pgd, address), &pgd, pgd_entry);
	p4d = READ_ONCE(*p4d_entry);
	if (p4d_none(p4d))
		return false;
	pud_entry = in_table(pud_offset_lockless(p4d_entry, p4d, address), &p4d, p4d_entry);
	return find_in_puds(page, pud_entry, address);
}

static noinline bool find_other_page(struct sp_page *page, u64 address)
{
	page->number = SP_NO_PAGE;
	if (address >= SP_ARCH_USER_END || !find_any_page(page, address))
		return false;
	barrier_nospec();
	page->number = address >> PAGE_SHIFT;
	return true;
}

bool sp_memory_find_page(struct sp_memory *memory, struct sp_page *page, u64 address)
{
	if (unlikely(!sp_memory_find_plain_page(memory, page, address)))
		return find_other_page(page, address);
	/* Nothing that was refused above may be read on speculation. */
	barrier_nospec();
	page->number = address >> PAGE_SHIFT;
	return true;
}

bool sp_memory_read_slowly(struct sp_memory *memory, void *to, u64 from, size_t size)
{
	unsigned int retries = MAX_RETRIES;

	from = sp_arch_untagged(from);
	while (size) {
		struct sp_page *page = &memory->pages[(from >> PAGE_SHIFT) % SP_MEMORY_PAGES];
		size_t offset = offset_in_page(from), part = min(size, PAGE_SIZE - offset);

		if (page->number != from >> PAGE_SHIFT && !sp_memory_find_page(memory, page, from))
			return false;
		if (!sp_copy_nofault(to, page->bytes + offset, part))
			return false;
		if (unlikely(!sp_page_has_stayed(page))) {
			page->number = SP_NO_PAGE;
			if (!retries--)
				return false;
			continue;
		}
		to += part;
		from += part;
		size -= part;
	}
	return true;
}

bool sp_memory_read_once(void *to, u64 from, size_t size)
{
	struct sp_memory memory;
	bool read;

	if (!sp_memory_open(&memory))
		return false;
	read = sp_memory_read_slowly(&memory, to, from, size);
	sp_memory_close(&memory);
	return read;
}

bool sp_memory_finds_again(struct sp_memory *memory, struct sp_page *page)
{
	const u8 *bytes = page->bytes;

	return sp_memory_find_page(memory, page, page->number << PAGE_SHIFT) &&
	       page->bytes == bytes;
}

bool sp_scan_turn_page(struct sp_scan *scan, u64 from)
{
	from = sp_arch_untagged(from);
	if (!IS_ALIGNED(from, sizeof(u64)))
		return sp_memory_read_slowly(scan->memory, &scan->word, from, sizeof(u64));
	if (!sp_scan_end(scan) || !sp_memory_find_page(scan->memory, &scan->page, from))
		return false;
	scan->address = from & PAGE_MASK;
	return sp_load_nofault(&scan->word, scan->page.bytes + (from & (PAGE_SIZE - sizeof(u64))),
			       sizeof(u64));
}
