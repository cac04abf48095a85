// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Walks the interrupted thread's user stack by the client's rules. The target chooses every word
 * that is read and the client every rule, so neither can lead outside user memory or make the walk
 * longer than STACKPULSE_MAX_USER_FRAMES steps.
 */
#include <linux/hash.h>
#include <linux/nospec.h>
#include <linux/sizes.h>
#include <linux/slab.h>

#include "arch/arch.h"
#include "mappings.h"
#include "memory.h"
#include "ring.h"
#include "rules.h"
#include "thread.h"
#include "walk.h"

#define CACHE_BITS 12
#define MAX_SLOW_STEPS 16
/* In place of an end: nothing stops the walk. */
#define GO_ON STACKPULSE_WALK_NOT_TRIED

static __always_inline bool stackpulse_read_stack(struct sp_scan *scan, u64 address, u64 *word)
{
	return sp_scan_read_word(scan, word, address);
}

#define STACKPULSE_STACK struct sp_scan *
#include <stackpulse/step.h>

#define NO_SLOT U32_MAX

/*
 * A rule's tag is its address plus one, which for a caller is the return address, plus a salt that
 * is new for each epoch of each code map. So one comparison finds it. A target that makes up an
 * address to match another's tag gets only frames from its own stack, in no mapping.
 *
 * All but the usual rule, a regular one from the stack pointer, have one of these bits flipped.
 */
#define TAG_FROM_FP BIT_ULL(63)
#define TAG_IRREGULAR BIT_ULL(62)

struct cached_rule {
	u64 tag;
	struct stackpulse_rule rule;
	/* From the base, for a regular rule. */
	u32 to_return;
	u32 to_fp;
};

struct sp_walker {
	struct sp_rules *rules;

	/* The walk in hand. */
	struct sp_memory *memory;
	struct sp_scan stack;
	const struct sp_code_map *map;
	u64 salt;
	struct stackpulse_cursor cursor;
	u64 link_register;
	u64 *frames;
	unsigned int count;
	unsigned int room;

	/* Of the frame that a slow step leaves. */
	struct stackpulse_registers registers;
	u64 register_values[SP_ARCH_REGISTERS];

	u64 caller_sps[STACKPULSE_MAX_USER_FRAMES];
	struct cached_rule cache[BIT(CACHE_BITS)] __aligned(2 * sizeof(struct cached_rule));
};

static_assert(offsetofend(struct sp_walker, registers) ==
	      offsetof(struct sp_walker, register_values));

struct sp_walker *sp_walker_create(struct sp_rules *rules, int node)
{
	struct sp_walker *walker = kvzalloc_node(sizeof(*walker), GFP_KERNEL_ACCOUNT, node);

	if (walker)
		walker->rules = rules;
	return walker;
}

static u64 salt_of(u64 epoch)
{
	u64 product = epoch * GOLDEN_RATIO_64;

	return product ^ product >> 32;
}

static __always_inline struct cached_rule *first_slot(struct cached_rule *cache, u64 tag)
{
	return cache + hash_32(tag, CACHE_BITS);
}

static __always_inline struct cached_rule *second_slot(const struct cached_rule *first)
{
	return (struct cached_rule *)((unsigned long)first ^ sizeof(*first));
}

static __always_inline bool holds(const struct cached_rule *slot, u64 tag)
{
	return !((slot->tag ^ tag) & ~(TAG_FROM_FP | TAG_IRREGULAR));
}

/* Whole words, in the frame itself, with the frame pointer below the return address. */
static bool is_regular(const struct stackpulse_rule *rule)
{
	s64 lowest = rule->fp_offset ?: rule->return_offset;

	return rule->kind <= STACKPULSE_RULE_FROM_FP &&
	       IS_ALIGNED(rule->cfa_offset | rule->return_offset | rule->fp_offset, sizeof(u64)) &&
	       rule->return_offset < 0 && lowest <= rule->return_offset &&
	       rule->cfa_offset + lowest >= 0 && rule->cfa_offset < SZ_1G;
}

