// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * A walk tracks only the instruction, stack and frame pointers. When it meets a rule that needs
 * more, it brings all registers up to date by replaying the frames so far through their full CFI.
 */
#include "unwind/walk.h"

#include "unwind/cfi/cfi.h"
#include "unwind/instructions/arch.h"
#include "unwind/signal.h"
#include "unwind/step.h"

#define CONVINCING_FRAMES 5
#define MAX_DESCENTS 256
#define ALWAYS_INLINE inline __attribute__((always_inline))

static struct unwind_cursor cursor_of(const struct unwind_registers *registers)
{
	struct unwind_cursor cursor = { registers->value[REGISTER_PC],
					registers->value[REGISTER_SP], 0 };

	unwind_register_get(registers, REGISTER_FP, &cursor.fp);
	return cursor;
}

static void set_registers(struct unwind_registers *registers, const struct unwind_cursor *cursor,
			  uint64_t kept)
{
	registers->valid &= kept;
	unwind_register_set(registers, REGISTER_PC, cursor->pc);
	unwind_register_set(registers, REGISTER_SP, cursor->sp);
	unwind_register_set(registers, REGISTER_FP, cursor->fp);
}

static ALWAYS_INLINE enum unwind_end follow_rule(const struct stackpulse_rule *rule,
						 const struct unwind_stack *stack,
						 struct unwind_cursor *cursor)
{
	bool from_fp = rule->kind == RULE_FROM_FP || rule->kind == RULE_DEDUCED_FROM_FP;

	return follow_offsets(rule, from_fp ? cursor->fp : cursor->sp, stack, cursor);
}

static bool interrupts_caller(const struct unwind_site *site)
{
	return site->rule.kind == RULE_SIGNAL || site->rule.kind == RULE_INJECTED;
}

bool walk_at_leaf(const struct walk *walk)
{
	return walk->count == 1 ? !walk->input->in_call
				: interrupts_caller(walk->sites[walk->count - 2]);
}

bool walk_leaf_register(const struct walk *walk, unsigned int number, uint64_t *value)
{
	return walk->replayed == walk->count - 1 && walk_at_leaf(walk) &&
	       unwind_register_get(&walk->input->registers, number, value);
}

bool walk_link_register(const struct walk *walk, uint64_t *value)
{
	return HAS_LINK_REGISTER && walk_leaf_register(walk, REGISTER_RETURN, value);
}

enum unwind_end walk_follow(const struct walk *walk, const struct stackpulse_rule *rule,
			    uint64_t base, struct unwind_cursor *cursor)
{
	if (!rule->return_offset && !walk_link_register(walk, &cursor->pc))
		return UNWIND_BAD_INFO;
	return follow_offsets(rule, base, &walk->input->stack, cursor);
}

enum unwind_end walk_restart(struct walk *walk, const struct unwind_cursor *cursor)
{
	set_registers(&walk->input->registers, cursor, 0);
	walk->replayed = walk->count;
	return UNWIND_STEPPED;
}

void walk_guess(struct walk *walk)
{
	if (!walk->first_guess)
		walk->first_guess = walk->count;
}

static enum unwind_end step_all_registers(struct unwind_site *site, struct unwind_input *input)
{
	struct unwind_registers *registers = &input->registers;
	struct unwind_cursor cursor = cursor_of(registers);
	enum unwind_end end;

	if (site->row && site->row->has_cfi) {
		Dwarf_Frame *cfi = sp_work_allowed() ? unwind_site_cfi(site) : NULL;

		return cfi ? unwind_cfi_step(cfi, &input->stack, registers) : UNWIND_BAD_INFO;
	}
	if (site->rule.kind == RULE_SIGNAL)
		return unwind_arch_step_signal(&input->stack, registers);

	if (!site->rule.return_offset &&
	    !unwind_register_get(registers, REGISTER_RETURN, &cursor.pc))
		return UNWIND_BAD_INFO;
	end = follow_rule(&site->rule, &input->stack, &cursor);
	set_registers(registers, &cursor, CALLEE_SAVED_REGISTERS);
	return end;
}

