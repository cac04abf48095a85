// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "step.h"

#include "arch.h"
#include "interpreter.h"

#define UNKNOWN_METHOD "[unknown Java method]"
#define STACK_ALIGNMENT 16

/* Where a frame can return to. */
enum callers {
	JAVA_CALLS,
	GENERATED_CALLS,
	ANY_CALLS,
	NATIVE_CALLS,
};

/* One step. */
struct step {
	struct jvm_stepper *stepper;
	struct jvm *jvm;
	struct walk *walk;
	struct unwind_cursor *cursor;
	uint32_t *frame;
};

static void mark(const struct step *step, const char *name)
{
	*step->frame = jvm_frames_marker(step->stepper->frames, name);
}

/* 0 if it was not copied. */
static uint64_t stack_word(const struct step *step, uint64_t address)
{
	uint64_t word = 0;

	unwind_stack_read(&step->walk->input->stack, address, &word);
	return word;
}

/* 0 unless the frame was interrupted. */
static uint64_t leaf_register(const struct step *step, unsigned int number)
{
	uint64_t value = 0;

	walk_leaf_register(step->walk, number, &value);
	return value;
}

/* Why the stack and the JVM's memory do not fit each other. */
static enum unwind_end mismatch(const struct step *step)
{
	const struct jvm_turnover *turnover = &step->jvm->turnover;

	return turnover->has_ended || turnover->freed_ns[JVM_CODE] > step->jvm->turnover.sample_ns
		       ? UNWIND_CODE_CHANGED
		       : UNWIND_NO_INFO;
}

/* Returns false if the site may be that of other code than ran. */
static bool name(const struct step *step, struct jvm_site *site)
{
	enum jvm_trust trust = jvm_site_trust(step->jvm, site);

	if (trust != JVM_SURE)
		step->walk->flaw = UNWIND_CODE_CHANGED;
	if (trust == JVM_UNKNOWN) {
		mark(step, UNKNOWN_METHOD);
		return false;
	}
	*step->frame = jvm_frames_of_site(step->stepper->frames, step->jvm, site);
	step->stepper->has_estimated |= site->is_estimate;
	return true;
}

/* These find their frames by the frame pointer alone. */
static bool needs_no_sp(const struct jvm *jvm, uint64_t pc)
{
	return jvm_is_in_interpreter(jvm, pc) || pc == jvm->call_stub_return;
}

static bool can_return_to(const struct step *step, const struct unwind_cursor *caller,
			  enum callers callers)
{
	struct jvm_stepper *stepper = step->stepper;

	if (!jvm_heap_at(step->jvm, caller->pc))
		return callers >= ANY_CALLS && walk_caller_at(step->walk, caller->pc);
	if (callers == NATIVE_CALLS)
		return false;
	if (needs_no_sp(step->jvm, caller->pc))
		return caller->fp >= caller->sp;
	stepper->caller_address = caller->pc;
	stepper->caller = jvm_code_site(step->jvm, caller->pc, true);
	return stepper->caller && (callers != JAVA_CALLS || (stepper->caller->calls_java &&
							     !(caller->sp % STACK_ALIGNMENT)));
}

static enum unwind_end go_to(const struct step *step, struct unwind_cursor caller,
			     enum callers callers)
{
	caller.pc &= step->walk->input->code_mask;
	if (!can_return_to(step, &caller, callers))
		return mismatch(step);
	*step->cursor = caller;
	return walk_restart(step->walk, step->cursor);
}

static enum unwind_end find_caller(const struct step *step, const struct stackpulse_rule *rule,
				   struct unwind_cursor *caller)
{
	enum unwind_end end;

	*caller = *step->cursor;
	end = walk_follow(step->walk, rule, rule->kind == RULE_FROM_FP ? caller->fp : caller->sp,
			  caller);
	caller->pc &= step->walk->input->code_mask;
	if (end == UNWIND_BAD_INFO || (end == UNWIND_NOT_COPIED && rule->kind == RULE_FROM_FP &&
				       caller->fp - caller->sp > UNWIND_MAX_FRAME_SIZE))
		return mismatch(step);
	return end;
}

