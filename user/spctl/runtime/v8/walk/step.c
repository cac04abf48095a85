// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "step.h"

#include "runtime/v8/code/code.h"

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

static inline enum unwind_end follow_record(const struct walk *walk, struct unwind_cursor *cursor)
{
	struct v8_frame_record record;

	/* While a frame is being deoptimised, the frame pointer outlasts it. */
	if (cursor->fp < cursor->sp || cursor->fp % V8_WORD)
		return UNWIND_NO_INFO;
	if (!unwind_stack_copy(&walk->input->stack, cursor->fp, &record, sizeof(record)))
		return UNWIND_NOT_COPIED;
	*cursor = (struct unwind_cursor){ record.return_address & walk->input->code_mask,
					  cursor->fp + sizeof(record), record.caller_fp };
	return UNWIND_STEPPED;
}

static enum unwind_end end_step(struct walk *walk, struct unwind_cursor *cursor)
{
	if (HAS_LINK_REGISTER)
		find_native_sp(walk, cursor);
	return walk_restart(walk, cursor);
}

enum unwind_end v8_step_builtin(struct walk *walk, struct unwind_cursor *cursor)
{
	const bool is_caller = !walk_at_leaf(walk);
	const uint64_t pc = cursor->pc;
	struct unwind_cursor caller = *cursor;
	enum unwind_end end;

	do
		end = follow_record(walk, &caller);
	while (end == UNWIND_STEPPED && is_caller && caller.pc == pc &&
	       walk_repeat_site(walk, caller));
	*cursor = caller;
	return end == UNWIND_STEPPED ? end_step(walk, cursor) : end;
}

static inline bool returns_to_code(struct v8_process *process, uint64_t pc)
{
	const struct v8_code *code = v8_recent_code(process, pc - 1);

	return code && !v8_code_is_stale(process, code);
}

enum unwind_end v8_step_generated(struct walk *walk, struct v8_process *process,
				  struct unwind_cursor *cursor)
{
	struct unwind_cursor caller = *cursor;
	enum unwind_end end;

	do
		end = follow_record(walk, &caller);
	while (end == UNWIND_STEPPED && returns_to_code(process, caller.pc) &&
	       walk_repeat_site(walk, caller));
	*cursor = caller;
	return end == UNWIND_STEPPED ? end_step(walk, cursor) : end;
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
