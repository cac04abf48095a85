// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "frames.h"

#include "table.h"
#include "unwind/step.h"

#define WORD 8
#define WIDE_CGO_PADDING 40

/* Where asmcgocall keeps the goroutine, or 0 and then its old SP if it stayed on the same stack. */
#define ASMCGOCALL_GOROUTINE (HAS_LINK_REGISTER ? 0 : WORD)
#define ASMCGOCALL_OLD_SP (HAS_LINK_REGISTER ? WORD : 0)

/* Parts of Go's runtime. The offsets are from SP, and hold on the goroutine's stack. */
enum {
	RULE_GO_SYSTEMSTACK = RULE_OF_RUNTIME, /* these five move to the thread's own stack */
	RULE_GO_ASMCGOCALL,
	RULE_GO_WIDE_ASMCGOCALL, /* with 64 bytes on that stack, as on x86-64 before Go 1.22 */
	RULE_GO_MORESTACK,
	RULE_GO_MCALL,
	RULE_GO_VDSO,	  /* so does this, but its offsets are from FP and always hold */
	RULE_GO_CALLBACK, /* it has a frame on each stack, and FP points to the C code's side */
	RULE_GO_CLONE,	  /* a new thread's root, wherever it has no way to return */
	RULE_GO_LOST,	  /* any other function that sets SP */
};

static const struct {
	const char *name;
	uint32_t kind;
} special[] = {
	{ "runtime.goexit", RULE_ROOT },
	{ "runtime.mstart", RULE_ROOT },
	{ "runtime.rt0_go", RULE_ROOT },
	{ "runtime.sigtramp", RULE_FROM_SP }, /* TOPFRAME, but a signal frame follows */
	{ "runtime.sigreturn", RULE_SIGNAL },
	{ "runtime.sigreturn__sigaction", RULE_SIGNAL },
	{ "runtime.asyncPreempt", RULE_INJECTED },
	{ "runtime.sigpanic", RULE_INJECTED },
	{ "runtime.sigpanic0", RULE_INJECTED },
	{ "runtime.systemstack", RULE_GO_SYSTEMSTACK },
	{ "runtime.asmcgocall", RULE_GO_ASMCGOCALL },
	{ "runtime.morestack", RULE_GO_MORESTACK },
	{ "runtime.mcall", RULE_GO_MCALL },
	{ "runtime.nanotime1", RULE_GO_VDSO },
	{ "runtime.walltime", RULE_GO_VDSO },
	{ "runtime.walltime1", RULE_GO_VDSO },
	{ "runtime.vgetrandom1", RULE_GO_VDSO },
	{ "time.now", RULE_GO_VDSO },
	/* These align the stack for C, and keep FP meanwhile as those above do. */
	{ "runtime.callCgoMmap", RULE_GO_VDSO },
	{ "runtime.callCgoMunmap", RULE_GO_VDSO },
	{ "runtime.callCgoSigaction", RULE_GO_VDSO },
	{ "runtime.clone", RULE_GO_CLONE },
	{ "runtime.cgocallback", RULE_GO_CALLBACK },
	{ "crosscall2", RULE_GO_LOST }, /* only its code says where the C caller's FP is */
};

static uint32_t kind_of(const struct go_frame *frame)
{
	/* Where time.now is written in Go, it is an ordinary function. */
	for (size_t i = 0; i < G_N_ELEMENTS(special); i++)
		if (g_str_equal(frame->name, special[i].name) &&
		    (special[i].kind != RULE_GO_VDSO || frame->writes_sp))
			return special[i].kind;
	if (frame->top_frame || g_str_has_prefix(frame->name, "_rt0_"))
		return RULE_ROOT;
	return frame->writes_sp ? RULE_GO_LOST : RULE_FROM_SP;
}

static bool is_called_by_cgocallback(const struct go_frame *frame)
{
	static const char *const names[] = { "runtime.cgocallbackg", "runtime.needm",
					     "runtime.needAndBindM", "runtime.dropm", NULL };

	return g_strv_contains(names, frame->name);
}

/* Of Go's own frames only cgocallback needs FP, so most leave it as the leaf had it. */
static struct stackpulse_rule rule_of(const struct go_frame *frame)
{
	struct stackpulse_rule rule = { kind_of(frame), frame->sp_delta, -frame->sp_delta, 0 };