static enum unwind_end follow(const struct step *step, const struct stackpulse_rule *rule,
			      enum callers callers)
{
	struct unwind_cursor caller;
	enum unwind_end end = find_caller(step, rule, &caller);

	return end == UNWIND_STEPPED ? go_to(step, caller, callers) : end;
}

/* 0 if it is not known. */
static uint64_t evaluate(const struct step *step, struct value value)
{
	uint64_t base = value.kind == VALUE_REGISTER || value.kind == VALUE_SAVED
				? leaf_register(step, value.base)
				: 0;

	if (!base)
		return 0;
	return value.kind == VALUE_SAVED ? stack_word(step, base + value.offset)
					 : base + value.offset;
}

static enum unwind_end hand_over(const struct step *step, const struct jvm_handover *handover)
{
	struct unwind_cursor caller = *step->cursor;

	caller.pc = evaluate(step, handover->pc) & step->walk->input->code_mask;
	if (!needs_no_sp(step->jvm, caller.pc))
		caller.sp = evaluate(step, handover->sp);
	return caller.sp >= step->cursor->sp ? go_to(step, caller, JAVA_CALLS) : mismatch(step);
}

/* One that leads from the interpreter aligns SP, which hides where its return address goes. */
static enum unwind_end leave_adapter(const struct step *step, const struct jvm_site *site)
{
	static const struct value places[] = { { VALUE_REGISTER, JVM_REGISTER_RETURN, 0 },
					       { VALUE_SAVED, REGISTER_SP, 0 } };
	struct jvm_handover handover = site->handover;

	for (size_t i = 0; i < G_N_ELEMENTS(places) && handover.pc.kind == VALUE_UNKNOWN; i++)
		if (needs_no_sp(step->jvm, evaluate(step, places[i])))
			handover.pc = places[i];
	return hand_over(step, &handover);
}

static void name_interpreted(const struct step *step, struct jvm_site *site)
{
	if (site) {
		name(step, site);
		return;
	}
	mark(step, UNKNOWN_METHOD);
	step->walk->flaw = mismatch(step);
}

/* While a frame is being pushed, what lies below SP is not there yet. */
static struct jvm_site *find_bytecode(const struct step *step, enum jvm_phase phase)
{
	const uint64_t fp = step->cursor->fp, sp = step->cursor->sp;
	const uint64_t method = fp + JVM_SLOT_METHOD >= sp
					? stack_word(step, fp + JVM_SLOT_METHOD)
					: leaf_register(step, JVM_REGISTER_METHOD);
	const uint64_t running =
		phase == JVM_IN_BYTECODE ? leaf_register(step, JVM_REGISTER_BYTECODE) : 0;
	struct jvm_site *site = running ? jvm_bytecode_site(step->jvm, method, running) : NULL;

	return site
		       ?: jvm_bytecode_site(step->jvm, method,
					    fp + JVM_SLOT_BYTECODE >= sp
						    ? stack_word(step, fp + JVM_SLOT_BYTECODE)
						    : 0);
}

static enum unwind_end leave_interpreted(const struct step *step, enum jvm_phase phase)
{
	struct unwind_cursor caller;
	enum unwind_end end = find_caller(step, &jvm_frame_record, &caller);
	uint64_t own_sp;

	if (end != UNWIND_STEPPED) {
		mark(step, "[interpreter]");
		return end;
	}
	name_interpreted(step, find_bytecode(step, phase));
	if (needs_no_sp(step->jvm, caller.pc))
		return go_to(step, caller, JAVA_CALLS);
	/* The method's locals lie between the two frames. */
	own_sp = phase == JVM_BUILDING
			 ? leaf_register(step, JVM_REGISTER_CALLER_SP(step->jvm->layout.version))
			 : stack_word(step, step->cursor->fp + JVM_SLOT_CALLER_SP);
	if (own_sp < caller.sp)
		return mismatch(step);
	caller.sp = own_sp;
	return go_to(step, caller, JAVA_CALLS);
}

