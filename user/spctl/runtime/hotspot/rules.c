// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "rules.h"

#include "arch.h"
#include "unwind/instructions/arch.h"
#include "unwind/instructions/deduce.h"

/* In instructions. */
#define MAX_EPILOGUE 8
#define MAX_RUN 32
#define MAX_ADAPTER 600
#define STUB_BUDGET 300
/* In bytes: the stack's check, and the frame's making. */
#define LOOP_PROLOGUE_SIZE 32

/* What a call leaves on the stack. */
#define CALL_SIZE (HAS_LINK_REGISTER ? 0 : JVM_WORD)

const struct stackpulse_rule jvm_frame_record = { RULE_FROM_FP, 2 * JVM_WORD, -JVM_WORD,
						  -2 * JVM_WORD };
static const struct stackpulse_rule no_frame = { RULE_FROM_SP, CALL_SIZE, -CALL_SIZE, 0 };

/* The return address and the caller's frame pointer are a frame's first two words. */
static struct stackpulse_rule frame_of(int64_t size)
{
	return size <= CALL_SIZE ? no_frame
				 : (struct stackpulse_rule){ RULE_FROM_SP, (int32_t)size, -JVM_WORD,
							     -2 * JVM_WORD };
}

static struct value initial(uint8_t number)
{
	return (struct value){ VALUE_REGISTER, number, 0 };
}

static struct machine machine_at(uint64_t address)
{
	struct machine machine = { .position = address };

	machine.registers[REGISTER_SP] = initial(REGISTER_SP);
	machine.registers[REGISTER_FP] = initial(REGISTER_FP);
	if (HAS_LINK_REGISTER)
		machine.registers[REGISTER_RETURN] = initial(REGISTER_RETURN);
	return machine;
}

static bool goes_on(struct flow flow)
{
	return flow.kind == FLOW_NEXT || flow.kind == FLOW_PADDING || flow.kind == FLOW_BRANCH;
}

static bool is_outside(const struct jvm_blob *blob, uint64_t address)
{
	return address < blob->header.start || address >= blob->header.end;
}

/* 0 if SP has been set from something else. */
static int32_t sp_change(const struct machine *machine)
{
	struct value sp = machine->registers[REGISTER_SP];

	return sp.kind == VALUE_REGISTER && sp.base == REGISTER_SP ? sp.offset : 0;
}

static bool has_saved(const struct machine *machine, int64_t offset, uint8_t number)
{
	return value_equal(machine_load(machine, value_add(initial(REGISTER_SP), offset)),
			   initial(number));
}

/* By what is left of it. Its first instruction may have been patched since, so that is not used. */
static struct stackpulse_rule prologue_rule(const struct jvm_blob *blob, struct unwind_text *text,
					    uint64_t address, uint64_t end)
{
	struct machine machine = machine_at(address);
	struct stackpulse_rule rule;

	for (size_t i = 0;
	     i < MAX_RUN && machine.position < end && goes_on(unwind_arch_execute(&machine, text));
	     i++)
		;
	/* The wrapper of Object.hashCode() may return before it has made a frame. */
	if (sp_change(&machine) > 0)
		return no_frame;
	rule = frame_of(blob->header.frame_size + MIN(sp_change(&machine), 0));
	if (has_saved(&machine, rule.cfa_offset - 2 * JVM_WORD, REGISTER_FP))
		rule.fp_offset = 0;
	if (HAS_LINK_REGISTER && has_saved(&machine, rule.cfa_offset - JVM_WORD, REGISTER_RETURN))
		rule.return_offset = 0;
	return rule;
}

/* The next instructions show whether some of the frame is gone, or more has been pushed. */
static struct stackpulse_rule body_rule(const struct jvm_blob *blob, struct unwind_text *text,
					uint64_t address)
{
	const struct jvm_blob_header *header = &blob->header;
	struct machine machine = machine_at(address);
	struct flow flow = { FLOW_NEXT, 0 };

	for (size_t i = 0; i < (sp_change(&machine) ? MAX_RUN : MAX_EPILOGUE) && goes_on(flow); i++)
		flow = unwind_arch_execute(&machine, text);
	if (machine.registers[REGISTER_SP].base != REGISTER_SP)
		return jvm_rule_of_call(blob);
	if (flow.kind == FLOW_RETURN)
		return frame_of(sp_change(&machine));
	if (flow.kind == FLOW_JUMP && is_outside(blob, flow.target))
		return frame_of(sp_change(&machine) + CALL_SIZE);
	return blob->kind == JVM_BLOB_WRAPPER
		       ? jvm_frame_record
		       : frame_of(header->frame_size + MAX(sp_change(&machine), 0));
}

bool jvm_is_in_call_stub(const struct jvm_blob *blob, uint64_t address)
{
	return blob->kind == JVM_BLOB_COMPILED && blob->header.call_stubs <= address &&
	       address < blob->header.handlers;
}