	if (frame->sp_delta < 0 || frame->sp_delta > INT32_MAX - 16)
		return (struct stackpulse_rule){ .kind = RULE_GO_LOST };
	if (!HAS_LINK_REGISTER) {
		rule.cfa_offset += 8;
		rule.return_offset = -8;
	}
	if (frame->sp_delta && is_called_by_cgocallback(frame))
		rule.fp_offset = rule.return_offset - WORD;
	/* FP points just below the return address, on both architectures. */
	if (rule.kind == RULE_GO_VDSO)
		rule.cfa_offset = 8 - rule.return_offset;
	return rule;
}

/* Whether the function lets go of the goroutine that its thread was running. */
static bool leaves_goroutine(const struct go_frame *frame)
{
	static const char *const names[] = { "runtime.schedule", "runtime.goschedImpl",
					     "runtime.preemptPark", NULL };

	return g_strv_contains(names, frame->name);
}

bool go_read_row(void *table, uint64_t address, struct unwind_row *row)
{
	struct go_frame frame;

	if (!go_table_frame(table, address, &frame))
		return false;
	*row = (struct unwind_row){ .start = frame.start,
				    .end = frame.end,
				    .rule = rule_of(&frame),
				    .is_landmark = leaves_goroutine(&frame) };
	return true;
}

/* Go's table does not say where in a function SP moves to another stack, but its code does. */
void go_refine(struct unwind_site *site, struct unwind_text *text, bool is_caller)
{
	/* sub $64,%rsp; and $-16,%rsp */
	static const uint8_t widens[] = { 0x48, 0x83, 0xec, 0x40, 0x48, 0x83, 0xe4, 0xf0 };
	uint32_t kind = site->rule.kind;
	struct stackpulse_rule rule;

	if (kind == RULE_GO_ASMCGOCALL && !HAS_LINK_REGISTER &&
	    unwind_text_find_before(text, site->offset, 48, widens, sizeof(widens)))
		site->rule.kind = RULE_GO_WIDE_ASMCGOCALL;
	if (kind != RULE_GO_VDSO && kind != RULE_GO_CLONE && kind != RULE_GO_LOST)
		return;
	rule = unwind_site_deduce(site, text, is_caller);
	if (rule.kind != RULE_UNKNOWN) {
		site->rule = rule;
		site->row = NULL;
	}
}

/* One of those functions is only beginning: the thread still has the goroutine that it leaves. */
static bool is_leaving_goroutine(const struct walk *walk)
{
	return walk->input->resume.sp && !walk->input->in_call && walk->sites[0]->row &&
	       walk->sites[0]->row->is_landmark;
}

/* The thread has another goroutine by then, or none. */
static bool has_left_goroutine(const struct walk *walk)
{
	for (size_t i = 0; i < walk->count; i++)
		if (walk->sites[i]->row && walk->sites[i]->row->is_landmark)
			return true;
	return false;
}

static bool is_on_goroutine(const struct unwind_input *input, uint64_t sp)
{
	for (size_t i = 0; input->resume.sp && i < input->stack.count; i++) {
		const struct stackpulse_segment *segment = &input->stack.segments[i];

		if (input->resume.sp - segment->address < segment->size)
			return sp - segment->address < segment->size;
	}
	return false;
}

/* Takes the resume point, which serves only once. */
static bool resume(struct unwind_input *input, struct unwind_cursor *cursor)
{
	*cursor = input->resume;
	input->resume.sp = 0;
	return cursor->sp;
}

/* Brings SP back to what it was before the function moved it. */
static enum unwind_end undo_switch(struct walk *walk, uint32_t kind, struct unwind_cursor *cursor)
{
	struct unwind_input *input = walk->input;
	uint64_t goroutine;

	if (kind == RULE_GO_ASMCGOCALL || kind == RULE_GO_WIDE_ASMCGOCALL) {
		if (kind == RULE_GO_WIDE_ASMCGOCALL)
			cursor->sp += WIDE_CGO_PADDING;
		if (!unwind_stack_read(&input->stack, cursor->sp + ASMCGOCALL_GOROUTINE,
				       &goroutine))
			return UNWIND_NOT_COPIED;
		if (!goroutine)
			return unwind_stack_read(&input->stack, cursor->sp + ASMCGOCALL_OLD_SP,
						 &cursor->sp)
				       ? UNWIND_STEPPED
				       : UNWIND_NOT_COPIED;
	}
	return resume(input, cursor) ? UNWIND_STEPPED : UNWIND_OTHER_STACK;
}

static enum unwind_end step_switch(struct walk *walk, const struct stackpulse_rule *rule,
				   struct unwind_cursor *cursor)
{
	enum unwind_end end;