static enum unwind_end step_interpreter(const struct step *step, bool is_caller)
{
	const uint64_t pc = step->cursor->pc;
	struct jvm_handover handover = { 0 };
	enum jvm_phase phase =
		pc - step->jvm->unwinding < step->jvm->unwinding_size ? JVM_BETWEEN : JVM_IN_FRAME;

	if (!is_caller)
		phase = jvm_phase_at(step->jvm, pc, &handover);
	if (phase == JVM_ENTERING)
		name_interpreted(
			step,
			jvm_bytecode_site(step->jvm, leaf_register(step, JVM_REGISTER_METHOD), 0));
	else if (phase == JVM_BETWEEN)
		mark(step, "[interpreter]");
	else
		return leave_interpreted(step, phase);
	return hand_over(step, &handover);
}

static struct jvm_site *find_site(const struct step *step, bool is_caller)
{
	const struct unwind_cursor *cursor = step->cursor;
	struct jvm_site *site = is_caller && step->stepper->caller_address == cursor->pc
					? step->stepper->caller
					: jvm_code_site(step->jvm, cursor->pc, is_caller);
	const struct jvm_site *original;

	if (!site || !site->is_deoptimised)
		return site;
	original = site;
	site = jvm_code_site(
		step->jvm, stack_word(step, cursor->sp + original->blob->header.original_pc), true);
	return site && site->blob == original->blob && !site->is_deoptimised ? site : NULL;
}

/* Once it has begun to replace its caller, the new frames are empty. */
static enum unwind_end leave_deoptimiser(const struct step *step, const struct jvm_site *site)
{
	struct unwind_cursor caller;
	enum unwind_end end = site->rule.kind == RULE_UNKNOWN
				      ? UNWIND_NO_INFO
				      : find_caller(step, &site->rule, &caller);

	if (end != UNWIND_STEPPED)
		return end;
	return needs_no_sp(step->jvm, caller.pc) ? UNWIND_NO_INFO : go_to(step, caller, JAVA_CALLS);
}

static bool is_plain_call(const struct jvm_site *site)
{
	return site->calls_java && site->rule.kind == RULE_FROM_SP && site->rule.return_offset;
}

static enum unwind_end leave_method(const struct step *step, struct jvm_site *site)
{
	const struct jvm_stepper *stepper = step->stepper;
	enum unwind_end end;
	struct stackpulse_rule rule = site->rule;

	if (rule.kind == RULE_UNKNOWN) {
		walk_guess(step->walk);
		rule = jvm_rule_of_call(site->blob);
	}
	/* Some intrinsics, such as String.compareTo(), push a word for a while. */
	if (!site->calls_java && rule.kind == RULE_FROM_SP &&
	    rule.cfa_offset == site->blob->header.frame_size && rule.cfa_offset)
		rule.cfa_offset += (int32_t)(step->cursor->sp % STACK_ALIGNMENT);
	end = follow(step, &rule, JAVA_CALLS);
	if (end == UNWIND_STEPPED && !step->walk->flaw && is_plain_call(site) &&
	    stepper->caller_address == step->cursor->pc &&
	    jvm_site_trust(step->jvm, stepper->caller) == JVM_SURE) {
		site->caller_address = stepper->caller_address;
		site->caller = stepper->caller;
	}
	return end;
}

/* One with a frame of a fixed size leads from Java to the JVM, so a Java method lies beyond it. */
static enum callers callers_of_stub(const struct jvm_blob *blob)
{
	return blob->kind == JVM_BLOB_DISPATCH ||
			       (blob->kind != JVM_BLOB_UPCALL && blob->header.frame_size > 0)
		       ? GENERATED_CALLS
		       : ANY_CALLS;
}

/*
 * For a stub whose instructions show nothing. If it had no frame record, the frame pointer would
 * lead to a Java method's, which returns to a call of Java. Any other result is therefore certain.
 */
