// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "merge.h"

#include "runtime/v8/heap/anchor.h"
#include "runtime/v8/code/optimized.h"

/* A frame that is shorter than this is still being made. */
#define UNOPTIMIZED_FRAME_SIZE 48

struct merging {
	struct v8_names *names;
	struct v8_process *process;
	const struct v8_build *build;
	const struct stackpulse_sample *sample;
	struct unwind_stack stack;
	uint64_t thread_print;
	const struct native_stack *native;
	struct merged_stack *merged;
	const struct v8_witness *witness, *witnesses_end;
	const struct v8_region *region; /* the last one that was met */
	bool has_line;	   /* the last frame was named in full, by its place in its code */
	size_t calls_seen; /* frames of JavaScript so far */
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

static inline enum v8_origin origin_of(struct merging *merging, const struct native_stack *native,
				       size_t index)
{
	const struct v8_region *region = merging->region;
	uint64_t address;

	if (native->frames[index] == V8_GENERATED_FRAME)
		return V8_ORIGIN_HEAP;
	if (!native->fps[index])
		return V8_ORIGIN_NATIVE;
	address = native->addresses[index] - !!index;
	if (!v8_range_holds(region->whole, address))
		region = merging->region =
			v8_find_region(&merging->process->regions, merging->sample, address);
	return v8_range_holds(region->builtins, address) ? V8_ORIGIN_BUILTINS : region->origin;
}

static inline const struct v8_witness *witness_at(struct merging *merging, uint64_t fp)
{
	const struct v8_witness *witness = merging->witness;

	while (witness != merging->witnesses_end && witness->frame < fp)
		witness++;
	merging->witness = witness;
	return witness != merging->witnesses_end && witness->frame == fp ? witness : NULL;
}

static const struct v8_witness *find_witness(struct merging *merging, uint64_t fp, uint64_t closure)
{
	const struct v8_witness *witness = witness_at(merging, fp);

	if (!witness || witness->closure != closure || !v8_is_pointer(witness->script))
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
	const struct unwind_stack stack = merging->stack;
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
	if (!is_placed || !find_bytecode_offset(merging, frame, function, &offset))
		return v8_frame_of_function(merging->names, merging->process, function);
	merging->has_line = function->spans->len;
	return v8_frame_in_bytecode(merging->names, merging->process, function, (int32_t)offset);
}

static uint32_t name_baseline(struct merging *merging, const struct frame *frame,
			      struct v8_code *code, bool is_certain)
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
	if (!code->function && is_certain &&
	    (frame->witness || (!was_in_doubt && !merging->merged->is_in_doubt)))
		code->function = function;
	if (code->function && code->function != function &&
	    process->sampled_ns > code->sighting.first_ns)
		v8_code_discard(process, code);
	else if (code->function == function && is_certain)
		id = v8_frame_in_code(merging->names, process, code,
				      frame->pc - !!frame->index - code->start);
	merging->has_line = id;
	return id ?: v8_frame_of_function(merging->names, process, function);
}

static uint32_t name_by_witness(struct merging *merging, const struct frame *frame)
{
	const struct v8_function *function =
		v8_function_witnessed(merging->process, frame->witness);

	return function ? v8_frame_of_function(merging->names, merging->process, function)
			: unknown_frame(merging);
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
		return name_by_witness(merging, frame);
	}
	if (offset >= 0)
		id = v8_frame_in_code(merging->names, process, code, offset);
	/* The innermost frame lacks no caller for want of what is inlined into it. */
	if (!id && code->inlinings->len && merging->calls_seen)
		merging->merged->is_whole = false;
	merging->has_line = id;
	return id ?: v8_frame_of_function(merging->names, process, function);
}

/*
 * Whether the frame's function will do, without a line. The innermost frame lacks no caller for
 * want of what is inlined into it. What seems inlined is worth a mark.
 */
static bool can_do_without_code(const struct merging *merging, const struct frame *frame,
				const struct v8_code *code)
{
	return frame->witness && !merging->calls_seen && !code->inlinings->len &&
	       (code->kind == V8_CODE_BASELINE || code->kind == V8_CODE_OPTIMIZED);
}