/* Replays through the last frame. */
static enum unwind_end replay(struct walk *walk, struct unwind_cursor *cursor)
{
	struct unwind_input *input = walk->input;
	struct unwind_cursor callee = *cursor;

	while (walk->replayed < walk->count) {
		enum unwind_end end = step_all_registers(walk->sites[walk->replayed++], input);

		if (end != UNWIND_STEPPED)
			return end;
		input->registers.value[REGISTER_PC] &= input->code_mask;
	}
	*cursor = cursor_of(&input->registers);
	return cursor->sp == callee.sp && cursor->pc == callee.pc ? UNWIND_BAD_INFO
								  : UNWIND_STEPPED;
}

/* A leaf's link register is at hand without a replay. */
static enum unwind_end step_by_link_register(struct walk *walk, struct unwind_site *site,
					     struct unwind_cursor *cursor)
{
	if (!walk_link_register(walk, &cursor->pc))
		return replay(walk, cursor);
	if (!cursor->pc && unwind_site_has(site, TRAIT_ENTRY))
		return UNWIND_ROOT;
	return follow_rule(&site->rule, &walk->input->stack, cursor);
}

/* After a plain rule has failed. The frame pointer may lead to another stack, or be lost. */
static enum unwind_end step_again(struct walk *walk, const struct stackpulse_rule *rule,
				  struct unwind_cursor *cursor)
{
	const struct unwind_stack *stack = &walk->input->stack;
	enum unwind_end end;

	if (rule->kind != RULE_FROM_FP)
		return follow_rule(rule, stack, cursor);
	if (walk->lost_fp && !cursor->fp) {
		if (!walk_find_lost_fp(walk, rule, cursor))
			return UNWIND_OTHER_STACK;
		end = follow_rule(rule, stack, cursor);
		return end == UNWIND_STEPPED ? walk_restart(walk, cursor) : end;
	}
	if (!unwind_is_other_stack(cursor->sp, cursor->fp + rule->cfa_offset) ||
	    ++walk->descents > MAX_DESCENTS)
		return follow_rule(rule, stack, cursor);
	cursor->sp = 0;
	return follow_rule(rule, stack, cursor) == UNWIND_STEPPED ? UNWIND_STEPPED
								  : UNWIND_OTHER_STACK;
}

static enum unwind_end step_unusual(struct walk *walk, struct unwind_cursor *cursor)
{
	struct unwind_site *site = walk->sites[walk->count - 1];

	if (site->rule.kind == RULE_ROOT)
		return UNWIND_ROOT;
	if (site->rule.kind >= RULE_OF_RUNTIME && site->row->runtime->steps_quickly)
		return site->row->runtime->step(walk, cursor);
	if (!sp_work_allowed())
		return UNWIND_OVER_BUDGET;
	switch (site->rule.kind) {
	case RULE_FILE_UNREADABLE:
		return UNWIND_FILE_UNREADABLE;
	case RULE_BETWEEN_STACKS:
		return UNWIND_OTHER_STACK;
	case RULE_FROM_SP:
	case RULE_FROM_FP:
		return site->rule.return_offset ? step_again(walk, &site->rule, cursor)
						: step_by_link_register(walk, site, cursor);
	case RULE_JUMPS_BACK:
		return walk_leaf_register(walk, site->rule.return_offset, &cursor->pc) &&
				       walk_caller_at(walk, cursor->pc)
			       ? walk_restart(walk, cursor)
			       : UNWIND_OTHER_STACK;
	case RULE_EXCEPTION:
		return walk_step_exception(walk, cursor);
	case RULE_GENERAL:
	case RULE_SIGNAL:
		return replay(walk, cursor);
	case RULE_DEDUCED_FROM_SP:
	case RULE_DEDUCED_FROM_FP:
	case RULE_UNKNOWN:
		return walk_step_without_table(walk, cursor);
	default:
		return site->row->runtime->step(walk, cursor);
	}
}

static inline bool is_plain(const struct unwind_site *site)
{
	return site->rule.kind <= RULE_FROM_FP && site->rule.return_offset;
}