	if (is_on_goroutine(walk->input, cursor->sp))
		return walk_follow(walk, rule, cursor->sp, cursor);
	/*
	 * A leaf may not have switched yet, or may have no need to. Once it has, the rule finds
	 * only what earlier calls left on the thread's stack, which on x86-64 leads to no root.
	 */
	if (walk_at_leaf(walk))
		return !HAS_LINK_REGISTER && !walk->input->resume.sp && walk_try(walk, rule, cursor)
			       ? UNWIND_STEPPED
			       : UNWIND_OTHER_STACK;
	/* The scheduler works for no goroutine. */
	if (!is_leaving_goroutine(walk) &&
	    (rule->kind == RULE_GO_MCALL ||
	     (rule->kind == RULE_GO_MORESTACK && has_left_goroutine(walk))))
		return UNWIND_ROOT;

	end = undo_switch(walk, rule->kind, cursor);
	/* These two save their caller's place, and the others their own. */
	if (end != UNWIND_STEPPED || rule->kind == RULE_GO_MORESTACK || rule->kind == RULE_GO_MCALL)
		return end;
	return walk_follow(walk, rule, cursor->sp, cursor);
}

/* On arm64 the handler has also put the interrupted code's link register on the stack. */
static enum unwind_end step_injected(struct walk *walk, const struct stackpulse_rule *rule,
				     struct unwind_cursor *cursor)
{
	enum unwind_end end = walk_follow(walk, rule, cursor->sp, cursor);
	uint64_t link = 0;

	if (end != UNWIND_STEPPED)
		return end;
	if (!HAS_LINK_REGISTER)
		return walk_restart(walk, cursor);
	if (!unwind_stack_read(&walk->input->stack, cursor->sp, &link))
		return UNWIND_NOT_COPIED;
	cursor->sp += 16;
	walk_restart(walk, cursor);
	unwind_register_set(&walk->input->registers, REGISTER_RETURN, link);
	return UNWIND_STEPPED;
}

/*
 * Its frame on the goroutine's stack returns to where the goroutine called C, if it did. The C code
 * is the caller of its other frame, on the thread's own stack.
 */
static enum unwind_end step_callback(struct walk *walk, const struct stackpulse_rule *rule,
				     struct unwind_cursor *cursor)
{
	uint64_t own_sp = cursor->fp + WORD - rule->return_offset - rule->cfa_offset;
	struct unwind_cursor goroutine = *cursor;
	enum unwind_end end = walk_follow(walk, rule, cursor->sp, &goroutine);

	if (end != UNWIND_STEPPED || own_sp == cursor->sp ||
	    rule->cfa_offset <= (HAS_LINK_REGISTER ? 0 : WORD)) {
		*cursor = goroutine;
		return end;
	}
	walk->input->resume = goroutine;
	walk->input->resume_link = 0;
	cursor->sp = own_sp;
	return walk_follow(walk, rule, own_sp, cursor) == UNWIND_STEPPED ? UNWIND_STEPPED
									 : UNWIND_OTHER_STACK;
}

enum unwind_end go_step(struct walk *walk, struct unwind_cursor *cursor)
{
	const struct stackpulse_rule *rule = &walk->sites[walk->count - 1]->rule;
	enum unwind_end end;

	switch (rule->kind) {
	case RULE_INJECTED:
		return step_injected(walk, rule, cursor);
	case RULE_GO_CLONE:
		return UNWIND_ROOT;
	case RULE_GO_LOST:
		return UNWIND_OTHER_STACK;
	case RULE_GO_VDSO:
		/* The goroutine's stack may lie below the thread's. */
		cursor->sp = cursor->fp;
		end = walk_follow(walk, rule, cursor->fp, cursor);
		if (end == UNWIND_NOT_COPIED)
			return UNWIND_OTHER_STACK;
		break;
	case RULE_GO_CALLBACK:
		end = step_callback(walk, rule, cursor);
		break;
	default:
		end = step_switch(walk, rule, cursor);
	}
	if (end != UNWIND_STEPPED)
		return end;
	walk_restart(walk, cursor);
	/* Its caller has no frame yet, and so has not stored its link register. */
	if (HAS_LINK_REGISTER && rule->kind == RULE_GO_MORESTACK && walk->input->resume_link)
		unwind_register_set(&walk->input->registers, REGISTER_RETURN,
				    walk->input->resume_link);
	return UNWIND_STEPPED;
}