/* Sets @why if there is none. */
static const struct stackpulse_range *find_range(struct sp_walker *walker, u64 address,
						 enum stackpulse_walk_end *why)
{
	const struct stackpulse_code *code = sp_code_map_find(walker->map, address);

	*why = code ? STACKPULSE_WALK_NO_RULE : STACKPULSE_WALK_NO_MAPPING;
	return code ? sp_rules_find(walker->rules, code->file, address - code->start + code->offset)
		    : NULL;
}

/* Returns GO_ON once the cache has the rule, and otherwise why there is none. */
static noinline enum stackpulse_walk_end fill_cache(struct sp_walker *walker, u64 address)
{
	u64 tag = address + 1 + walker->salt;
	struct cached_rule *slot = first_slot(walker->cache, tag);
	enum stackpulse_walk_end why;
	const struct stackpulse_range *range = find_range(walker, address, &why);
	const struct stackpulse_rule *rule;

	if (!range)
		return why;
	rule = &range->rule;
	if (!is_regular(rule))
		tag ^= TAG_IRREGULAR;
	else if (rule->kind == STACKPULSE_RULE_FROM_FP)
		tag ^= TAG_FROM_FP;
	if (slot->tag)
		*second_slot(slot) = *slot;
	*slot = (struct cached_rule){ tag, *rule, (u32)rule->cfa_offset + rule->return_offset,
				      rule->fp_offset ? (u32)rule->cfa_offset + rule->fp_offset
						      : NO_SLOT };
	return GO_ON;
}

/* A call may be its function's last instruction, so a caller is looked up inside the call. */
static __always_inline u64 rule_address(u64 pc, unsigned int depth)
{
	return pc - !!depth;
}

/* The mask keeps even a mispredicted branch inside the page. */
static __always_inline bool load_in_page(u64 *word, const u8 *bytes, u32 offset)
{
	return sp_load_nofault(word, bytes + (offset & (PAGE_SIZE - sizeof(u64))), sizeof(u64));
}

/*
 * Most of a walk: the steps of stackpulse_step() whose rule is cached, regular and of one kind, and
 * whose frame lies in the page in hand. It stops before any other.
 */
static __always_inline void walk_in_page(struct sp_walker *walker, bool from_fp)
{
	const u64 salt = walker->salt ^ (from_fp ? TAG_FROM_FP : 0), page = walker->stack.address;
	const u8 *bytes = walker->stack.page.bytes;
	/* The index counts up to 0, where these end. */
	u64 *frames = walker->frames + walker->room, *sps = walker->caller_sps + walker->room;
	long i = (long)walker->count - walker->room;
	u64 pc = walker->cursor.pc, fp = walker->cursor.fp;
	u32 sp = walker->cursor.sp - page, fp_slot = NO_SLOT;

	do {
		const u64 tag = pc + salt;
		const struct cached_rule *slot = first_slot(walker->cache, tag);
		u32 base = from_fp ? fp - page : sp, return_slot;

		/* Or the compiler works each field's address out anew. */
		OPTIMIZER_HIDE_VAR(slot);
		frames[i] = pc;
		if (unlikely(slot->tag != tag)) {
			slot = second_slot(slot);
			if (slot->tag != tag)
				goto stop;
		}
		return_slot = base + slot->to_return;
		if (unlikely((from_fp && (fp - page >= PAGE_SIZE || base < sp)) ||
			     (return_slot & ~(PAGE_SIZE - sizeof(u64))) ||
			     !load_in_page(&pc, bytes, return_slot)))
			goto stop;
		/* Steps from the stack pointer need only know where it was last saved. */
		if (slot->to_fp != NO_SLOT) {
			fp_slot = base + slot->to_fp;
			if (from_fp && !load_in_page(&fp, bytes, fp_slot))
				fp = 0;
		}
		sp = base + slot->rule.cfa_offset;
		sps[i] = page + sp;
		pc &= sp_arch_code_mask();
	} while (++i);
stop:
	if (!from_fp && fp_slot != NO_SLOT && !load_in_page(&fp, bytes, fp_slot))
		fp = 0;
	walker->cursor = (struct stackpulse_cursor){ i ? frames[i] : pc, page + sp, fp };
	walker->count = walker->room + i;
}