static uint32_t name_generated(struct merging *merging, const struct frame *frame)
{
	struct v8_process *process = merging->process;
	struct v8_code *code = v8_known_code(process, frame->pc - !!frame->index);
	bool is_certain;

	if (!code)
		return unknown_frame(merging);
	is_certain = v8_code_is_certain(process, code, frame->witness);
	if (!is_certain) {
		process->missed_ns = MAX(process->missed_ns, process->sampled_ns);
		if (can_do_without_code(merging, frame, code))
			return name_by_witness(merging, frame);
		merging->merged->is_in_doubt = true;
	}
	if (code->kind == V8_CODE_OPTIMIZED)
		return name_optimized(merging, frame, code);
	if (code->kind == V8_CODE_BASELINE)
		return name_baseline(merging, frame, code, is_certain);
	if (code->kind == V8_CODE_STUB)
		return name_by_function(merging, frame);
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

/* Remembers a caller's name under @print, unless that is 0 or the name may yet be improved. */
static G_GNUC_NO_INLINE uint32_t name_frame(struct merging *merging, size_t index,
					    enum v8_origin origin, uint64_t print)
{
	const struct frame frame = read_frame(merging, index);
	uint32_t id;

	if (origin == V8_ORIGIN_UNREAD)
		return name_unread(merging, &frame);
	merging->has_line = false;
	id = origin == V8_ORIGIN_HEAP ? name_generated(merging, &frame)
				      : name_by_function(merging, &frame);
	if (print && id && frame.witness && merging->has_line && !merging->merged->is_in_doubt)
		memo_note(&merging->names->callers, print, id);
	return id;
}

/*
 * A fingerprint of all that a caller's name depends on, or 0 unless that is certain: its code must
 * be the interpreter, or have been seen both before and after the sample.
 */
static inline uint64_t print_caller(struct merging *merging, size_t index, enum v8_origin origin)
{
	struct v8_process *process = merging->process;
	const uint64_t pc = merging->native->addresses[index], fp = merging->native->fps[index];
	const struct v8_witness *witness = witness_at(merging, fp);
	const uint64_t seed = merging->names->callers.seed;
	uint64_t print = merging->thread_print, place[2];
	const struct v8_code *code;

	if (!witness)
		return 0;
	if (origin == V8_ORIGIN_HEAP) {
		code = v8_recent_code(process, pc - 1);
		if (!code || code->kind == V8_CODE_STUB ||
		    !v8_sighting_covers(process, code->sighting))
			return 0;
		print = hash_step(seed, print, pc, code->serial);
	} else {
		if (pc != process->interpreter_return ||
		    !unwind_stack_copy(&merging->stack, fp + V8_FRAME_BYTECODE_OFFSET, place,
				       sizeof(place)))
			return 0;
		/* The offset, and then the bytecode. */
		print = hash_step(seed, print, place[1], place[0]);
	}
	print = hash_step(seed, print, witness->shared, witness->flags);
	return hash_step(seed, print, witness->data, witness->script_id);
}

static inline uint32_t recall_or_name(struct merging *merging, size_t index, enum v8_origin origin)
{
	const uint64_t print = merging->calls_seen ? print_caller(merging, index, origin) : 0;

	return (print ? memo_recall(&merging->names->callers, print) : 0)
		       ?: name_frame(merging, index, origin, print);
}

void v8_merge(struct v8_names *names, struct v8_process *process,
	      const struct stackpulse_sample *sample, const struct native_stack *native,
	      struct merged_stack *merged)
{
	static const struct v8_region nowhere;
	const struct sp_interpreter *interpreter = sp_sample_interpreter(sample);
	struct merging merging = { .names = names,
				   .process = process,
				   .region = &nowhere,
				   .build = interpreter->build,
				   .sample = sample,
				   .stack = { sample->stack, sample->segment_count },
				   .thread_print = v8_key(process->serial, process->heap.tid),
				   .native = native,
				   .merged = merged };
	/* Copies, which the loop can keep in registers. */
	const struct native_stack frames = *native;
	uint32_t *next = merged->frames + merged->count;
	size_t witness_count;

	merging.witness = v8_witnesses(interpreter, &witness_count);
	merging.witnesses_end = witness_count ? merging.witness + witness_count : NULL;
	merged->is_whole = true;
	v8_collector_note_sample(process, sample,
				 native->count &&
					 origin_of(&merging, native, 0) != V8_ORIGIN_NATIVE);
	for (size_t i = 0; i < frames.count; i++) {
		const enum v8_origin origin = origin_of(&merging, &frames, i);
		const uint32_t id =
			origin == V8_ORIGIN_NATIVE ? 0 : recall_or_name(&merging, i, origin);

		merging.calls_seen += !!id;
		if (id || origin != V8_ORIGIN_HEAP)
			*next++ = id ?: frames.frames[i];
	}
	merged->count = next - merged->frames;
	merged->is_whole &= !sp_work_was_refused();
	if (merged->is_in_doubt && !interpreter->can_be_read)
		process->missed_ns = process->sampled_ns;
}