/*
 * Takes the callers that lie in @mapping, have been met before and have plain rules, from a copy
 * that is in one piece. This loop calls nothing, so it needs little more than the CPU's registers.
 */
static ALWAYS_INLINE size_t take_plain_callers(const struct walk *walk,
					       const struct unwind_mapping *mapping,
					       struct unwind_cursor *from, uint32_t *frames,
					       size_t count, bool has_trail)
{
	const struct stackpulse_segment segment = *walk->input->stack.segments;
	const struct unwind_stack stack = { &segment, 1 };
	const struct unwind_file file = { .sites = mapping->file->sites,
					  .mask = mapping->file->mask };
	const uint64_t first = mapping->start + 1, size = mapping->size, offset = mapping->offset;
	const uint64_t code_mask = walk->input->code_mask;
	const struct unwind_trail trail = walk->input->trail;
	struct unwind_site **sites = walk->sites;
	struct unwind_cursor cursor = *from;

	/* So that no read has to ask. */
	if (segment.size < sizeof(uint64_t))
		return count;
	for (; count < UNWIND_MAX_FRAMES && cursor.pc - first < size; count++) {
		struct unwind_site *site = *unwind_file_slot(&file, cursor.pc - first + offset);

		if (has_trail)
			walk_note_trail(&trail, count, cursor);
		if (G_UNLIKELY(!site || !is_plain(site) ||
			       follow_rule(&site->rule, &stack, &cursor) != UNWIND_STEPPED))
			break;
		cursor.pc &= code_mask;
		sites[count] = site;
		frames[count] = site->frame;
	}
	*from = cursor;
	return count;
}

static G_GNUC_NO_INLINE size_t walk_plain_callers(const struct walk *walk,
						  const struct unwind_mapping *mapping,
						  struct unwind_cursor *from, uint32_t *frames,
						  size_t count)
{
	return take_plain_callers(walk, mapping, from, frames, count, false);
}

static G_GNUC_NO_INLINE size_t trail_plain_callers(const struct walk *walk,
						   const struct unwind_mapping *mapping,
						   struct unwind_cursor *from, uint32_t *frames,
						   size_t count)
{
	return take_plain_callers(walk, mapping, from, frames, count, true);
}

static enum unwind_end walk_frames(struct walk *walk)
{
	uint32_t *frames = walk->frames;
	const struct unwind_input *input = walk->input;
	struct unwind_cursor cursor = cursor_of(&input->registers);
	struct unwind_mapping mapping = { 0 };
	enum unwind_end end = UNWIND_STEPPED;
	uint64_t address = cursor.pc - input->in_call, callee_address = input->callee_address;
	size_t count = 0;