static enum unwind_end leave_by_record(const struct step *step, const struct jvm_site *site)
{
	/* The barrier at a method's entry pushes -1 before its record. */
	static const struct stackpulse_rule padded = { RULE_FROM_FP, 3 * JVM_WORD, -JVM_WORD,
						       -3 * JVM_WORD };
	const uint64_t sp = step->cursor->sp;
	const bool is_padded = stack_word(step, step->cursor->fp + JVM_WORD) == UINT64_MAX;
	const enum unwind_end end =
		follow(step, is_padded ? &padded : &jvm_frame_record, callers_of_stub(site->blob));
	const struct jvm_stepper *stepper = step->stepper;

	if (end == UNWIND_STEPPED && !is_padded &&
	    (int64_t)(step->cursor->sp - sp) != site->blob->header.frame_size &&
	    (stepper->caller_address != step->cursor->pc || stepper->caller->calls_java ||
	     site->blob->kind != JVM_BLOB_STUB))
		walk_guess(step->walk);
	return end;
}

static enum unwind_end step_code(const struct step *step, bool is_caller)
{
	struct jvm_site *site = find_site(step, is_caller);

	if (!site) {
		mark(step, UNKNOWN_METHOD);
		return mismatch(step);
	}
	if (!name(step, site))
		walk_guess(step->walk);
	if (site->blob->kind == JVM_BLOB_CONTINUATION)
		return UNWIND_VIRTUAL_THREAD;
	if (site->blob->kind == JVM_BLOB_DEOPTIMISER)
		return leave_deoptimiser(step, site);
	if (site->blob->kind == JVM_BLOB_POLL && !is_caller)
		return UNWIND_NO_INFO;
	if (site->blob->kind == JVM_BLOB_ADAPTER && !is_caller)
		return leave_adapter(step, site);
	if (jvm_blob_is_method(site->blob))
		return leave_method(step, site);
	return site->rule.kind == RULE_UNKNOWN
		       ? leave_by_record(step, site)
		       : follow(step, &site->rule, callers_of_stub(site->blob));
}

/* Most frames are compiled, and return where they did last time. The step after them is a full one.
 */
static inline bool step_as_before(struct jvm_stepper *stepper, const struct walk *walk,
				  struct unwind_cursor *cursor, uint32_t *frame)
{
	const struct jvm_turnover *turnover = &stepper->jvm->turnover;
	const struct jvm_site *site = stepper->caller;
	struct unwind_cursor caller = *cursor;

	if (stepper->caller_address != cursor->pc || walk_at_leaf(walk) || !site || !site->frame ||
	    !site->caller || site->spool != stepper->frames->spool ||
	    !jvm_tenure_is_sure(&site->blob->tenure, turnover) ||
	    !jvm_tenure_is_sure(&site->caller->blob->tenure, turnover) ||
	    follow_offsets(&site->rule, caller.sp, &walk->input->stack, &caller) !=
		    UNWIND_STEPPED ||
	    caller.pc != site->caller_address)
		return false;
	*frame = site->frame;
	*cursor = caller;
	stepper->caller_address = caller.pc;
	stepper->caller = site->caller;
	return true;
}

static G_GNUC_NO_INLINE enum unwind_end step_in_full(struct jvm_stepper *stepper, struct walk *walk,
						     struct unwind_cursor *cursor, uint32_t *frame)
{
	const struct step step = { stepper, stepper->jvm, walk, cursor, frame };
	const bool is_caller = !walk_at_leaf(walk);

	if (jvm_is_in_interpreter(step.jvm, cursor->pc))
		return step_interpreter(&step, is_caller);
	if (!is_caller || cursor->pc != step.jvm->call_stub_return)
		return step_code(&step, is_caller);
	mark(&step, "[call stub]");
	return follow(&step, &jvm_frame_record, NATIVE_CALLS);
}

enum unwind_end jvm_step(void *data, struct walk *walk, struct unwind_cursor *cursor,
			 uint32_t *frame)
{
	return step_as_before(data, walk, cursor, frame) ? UNWIND_STEPPED
							 : step_in_full(data, walk, cursor, frame);
}