/* Apart, so that each has all the registers. */
static noinline void walk_from_sp(struct sp_walker *walker)
{
	walk_in_page(walker, false);
}

static noinline void walk_from_fp(struct sp_walker *walker)
{
	walk_in_page(walker, true);
}

/* One step by a cached rule. A frame is added only once its caller is known. */
static enum stackpulse_walk_end step(struct sp_walker *walker, const struct stackpulse_rule *rule)
{
	struct stackpulse_cursor *cursor = &walker->cursor;
	u32 kind = rule->kind;

	walker->frames[walker->count] = cursor->pc;
	if (kind == STACKPULSE_RULE_ROOT) {
		walker->count++;
		return STACKPULSE_WALK_ROOT;
	}
	if (kind > STACKPULSE_RULE_FROM_FP)
		return STACKPULSE_WALK_STUCK;
	if (unlikely(!rule->return_offset)) {
		if (walker->count || !walker->link_register)
			return STACKPULSE_WALK_STUCK;
		cursor->pc = walker->link_register;
	}
	if (stackpulse_step(rule, kind == STACKPULSE_RULE_FROM_SP ? cursor->sp : cursor->fp,
			    &walker->stack, cursor) != STACKPULSE_STEPPED)
		return STACKPULSE_WALK_STUCK;
	cursor->pc &= sp_arch_code_mask();
	walker->caller_sps[walker->count++] = cursor->sp;
	return GO_ON;
}

/* Either adds frames, caches the next one's rule, or ends the walk. */
static enum stackpulse_walk_end advance(struct sp_walker *walker)
{
	const unsigned int count = walker->count;
	u64 address = rule_address(walker->cursor.pc, count), tag = address + 1 + walker->salt;
	const struct cached_rule *slot = first_slot(walker->cache, tag);

	if (count == walker->room)
		return STACKPULSE_WALK_LIMIT;
	if (!holds(slot, tag))
		slot = second_slot(slot);
	if (!holds(slot, tag))
		return fill_cache(walker, address);
	/* A leaf's address is no return address, and it may have to read a register. */
	if (count && (walker->cursor.sp & PAGE_MASK) == walker->stack.address) {
		if (slot->tag == tag)
			walk_from_sp(walker);
		else if (slot->tag == (tag ^ TAG_FROM_FP))
			walk_from_fp(walker);
	}
	return walker->count == count ? step(walker, &slot->rule) : GO_ON;
}

/* Opens a section for as many frames as the ring has room for. */
static struct stackpulse_section *open_frames(struct sp_draft *draft, unsigned int *room)
{
	struct stackpulse_section *section =
		sp_section_open(draft, STACKPULSE_SECTION_USER_FRAMES, sizeof(u64));

	*room = min_t(size_t, STACKPULSE_MAX_USER_FRAMES,
		      1 + (draft->end - draft->next) / sizeof(u64));
	return section;
}

static void close_frames(struct sp_draft *draft, struct stackpulse_section *section,
			 unsigned int count)
{
	sp_draft_rewind(draft, count ? (void *)((u64 *)(section + 1) + count) : section);
	if (count)
		sp_section_close(draft, section);
}

static struct stackpulse_cursor cursor_at(struct pt_regs *user)
{
	return (struct stackpulse_cursor){ instruction_pointer(user), user_stack_pointer(user),
					   frame_pointer(user) };
}