	while (end == UNWIND_STEPPED) {
		struct unwind_site *site;

		if (count == UNWIND_MAX_FRAMES) {
			end = UNWIND_BAD_INFO;
			break;
		}
		if ((address - mapping.start >= mapping.size &&
		     !input->find_mapping(input->data, address, &mapping)) ||
		    (G_UNLIKELY(cursor.pc == mapping.start + mapping.size) &&
		     walk_trampoline_follows(input, &mapping))) {
			struct unwind_cursor probed = cursor;

			walk->count = count;
			end = address == cursor.pc
				      ? UNWIND_UNMAPPED
				      : walk_undo_return_probe(walk, callee_address, &probed);
			cursor = probed;
			address = cursor.pc - 1;
			if (end == UNWIND_STEPPED &&
			    !input->find_mapping(input->data, address, &mapping))
				end = UNWIND_UNMAPPED;
			if (end != UNWIND_STEPPED)
				break;
		}
		site = unwind_file_site(mapping.file, address - mapping.start + mapping.offset,
					address != cursor.pc);
		if (!site) {
			end = UNWIND_OVER_BUDGET;
			break;
		}
		callee_address = address;
		if (input->trail.pcs)
			walk_note_trail(&input->trail, count, cursor);
		walk->sites[count] = site;
		frames[count++] = site->frame;

		/* A call may be its function's last instruction, so look inside the call. */
		if (G_LIKELY(is_plain(site) &&
			     follow_rule(&site->rule, &input->stack, &cursor) == UNWIND_STEPPED)) {
			cursor.pc &= input->code_mask;
			if (cursor.pc - mapping.start < mapping.size && input->stack.count == 1) {
				struct unwind_cursor stepped = cursor;

				count = input->trail.pcs
						? trail_plain_callers(walk, &mapping, &stepped,
								      frames, count)
						: walk_plain_callers(walk, &mapping, &stepped,
								     frames, count);
				cursor = stepped;
				callee_address = walk->sites[count - 1]->offset - mapping.offset +
						 mapping.start;
			}
			address = cursor.pc - 1;
		} else {
			/* A copy, so that the usual step can keep the cursor in registers. */
			struct unwind_cursor stepped = cursor;

			walk->count = count;
			if (site->rule.kind == RULE_OF_SOURCE) {
				end = site->file->source.step(site->file->source.data, walk,
							      &stepped, &frames[count - 1]);
				count = walk->count - !frames[count - 1];
			} else {
				end = step_unusual(walk, &stepped);
				count = walk->count;
			}
			/* It may have passed over a caller that it could not look at. */
			if (end != UNWIND_ROOT && sp_work_was_refused())
				end = UNWIND_OVER_BUDGET;
			cursor = stepped;
			cursor.pc &= input->code_mask;
			address = cursor.pc - !interrupts_caller(site);
		}
	}
	walk->count = count;
	return end;
}

static enum unwind_end walk_and_judge(struct unwind_input *input, struct unwind_site **sites,
				      uint32_t *frames, size_t *count)
{
	struct walk walk = { .input = input, .sites = sites, .frames = frames };
	bool result_is_zero = !input->in_call && !input->registers.value[0];
	enum unwind_end end = walk_frames(&walk);

	*count = walk.count;
	if (end == UNWIND_ROOT && !walk.first_guess)
		return walk.flaw ?: end;
	if (sp_work_was_refused()) {
		*count = walk.first_guess ?: walk.count;
		return UNWIND_OVER_BUDGET;
	}
	/* A new thread, which clone() gave 0, has no caller. */
	if (*count && result_is_zero && unwind_site_has(walk.sites[0], TRAIT_AFTER_CLONE)) {
		*count = 1;
		return UNWIND_ROOT;
	}
	/* glibc's CFI does not say that this is a coroutine's root. */
	if (*count && unwind_site_has(walk.sites[*count - 1], TRAIT_CONTEXT_START))
		end = UNWIND_ROOT;
	if (walk.flaw) {
		*count = end != UNWIND_ROOT && walk.first_guess ? walk.first_guess : walk.count;
		return walk.flaw;
	}
	if (!walk.first_guess)
		return end;
	if (end == UNWIND_ROOT)
		return walk.first_guess == walk.last_probe ? UNWIND_RETURN_PROBE
							   : UNWIND_GUESSED_ROOT;
	/* So long a chain is no accident, though it runs beyond the copy. */
	if (end == UNWIND_NOT_COPIED && walk.last_record &&
	    walk.count - walk.first_guess >= CONVINCING_FRAMES)
		return end;
	*count = walk.first_guess;
	return walk.first_guess == walk.last_probe ? UNWIND_RETURN_PROBE : UNWIND_NO_INFO;
}

enum unwind_end unwind_walk(struct unwind_input *input,
			    struct unwind_site *sites[UNWIND_MAX_FRAMES],
			    uint32_t frames[UNWIND_MAX_FRAMES], size_t *count)
{
	struct unwind_registers first;
	enum unwind_end end;

	if (!input->in_kernel)
		return walk_and_judge(input, sites, frames, count);
	first = input->registers;
	end = walk_and_judge(input, sites, frames, count);
	if (!*count ||
	    !unwind_is_between_contexts(&first, &input->stack, sites[0]->rule.kind == RULE_SIGNAL))
		return end;
	*count = 1;
	return UNWIND_OTHER_STACK;
}
