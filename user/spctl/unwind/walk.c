// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * A walk tracks only the instruction, stack and frame pointers. When it meets a rule that needs
 * more, it brings all registers up to date by replaying the frames so far through their full CFI.
 */
#include "unwind/walk.h"

#include "unwind/arch.h"
#include "unwind/cfi.h"

/* Entry code may realign the stack before its first call. */
#define ENTRY_STACK_SLACK 16

struct unwinder {
	struct unwind_site *sites[UNWIND_MAX_FRAMES];
};

struct cursor {
	uint64_t pc, sp, fp; /* fp is 0 where it is not known */
};

struct walk {
	struct unwind_input *input;
	struct unwind_site **sites;
	size_t replayed;    /* the frame that input->registers belong to */
	size_t first_guess; /* frames up to there are certain; 0 while all are */
};

struct unwinder *unwinder_new(void)
{
	return g_new(struct unwinder, 1);
}

void unwinder_free(struct unwinder *unwinder)
{
	g_free(unwinder);
}

static struct cursor cursor_of(const struct unwind_registers *registers)
{
	struct cursor cursor = { registers->value[REGISTER_PC], registers->value[REGISTER_SP], 0 };

	unwind_register_get(registers, REGISTER_FP, &cursor.fp);
	return cursor;
}

/* Leaves the instruction pointer alone if the return address is in the link register. */
static inline enum unwind_end follow_rule(const struct unwind_rule *rule,
					  const struct unwind_stack *stack, struct cursor *cursor)
{
	uint64_t cfa = (rule->kind == RULE_FROM_SP ? cursor->sp : cursor->fp) + rule->cfa_offset;

	if (rule->return_offset) {
		if (cfa <= cursor->sp)
			return UNWIND_BAD_INFO;
		if (!unwind_stack_read(stack, cfa + rule->return_offset, &cursor->pc))
			return UNWIND_NOT_COPIED;
	}
	if (rule->fp_offset && !unwind_stack_read(stack, cfa + rule->fp_offset, &cursor->fp))
		cursor->fp = 0;
	cursor->sp = cfa;
	return UNWIND_STEPPED;
}

static enum unwind_end step_all_registers(struct unwind_site *site, struct unwind_input *input)
{
	struct unwind_registers *registers = &input->registers;
	struct cursor cursor = cursor_of(registers);
	enum unwind_end end;

	if (site->has_cfi)
		return unwind_site_row(site) ? unwind_cfi_step(site->row, &input->stack, registers)
					     : UNWIND_BAD_INFO;
	if (site->rule.kind == RULE_SIGNAL)
		return unwind_arch_step_signal(&input->stack, registers);

	if (!site->rule.return_offset &&
	    !unwind_register_get(registers, REGISTER_RETURN, &cursor.pc))
		return UNWIND_BAD_INFO;
	end = follow_rule(&site->rule, &input->stack, &cursor);
	registers->valid &= site->rule.kind == RULE_GUESS ? 0 : CALLEE_SAVED_REGISTERS;
	unwind_register_set(registers, REGISTER_PC, cursor.pc);
	unwind_register_set(registers, REGISTER_SP, cursor.sp);
	unwind_register_set(registers, REGISTER_FP, cursor.fp);
	return end;
}

/* Replays through the last of @count frames. */
static enum unwind_end replay(struct walk *walk, size_t count, struct cursor *cursor)
{
	struct unwind_input *input = walk->input;
	struct cursor callee = *cursor;

	while (walk->replayed < count) {
		enum unwind_end end = step_all_registers(walk->sites[walk->replayed++], input);

		if (end != UNWIND_STEPPED)
			return end;
		input->registers.value[REGISTER_PC] &= input->code_mask;
	}
	*cursor = cursor_of(&input->registers);
	return cursor->sp == callee.sp && cursor->pc == callee.pc ? UNWIND_BAD_INFO
								  : UNWIND_STEPPED;
}

/* Whether this is the first frame of the process, which entry code does not always say. */
static bool is_entry(const struct unwind_site *site, const struct unwind_input *input, uint64_t sp)
{
	return site->near_entry && input->initial_sp - sp <= ENTRY_STACK_SLACK;
}

static enum unwind_end step_unusual(struct walk *walk, size_t count, struct cursor *cursor)
{
	const struct unwind_site *site = walk->sites[count - 1];
	const struct unwind_input *input = walk->input;

	switch (site->rule.kind) {
	case RULE_ROOT:
		return UNWIND_ROOT;
	case RULE_FILE_UNREADABLE:
		return UNWIND_FILE_UNREADABLE;
	case RULE_GUESS:
		if (is_entry(site, input, cursor->sp))
			return UNWIND_ROOT;
		if (!walk->first_guess)
			walk->first_guess = count;
		return follow_rule(&site->rule, &input->stack, cursor);
	case RULE_FROM_SP:
	case RULE_FROM_FP:
		/* A leaf's link register is at hand without a replay. */
		if (count > 1 || REGISTER_RETURN == REGISTER_PC ||
		    !unwind_register_get(&input->registers, REGISTER_RETURN, &cursor->pc))
			return replay(walk, count, cursor);
		if (!cursor->pc && is_entry(site, input, cursor->sp))
			return UNWIND_ROOT;
		return follow_rule(&site->rule, &input->stack, cursor);
	default:
		return replay(walk, count, cursor);
	}
}

static enum unwind_end walk_frames(struct walk *walk, uint32_t *frames, size_t *result_count)
{
	const struct unwind_input *input = walk->input;
	struct cursor cursor = cursor_of(&input->registers);
	struct unwind_mapping mapping = { 0 };
	enum unwind_end end = UNWIND_STEPPED;
	uint64_t address = cursor.pc;
	size_t count = 0;

	while (end == UNWIND_STEPPED) {
		struct unwind_site *site;

		if (count == UNWIND_MAX_FRAMES) {
			end = UNWIND_BAD_INFO;
			break;
		}
		if (address - mapping.start >= mapping.size &&
		    !input->find_mapping(input->data, address, &mapping)) {
			end = UNWIND_UNMAPPED;
			break;
		}
		site = unwind_file_site(mapping.file, address - mapping.start + mapping.offset);
		walk->sites[count] = site;
		frames[count++] = site->frame;

		if (G_LIKELY(site->rule.kind <= RULE_FROM_FP && site->rule.return_offset)) {
			end = follow_rule(&site->rule, &input->stack, &cursor);
		} else {
			/* A copy, so that the usual step can keep the cursor in registers. */
			struct cursor stepped = cursor;

			end = step_unusual(walk, count, &stepped);
			cursor = stepped;
		}
		cursor.pc &= input->code_mask;
		/* A call may be its function's last instruction, so look inside the call. */
		address = cursor.pc - (site->rule.kind != RULE_SIGNAL);
	}
	*result_count = count;
	return end;
}

enum unwind_end unwind_walk(struct unwinder *unwinder, struct unwind_input *input,
			    uint32_t frames[UNWIND_MAX_FRAMES], size_t *count)
{
	struct walk walk = { .input = input, .sites = unwinder->sites };
	bool result_is_zero = !input->registers.value[0];
	enum unwind_end end = walk_frames(&walk, frames, count);

	if (*count && walk.sites[0]->rule.after_clone && result_is_zero) {
		*count = 1;
		return UNWIND_ROOT;
	}
	if (!walk.first_guess)
		return end;
	if (end == UNWIND_ROOT)
		return UNWIND_GUESSED_ROOT;
	*count = walk.first_guess;
	return UNWIND_NO_INFO;
}
