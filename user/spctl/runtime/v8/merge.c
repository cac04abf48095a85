// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "merge.h"

#include "anchor.h"
#include "common/clock.h"
#include "optimized.h"

/* For code that has gone since. Another of the same function would have had to come and go. */
#define RECENT_NS (2 * NS_PER_SECOND)
/* A frame that is shorter than this is still being made. */
#define UNOPTIMIZED_FRAME_SIZE 48

struct merging {
	struct v8_names *names;
	struct v8_process *process;
	const struct v8_build *build;
	const struct stackpulse_sample *sample;
	const struct native_stack *native;
	struct merged_stack *merged;
	const struct v8_witness *witness, *witnesses_end;
	const struct stackpulse_file *file;
	const struct stackpulse_mapping *mapping; /* the last one that was met, or NULL */
	size_t calls_seen;			  /* frames of JavaScript so far */
};

enum origin {
	ORIGIN_NATIVE,
	ORIGIN_BUILTINS,
	ORIGIN_HEAP,
	ORIGIN_UNREAD, /* generated code that was not found in the heap */
};

struct frame {
	size_t index;
	uint64_t pc;
	uint64_t closure;		    /* 0 unless it is a function's, and that is in it */
	uint64_t bytecode, bytecode_offset; /* or whatever else is in their places */
	const struct v8_witness *witness;   /* or NULL */
	bool is_short;
};

static bool leaf_register(const struct merging *merging, int32_t number, uint64_t *value)
{
	const struct stackpulse_sample *sample = merging->sample;

	if (sample->user_frame_count || !sample->registers ||
	    (uint32_t)number >= MIN(sample->registers->count, REGISTER_COUNT))
		return false;
	*value = sample->register_values[number];
	return true;
}

static enum origin origin_of(struct merging *merging, size_t index)
{
	const uint64_t address = merging->native->addresses[index] - !!index;
	const struct v8_range builtins = merging->build->builtins;
	const struct stackpulse_mapping *mapping = merging->mapping;

	if (merging->native->frames[index] == V8_GENERATED_FRAME)
		return ORIGIN_HEAP;
	if (!merging->native->fps[index])
		return ORIGIN_NATIVE;
	if (!mapping || address - mapping->start >= mapping->end - mapping->start)
		mapping = merging->mapping =
			stackpulse_find_mapping(merging->native->process, address);
	if (mapping && mapping->file == merging->file)
		return address - mapping->start + mapping->offset - builtins.start < builtins.size
			       ? ORIGIN_BUILTINS
			       : ORIGIN_NATIVE;
	return mapping && mapping->file->anonymous ? ORIGIN_UNREAD : ORIGIN_NATIVE;
}

static const struct v8_witness *find_witness(struct merging *merging, uint64_t fp, uint64_t closure)
{
	const struct v8_witness *witness = merging->witness;

	while (witness != merging->witnesses_end && witness->frame < fp)
		witness++;
	merging->witness = witness;
	if (witness == merging->witnesses_end || witness->frame != fp ||
	    witness->closure != closure || !v8_is_pointer(witness->script))
		return NULL;
	/* A debugger's record in the script's place has no id there. */
	return v8_number(witness->flags) < 0 || (v8_is_number(witness->script_id) &&
						 v8_number(witness->script_id) > 0)
		       ? witness
		       : NULL;
}

static struct frame read_frame(struct merging *merging, size_t index)
{
	const struct native_stack *native = merging->native;
	const struct unwind_stack stack = { merging->sample->stack,
					    merging->sample->segment_count };
	const uint64_t fp = native->fps[index];
	struct frame frame = { .index = index, .pc = native->addresses[index] };
	uint64_t sp = 0, context, closure;

	if (!index)
		leaf_register(merging, REGISTER_SP, &sp);
	/* A frame pointer that the caller has too is the caller's. */
	if (!fp || (index + 1 < native->count && native->fps[index + 1] == fp) ||
	    fp + V8_FRAME_FUNCTION < sp ||
	    !unwind_stack_read(&stack, fp + V8_FRAME_CONTEXT, &context) ||
	    !unwind_stack_read(&stack, fp + V8_FRAME_FUNCTION, &closure) ||
	    !v8_is_pointer(context) || !v8_is_pointer(closure))
		return frame;
	frame.closure = closure;
	frame.witness = find_witness(merging, fp, closure);
	frame.is_short = fp - UNOPTIMIZED_FRAME_SIZE < sp;
	if (frame.is_short || !unwind_stack_read(&stack, fp + V8_FRAME_BYTECODE, &frame.bytecode) ||
	    !unwind_stack_read(&stack, fp + V8_FRAME_BYTECODE_OFFSET, &frame.bytecode_offset) ||
	    !v8_is_pointer(frame.bytecode))
		frame.bytecode = 0;
	return frame;
}