/* The cache has only what a plain step needs. */
static const struct stackpulse_range *range_of_frame(struct sp_walker *walker, unsigned int depth)
{
	enum stackpulse_walk_end why;

	return find_range(walker, rule_address(walker->frames[depth], depth), &why);
}

/* Returns those of @wanted that the frame did not touch. Clears in @valid those that it lost. */
static unsigned long restore_saved(struct sp_walker *walker, unsigned int depth,
				   unsigned long wanted, u64 *values, u64 *valid)
{
	const struct stackpulse_range *range = range_of_frame(walker, depth);
	unsigned int i;

	for (i = 0; i < SP_ARCH_SAVED_REGISTERS; i++) {
		unsigned int number = sp_arch_saved_register(i);
		long words = range ? range->saved[i] : STACKPULSE_REGISTER_LOST;

		if (!words || !(wanted & BIT(i)))
			continue;
		wanted &= ~BIT(i);
		if (words == STACKPULSE_REGISTER_LOST ||
		    !sp_memory_read_word(walker->memory, &values[number],
					 walker->caller_sps[depth] + range->rule.return_offset +
						 words * sizeof(u64)))
			*valid &= ~BIT_ULL(number);
	}
	return wanted;
}

/* The outermost frame that saved a register has the value that its caller left there. */
static u64 restore_all_saved(struct sp_walker *walker, u64 *values)
{
	unsigned long wanted = GENMASK(SP_ARCH_SAVED_REGISTERS - 1, 0);
	unsigned int i, depth = walker->count;
	u64 valid = 0;

	for (i = 0; i < SP_ARCH_SAVED_REGISTERS; i++)
		valid |= BIT_ULL(sp_arch_saved_register(i));
	while (wanted && depth--)
		wanted = restore_saved(walker, depth, wanted, values, &valid);
	return valid;
}

u64 sp_walk_hand_over(struct sp_walker *walker, struct stackpulse_registers *registers)
{
	u64 *values = (u64 *)(registers + 1);
	u64 valid = restore_all_saved(walker, values);

	values[SP_ARCH_PC] = walker->cursor.pc;
	values[SP_ARCH_SP] = walker->cursor.sp;
	values[SP_ARCH_FP] = walker->cursor.fp;
	registers->valid = valid | BIT_ULL(SP_ARCH_PC) | BIT_ULL(SP_ARCH_SP) | BIT_ULL(SP_ARCH_FP);
	return walker->cursor.sp;
}

u64 sp_walk_frame_pointer(const struct sp_walker *walker)
{
	return walker->cursor.fp;
}

static bool find_base(struct sp_walker *walker, const struct stackpulse_range *range,
		      struct pt_regs *user, u64 *base)
{
	unsigned int number = array_index_nospec(range->base_register, SP_ARCH_REGISTERS);

	if (range->rule.kind == STACKPULSE_RULE_FROM_FP) {
		*base = walker->cursor.fp;
		return *base + range->rule.cfa_offset + STACKPULSE_STACKS_APART < walker->cursor.sp;
	}
	if (range->rule.kind <= STACKPULSE_RULE_ROOT)
		return false;
	sp_arch_save_registers(&walker->registers, user);
	if (walker->count)
		sp_walk_hand_over(walker, &walker->registers);
	*base = walker->register_values[number];
	return (walker->registers.valid & BIT_ULL(number)) &&
	       (range->rule.kind == STACKPULSE_RULE_FROM_REGISTER ||
		sp_memory_read_word(walker->memory, base, *base + range->load_offset));
}