struct stackpulse_rule jvm_rule_of_call(const struct jvm_blob *blob)
{
	return blob->kind == JVM_BLOB_WRAPPER ? jvm_frame_record
					      : frame_of(blob->header.frame_size);
}

static struct stackpulse_rule method_rule(const struct jvm_blob *blob, struct unwind_text *text,
					  uint64_t address)
{
	const struct jvm_blob_header *header = &blob->header;

	if (header->frame_size <= CALL_SIZE || address <= header->entry ||
	    jvm_is_in_call_stub(blob, address))
		return no_frame;
	if (address < header->frame_complete)
		return prologue_rule(blob, text, address, header->frame_complete);
	if (header->loop_entry > header->frame_complete &&
	    address - header->loop_entry < LOOP_PROLOGUE_SIZE)
		return prologue_rule(blob, text, address, header->loop_entry + LOOP_PROLOGUE_SIZE);
	if (blob->kind == JVM_BLOB_COMPILED && address >= header->handlers)
		return jvm_rule_of_call(blob);
	return body_rule(blob, text, address);
}

static struct stackpulse_rule stub_rule(const struct jvm_blob *blob, struct unwind_text *text,
					uint64_t address, bool is_caller)
{
	struct stackpulse_rule rule;

	if (is_caller && blob->header.frame_size > 0)
		return frame_of(blob->header.frame_size);
	/* Its way out for an exception leads to another stub, which may return elsewhere. */
	text->start = blob->header.code;
	text->end = blob->header.end;
	rule = unwind_deduce(text, address, is_caller, STUB_BUDGET);
	if (rule.kind == RULE_UNKNOWN && !is_caller)
		rule = unwind_deduce_prologue(text, address);
	if (rule.kind != RULE_UNKNOWN)
		rule.kind = rule.kind == RULE_DEDUCED_FROM_FP ? RULE_FROM_FP : RULE_FROM_SP;
	return rule;
}

struct stackpulse_rule jvm_rule_at(const struct jvm_blob *blob, struct unwind_text *text,
				   uint64_t address, bool is_caller)
{
	switch (blob->kind) {
	case JVM_BLOB_COMPILED:
		return method_rule(blob, text, address);
	case JVM_BLOB_WRAPPER:
		return is_caller ? jvm_frame_record : method_rule(blob, text, address);
	case JVM_BLOB_DISPATCH:
		return no_frame;
	case JVM_BLOB_UPCALL:
		return is_caller ? jvm_frame_record : stub_rule(blob, text, address, false);
	case JVM_BLOB_STUB:
		return stub_rule(blob, text, address, is_caller);
	case JVM_BLOB_DEOPTIMISER:
	case JVM_BLOB_POLL:
		if (is_caller)
			return frame_of(blob->header.frame_size);
		break;
	default:
		break;
	}
	return (struct stackpulse_rule){ .kind = RULE_UNKNOWN };
}

static struct value return_address(const struct machine *machine)
{
	struct value top = machine_load(machine, machine->registers[REGISTER_SP]);

	if (HAS_LINK_REGISTER)
		return machine->registers[REGISTER_RETURN];
	return value_equal(top, initial(REGISTER_RETURN))
		       ? (struct value){ VALUE_SAVED, REGISTER_SP, 0 }
		       : top;
}

/* As to throw an error. */
static bool is_way_out(const struct jvm_blob *blob, struct unwind_text *text, uint64_t address)
{
	struct flow flow = unwind_arch_execute(&(struct machine){ .position = address }, text);

	return flow.kind == FLOW_JUMP && is_outside(blob, flow.target);
}

/*
 * It ends with a jump, at which the return address is where a call would have left it, and the
 * caller's SP is in a register. Any other branch ahead passes over a slow path.
 */
struct jvm_handover jvm_adapter_handover(const struct jvm *jvm, const struct jvm_blob *blob,
					 struct unwind_text *text, uint64_t address)
{
	const uint8_t caller_sp = JVM_REGISTER_CALLER_SP(jvm->layout.version);
	struct machine machine = machine_at(address);
	struct value *registers = machine.registers;

	registers[caller_sp] = initial(caller_sp);
	registers[JVM_REGISTER_RETURN] = initial(JVM_REGISTER_RETURN);
	/* The machine follows only registers into memory, so one stands for the top of the stack.
	 */
	if (!HAS_LINK_REGISTER)
		machine_store(&machine, initial(REGISTER_SP), initial(REGISTER_RETURN));
	for (size_t i = 0; i < MAX_ADAPTER; i++) {
		struct flow flow = unwind_arch_execute(&machine, text);

		if (flow.kind == FLOW_CALL)
			continue;
		if (flow.target >= machine.position && flow.target < blob->header.end &&
		    !is_way_out(blob, text, flow.target))
			machine.position = flow.target;
		else if (flow.kind == FLOW_END)
			return (struct jvm_handover){ return_address(&machine),
						      registers[caller_sp] };
		else if (!goes_on(flow))
			break;
	}
	return (struct jvm_handover){ 0 };
}