static struct v8_function *function_of(struct merging *merging, const struct frame *frame)
{
	struct v8_function *function = NULL;
	bool is_sure = true;

	if (frame->witness)
		function = v8_function_witnessed(merging->process, frame->witness);
	if (frame->witness && function)
		return function;
	function =
		v8_function_anchored(merging->process, frame->closure, frame->bytecode, &is_sure);
	if (function && frame->witness)
		return v8_function_is_witnessed(merging->process, function, frame->witness)
			       ? function
			       : NULL;
	merging->merged->is_in_doubt |= function && !is_sure;
	return function;
}

static uint32_t unknown_frame(struct merging *merging)
{
	merging->merged->is_in_doubt = true;
	return v8_frame_named(merging->names, merging->process, "[unknown JavaScript function]");
}

/* A bytecode's handler stores the offset only before it calls. Until then it is in a register. */
static bool find_bytecode_offset(const struct merging *merging, const struct frame *frame,
				 const struct v8_function *function, int64_t *offset)
{
	const struct v8_layout *layout = &merging->build->layout;
	const int64_t first = layout->bytecode_start - 1;
	uint64_t bytecode, value;

	if (frame->index > 1 || merging->calls_seen) {
		*offset = v8_number(frame->bytecode_offset) - first;
		return v8_is_number(frame->bytecode_offset) && *offset >= -1 &&
		       *offset < (int64_t)function->bytecode_length;
	}
	if (!leaf_register(merging, layout->bytecode_register, &bytecode) ||
	    !leaf_register(merging, layout->offset_register, &value) || bytecode != frame->bytecode)
		return false;
	/* The first offset may be that of a call to the same function, which has not begun. */
	*offset = (int64_t)(value - first);
	return *offset > 0 && *offset < (int64_t)function->bytecode_length;
}

static bool is_unoptimized(struct merging *merging, const struct frame *frame,
			   struct v8_function *function)
{
	struct v8_process *process = merging->process;

	if (frame->pc == process->interpreter_return)
		return true;
	if (!frame->bytecode || !((frame->witness && frame->witness->data == frame->bytecode) ||
				  v8_function_has_bytecode(process, function, frame->bytecode)))
		return false;
	if (merging->calls_seen && frame->witness && frame->witness->data == frame->bytecode)
		process->interpreter_return = frame->pc;
	return true;
}

static bool may_be_of_script(const struct merging *merging, const struct frame *frame)
{
	if (frame->witness)
		return v8_number(frame->witness->flags) >= 0;
	/* A builtin that was interrupted may be passing for its caller, which may be optimised. */
	if (!merging->calls_seen)
		return true;
	return frame->bytecode && v8_is_number(frame->bytecode_offset) &&
	       v8_number(frame->bytecode_offset) >= merging->build->layout.bytecode_start - 2;
}

/* For code that many functions share. Returns 0 if the frame has none to show. */
static uint32_t name_by_function(struct merging *merging, const struct frame *frame)
{
	struct v8_function *function;
	bool is_placed;
	int64_t offset;

	if (!frame->closure || frame->is_short)
		return 0;
	function = function_of(merging, frame);
	/* Most closures that are gone by now are those of the builtins that resume an await. */
	if (!function)
		return may_be_of_script(merging, frame) ? unknown_frame(merging) : 0;
	if (!*function->name)
		return 0;
	is_placed = function->script && is_unoptimized(merging, frame, function);
	if (frame->witness && (is_placed || !function->script))
		v8_anchor_witnessed(merging->process, function,
				    is_placed ? frame->bytecode : frame->closure);
	/* Optimised code gets here as it is deoptimised, and hides what was inlined into it. */
	if (function->script && !is_placed)
		merging->merged->is_whole &= !merging->calls_seen;
	else if (is_placed && find_bytecode_offset(merging, frame, function, &offset))
		return v8_frame_in_bytecode(merging->names, merging->process, function,
					    (int32_t)offset);
	return v8_frame_of_function(merging->names, merging->process, function);
}

/* For code that is known to be of the frame's function. */
static bool is_certain(const struct v8_process *process, const struct v8_code *code,
		       const struct frame *frame)
{
	if (v8_sighting_covers(process, code->sighting))
		return true;
	if (!frame->witness)
		return false;
	return process->sampled_ns < code->sighting.first_ns
		       ? !code->has_rival
		       : process->sampled_ns - code->sighting.last_ns < RECENT_NS;
}

static uint32_t name_baseline(struct merging *merging, const struct frame *frame,
			      struct v8_code *code)
{
	struct v8_process *process = merging->process;
	const bool was_in_doubt = merging->merged->is_in_doubt;
	struct v8_function *function;
	uint32_t id = 0;