/* Takes a step that needs another register, or leads down to another stack. */
static noinline bool step_slowly(struct sp_walker *walker, struct pt_regs *user)
{
	struct stackpulse_cursor cursor = { .fp = walker->cursor.fp };
	const struct stackpulse_range *range;
	enum stackpulse_step result;
	u64 base;

	if (walker->count == walker->room)
		return false;
	walker->frames[walker->count] = walker->cursor.pc;
	range = range_of_frame(walker, walker->count);
	if (!range || !range->rule.return_offset || !find_base(walker, range, user, &base))
		return false;
	result = stackpulse_step(&range->rule, base, &walker->stack, &cursor);
	if (result != STACKPULSE_STEPPED)
		return false;
	cursor.pc &= sp_arch_code_mask();
	walker->cursor = cursor;
	walker->caller_sps[walker->count++] = cursor.sp;
	return true;
}

unsigned int sp_walk(struct sp_walker *walker, struct sp_draft *draft,
		     const struct sp_code_map *map, const struct sp_thread *thread, u8 *end)
{
	struct pt_regs *user = thread->regs;
	unsigned int slow_steps = MAX_SLOW_STEPS;
	struct stackpulse_section *section;
	enum stackpulse_walk_end why;

	*end = STACKPULSE_WALK_NO_MAPPING;
	if (!map)
		return 0;
	*end = STACKPULSE_WALK_STUCK;
	if (!thread->memory)
		return 0;
	section = open_frames(draft, &walker->room);
	if (!section)
		return 0;
	walker->map = map;
	walker->salt = salt_of(sp_code_map_epoch(map));
	walker->cursor = cursor_at(user);
	walker->link_register = sp_arch_link_register(user);
	walker->frames = (u64 *)(section + 1);
	walker->count = 0;

	walker->memory = thread->memory;
	sp_scan_begin(&walker->stack, walker->memory);
	/* A rule that was just cached is found, so every other round takes at least one step. */
	do {
		why = advance(walker);
		if (unlikely(why == STACKPULSE_WALK_STUCK) && slow_steps-- &&
		    step_slowly(walker, user))
			why = GO_ON;
	} while (why == GO_ON);
	*end = why;
	if (unlikely(!sp_scan_end(&walker->stack))) {
		*end = STACKPULSE_WALK_STUCK;
		walker->count = 0;
	}
	close_frames(draft, section, walker->count);
	return walker->count;
}

void sp_walk_add_caller_sps(const struct sp_walker *walker, struct sp_draft *draft,
			    unsigned int count)
{
	size_t size = count * sizeof(*walker->caller_sps);
	struct stackpulse_section *section;

	section = sp_section_open(draft, STACKPULSE_SECTION_CALLER_SPS, size);
	if (!section)
		return;
	memcpy(section + 1, walker->caller_sps, size);
	sp_section_close(draft, section);
}

static noinline unsigned int follow_frame_records(struct sp_memory *memory,
						  struct stackpulse_cursor cursor, u64 *frames,
						  unsigned int room)
{
	/* A frame record is the caller's frame pointer, then the return address. */
	const struct stackpulse_rule record = { STACKPULSE_RULE_FROM_FP, 16, -8, -16 };
	const u64 code_mask = sp_arch_code_mask();
	unsigned int count = 0;
	struct sp_scan stack;

	sp_scan_begin(&stack, memory);
	do
		frames[count++] = cursor.pc & code_mask;
	while (count < room &&
	       stackpulse_step(&record, cursor.fp, &stack, &cursor) == STACKPULSE_STEPPED &&
	       cursor.pc);
	/* The first is from the registers. */
	return sp_scan_end(&stack) ? count : 1;
}

void sp_walk_frame_pointers(struct sp_draft *draft, const struct sp_thread *thread)
{
	struct stackpulse_section *section;
	unsigned int room, count = 0;

	section = open_frames(draft, &room);
	if (!section)
		return;
	if (thread->memory)
		count = follow_frame_records(thread->memory, cursor_at(thread->regs),
					     (u64 *)(section + 1), room);
	/* No copy follows, whose failure would say that the ring cut the walk short. */
	if (count == room && room < STACKPULSE_MAX_USER_FRAMES)
		draft->overflowed = true;
	close_frames(draft, section, count);
}
