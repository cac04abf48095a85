// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Steps from code that no table describes. Each result must be a place that a call returns to. */
#include "unwind/step.h"

#define WORD 8
#define MAX_SCAN 4096

/* A frame record is the caller's frame pointer, then the return address. */
static const struct stackpulse_rule frame_record = { RULE_FROM_FP, 16, -8, -16 };
static const struct stackpulse_rule no_frame = { RULE_FROM_SP, HAS_LINK_REGISTER ? 0 : WORD,
						 HAS_LINK_REGISTER ? 0 : -WORD, 0 };

/* NULL unless @pc can be a return address. */
static struct unwind_site *caller_at(const struct walk *walk, uint64_t pc)
{
	const struct unwind_input *input = walk->input;
	uint64_t address = (pc & input->code_mask) - 1;
	struct unwind_mapping mapping;
	struct unwind_site *site;

	if (!input->find_mapping(input->data, address, &mapping))
		return NULL;
	site = unwind_file_site(mapping.file, address - mapping.start + mapping.offset, true);
	return unwind_site_has(site, TRAIT_RETURN_ADDRESS) ? site : NULL;
}

/* Moves @cursor only if the rule leads to a caller, and returns that. */
static struct unwind_site *try_rule(const struct walk *walk, const struct stackpulse_rule *rule,
				    struct unwind_cursor *cursor, enum unwind_end *end)
{
	bool from_fp = rule->kind == RULE_FROM_FP || rule->kind == RULE_DEDUCED_FROM_FP;
	struct unwind_cursor stepped = *cursor;
	struct unwind_site *caller;

	*end = walk_follow(walk, rule, from_fp ? cursor->fp : cursor->sp, &stepped);
	caller = *end == UNWIND_STEPPED ? caller_at(walk, stepped.pc) : NULL;
	if (caller)
		*cursor = stepped;
	return caller;
}

bool walk_try(const struct walk *walk, const struct stackpulse_rule *rule,
	      struct unwind_cursor *cursor)
{
	enum unwind_end end;

	return try_rule(walk, rule, cursor, &end);
}

/*
 * A function that never returns shows no way to its caller. But if the first return address above
 * it is a root's, there is no room for any other frame.
 */
static bool step_to_root(const struct walk *walk, struct unwind_cursor *cursor)
{
	const struct unwind_site *caller = NULL;
	uint64_t slot = cursor->sp, word;

	if (walk_link_register(walk, &word))
		caller = caller_at(walk, word);
	for (; !caller && slot - cursor->sp < MAX_SCAN; slot += WORD) {
		if (!unwind_stack_read(&walk->input->stack, slot, &word))
			return false;
		caller = caller_at(walk, word);
	}
	if (!caller || caller->rule.kind != RULE_ROOT)
		return false;
	*cursor = (struct unwind_cursor){ word, slot, 0 };
	return true;
}

static bool step_by_frame_pointer(const struct walk *walk, struct unwind_cursor *cursor)
{
	enum unwind_end end;
	const struct unwind_site *caller = try_rule(walk, &frame_record, cursor, &end);

	/* arm64 puts the record anywhere in a frame, so only the caller's own can tell its SP. */
	if (HAS_LINK_REGISTER && caller && caller->rule.kind == RULE_FROM_SP &&
	    caller->rule.fp_offset)
		cursor->sp = cursor->fp - caller->rule.fp_offset - caller->rule.cfa_offset;
	return caller;
}

/* A leaf that has no frame yet, or none at all, still has its caller's frame pointer. */
static bool step_from_frameless_leaf(const struct walk *walk, struct unwind_cursor *cursor)
{
	struct unwind_cursor stepped = *cursor, framed = *cursor;
	const struct unwind_site *caller;
	enum unwind_end end;

	caller = walk_at_leaf(walk) ? try_rule(walk, &no_frame, &stepped, &end) : NULL;
	/* The link register may as well be a copy of the record's, or left by a finished call. */
	if (!caller || (HAS_LINK_REGISTER &&
			(caller->rule.kind == RULE_UNKNOWN ||
			 (step_by_frame_pointer(walk, &framed) && framed.pc == stepped.pc))))
		return false;
	*cursor = stepped;
	return true;
}

enum unwind_end walk_step_without_table(struct walk *walk, struct unwind_cursor *cursor)
{
	const struct unwind_site *site = walk->sites[walk->count - 1];
	const struct stackpulse_rule *rule = &site->rule;
	bool generated = !site->file->table;
	enum unwind_end end = UNWIND_NO_INFO;

	/* Generated code may have changed between the sample and the reading of it. */
	if (generated)
		walk_guess(walk);
	if (rule->kind != RULE_UNKNOWN && try_rule(walk, rule, cursor, &end)) {
		/* Code that has saved nothing has changed none of the registers that it must keep.
		 */
		bool saved_nothing = rule->kind == RULE_DEDUCED_FROM_SP &&
				     rule->cfa_offset == no_frame.cfa_offset;

		return saved_nothing ? UNWIND_STEPPED : walk_restart(walk, cursor);
	}
	if (end == UNWIND_NOT_COPIED && !generated)
		return end;
	if (!generated && step_to_root(walk, cursor))
		return walk_restart(walk, cursor);

	walk_guess(walk);
	if (step_from_frameless_leaf(walk, cursor) || step_by_frame_pointer(walk, cursor))
		return walk_restart(walk, cursor);
	return UNWIND_NO_INFO;
}