	if (!frame->closure || frame->is_short)
		return 0;
	function = function_of(merging, frame);
	if (!function)
		return unknown_frame(merging);
	if (frame->witness)
		v8_anchor_witnessed(process, function, frame->bytecode);
	if (!code->function && is_certain(process, code, frame) &&
	    (frame->witness || (!was_in_doubt && !merging->merged->is_in_doubt)))
		code->function = function;
	if (code->function && code->function != function &&
	    process->sampled_ns > code->sighting.first_ns)
		v8_code_discard(process, code);
	/* Nothing is inlined into it, so all that may be wrong is the line. */
	else if (code->function == function && is_certain(process, code, frame))
		id = v8_frame_in_code(merging->names, process, code,
				      frame->pc - !!frame->index - code->start);
	return id ?: v8_frame_of_function(merging->names, process, function);
}

static uint32_t name_optimized(struct merging *merging, const struct frame *frame,
			       const struct v8_code *code)
{
	struct v8_process *process = merging->process;
	const struct v8_function *function = code->function;
	const int64_t offset =
		v8_optimized_offset(code, frame->pc, frame->index, merging->calls_seen);
	uint32_t id = 0;

	if (frame->witness && !v8_function_is_witnessed(process, function, frame->witness)) {
		merging->merged->is_in_doubt = true;
		function = v8_function_witnessed(process, frame->witness);
		return function ? v8_frame_of_function(merging->names, process, function)
				: unknown_frame(merging);
	}
	merging->merged->is_in_doubt |= !is_certain(process, code, frame);
	if (offset >= 0)
		id = v8_frame_in_code(merging->names, process, code, offset);
	/* The innermost frame lacks no caller for want of what is inlined into it. */
	if (!id && code->inlinings->len && merging->calls_seen)
		merging->merged->is_whole = false;
	return id ?: v8_frame_of_function(merging->names, process, function);
}

static uint32_t name_generated(struct merging *merging, const struct frame *frame)
{
	struct v8_process *process = merging->process;
	struct v8_code *code = v8_code_at(process, NULL, frame->pc - !!frame->index);

	if (!code)
		return unknown_frame(merging);
	if (code->kind == V8_CODE_OPTIMIZED)
		return name_optimized(merging, frame, code);
	if (code->kind == V8_CODE_BASELINE)
		return name_baseline(merging, frame, code);
	if (code->kind == V8_CODE_STUB)
		return name_by_function(merging, frame);
	merging->merged->is_in_doubt |=
		!v8_sighting_covers(process, code->sighting) && (code->has_rival || frame->witness);
	return v8_frame_named(merging->names, process, "[regular expression]");
}

/* Its code was gone before it could be read, and the walk has only guessed its way across. */
static uint32_t name_unread(struct merging *merging, const struct frame *frame)
{
	const struct v8_function *function =
		frame->witness ? v8_function_witnessed(merging->process, frame->witness) : NULL;

	if (!function || !function->script)
		return 0;
	merging->merged->is_in_doubt = true;
	return v8_frame_of_function(merging->names, merging->process, function);
}

static uint32_t name_frame(struct merging *merging, size_t index, enum origin origin)
{
	const struct frame frame = read_frame(merging, index);

	if (origin == ORIGIN_UNREAD)
		return name_unread(merging, &frame);
	return origin == ORIGIN_HEAP ? name_generated(merging, &frame)
				     : name_by_function(merging, &frame);
}

void v8_merge(struct v8_names *names, struct v8_process *process,
	      const struct stackpulse_sample *sample, const struct native_stack *native,
	      struct merged_stack *merged)
{
	const struct sp_interpreter *interpreter = sp_sample_interpreter(sample);
	struct merging merging = { .names = names,
				   .process = process,
				   .file = interpreter->file,
				   .build = interpreter->build,
				   .sample = sample,
				   .native = native,
				   .merged = merged };
	size_t witness_count;

	merging.witness = v8_witnesses(interpreter, &witness_count);
	merging.witnesses_end = witness_count ? merging.witness + witness_count : NULL;
	merged->is_whole = true;
	for (size_t i = 0; i < native->count; i++) {
		const enum origin origin = origin_of(&merging, i);
		const uint32_t id = origin == ORIGIN_NATIVE ? 0 : name_frame(&merging, i, origin);

		merging.calls_seen += !!id;
		if (id || origin != ORIGIN_HEAP)
			merged->frames[merged->count++] = id ?: native->frames[i];
	}
	merged->is_whole &= !sp_work_was_refused();
	if (merged->is_in_doubt && !interpreter->can_be_read)
		process->missed_ns = process->sampled_ns;
}
