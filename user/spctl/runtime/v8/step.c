// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "step.h"

#include "layout.h"

/*
 * On arm64, the code through which C++ enters JavaScript saves registers above its frame record, so
 * only the caller's own record tells where the caller's stack pointer was.
 */
static void find_native_sp(const struct walk *walk, struct unwind_cursor *cursor)
{
	const struct unwind_site *caller = walk_caller_at(walk, cursor->pc);

	if (caller && caller->rule.kind == RULE_FROM_SP && caller->rule.fp_offset)
		cursor->sp = cursor->fp - caller->rule.fp_offset - caller->rule.cfa_offset;
}

enum unwind_end v8_step_framed(struct walk *walk, struct unwind_cursor *cursor)
{
	static const struct stackpulse_rule record = { RULE_FROM_FP, 2 * V8_WORD, -V8_WORD,
						       -2 * V8_WORD };
	enum unwind_end end;

	/* While a frame is being deoptimised, the frame pointer outlasts it. */
	if (cursor->fp < cursor->sp || cursor->fp % V8_WORD)
		return UNWIND_NO_INFO;
	end = follow_offsets(&record, cursor->fp, &walk->input->stack, cursor);
	if (end != UNWIND_STEPPED)
		return end;
	if (HAS_LINK_REGISTER)
		find_native_sp(walk, cursor);
	return walk_restart(walk, cursor);
}

bool v8_step_frameless(struct walk *walk, struct v8_leaf leaf, struct unwind_cursor *cursor)
{
	const struct value where = leaf.return_address;
	struct unwind_cursor caller = *cursor;

	if (where.kind == VALUE_SAVED && where.base == REGISTER_SP) {
		caller.sp += where.offset + V8_WORD;
		if (!unwind_stack_read(&walk->input->stack, caller.sp - V8_WORD, &caller.pc))
			return false;
	} else if (where.kind != VALUE_REGISTER || where.offset ||
		   !walk_leaf_register(walk, where.base, &caller.pc)) {
		return false;
	}
	if (!walk_caller_at(walk, caller.pc))
		return false;
	if (HAS_LINK_REGISTER)
		find_native_sp(walk, &caller);
	*cursor = caller;
	walk_restart(walk, cursor);
	return true;
}
