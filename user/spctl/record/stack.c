// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "record/stack.h"

#include "record/code.h"
#include "record/jit.h"
#include "unwind/walk.h"

struct stacks {
	struct spool_writer *writer;
	struct code *code;
	struct jits *jits;
	struct unwinder *unwinder;

	/* For the sample at hand. */
	const struct stackpulse_process *process;
	GArray *segments;
	uint32_t frames[STACKPULSE_MAX_KERNEL_FRAMES + UNWIND_MAX_FRAMES];
};

struct stacks *stacks_new(struct spool_writer *writer)
{
	struct stacks *stacks = g_new0(struct stacks, 1);

	stacks->writer = writer;
	stacks->code = code_new(writer);
	stacks->jits = jits_new(writer);
	stacks->unwinder = unwinder_new();
	stacks->segments = g_array_new(FALSE, FALSE, sizeof(struct unwind_segment));
	return stacks;
}

void stacks_free(struct stacks *stacks)
{
	g_array_unref(stacks->segments);
	unwinder_free(stacks->unwinder);
	jits_free(stacks->jits);
	code_free(stacks->code);
	g_free(stacks);
}

static bool find_mapping(void *data, uint64_t address, struct unwind_mapping *result)
{
	const struct stacks *stacks = data;
	const struct stackpulse_mapping *mapping =
		stackpulse_find_mapping(stacks->process, address);

	if (!mapping)
		return false;
	*result = (struct unwind_mapping){
		mapping->start, mapping->end - mapping->start, mapping->offset,
		code_rules(stacks->code, mapping->file, stacks->process->pid)
	};
	if (!result->file) {
		result->file = jits_rules(stacks->jits);
		result->offset = mapping->start;
	}
	return true;
}

static enum spool_root why_not_copied(const struct stackpulse_sample_record *record)
{
	if (record->stack_bound == STACKPULSE_BOUND_NONE && record->stack_end == STACKPULSE_END_CAP)
		return SPOOL_ROOT_FOREIGN_STACK;
	return record->stack_end == STACKPULSE_END_CAP ? SPOOL_ROOT_STACK_SIZE
						       : SPOOL_ROOT_STACK_UNREADABLE;
}

static enum spool_root root_of(enum unwind_end end, const struct stackpulse_sample_record *record)
{
	switch (end) {
	case UNWIND_ROOT:
		return SPOOL_ROOT_COMPLETE;
	case UNWIND_GUESSED_ROOT:
		return SPOOL_ROOT_GUESSED;
	case UNWIND_NOT_COPIED:
		return why_not_copied(record);
	case UNWIND_OTHER_STACK:
		return SPOOL_ROOT_FOREIGN_STACK;
	case UNWIND_NO_INFO:
		return SPOOL_ROOT_NO_UNWIND_INFO;
	case UNWIND_UNMAPPED:
		return SPOOL_ROOT_UNMAPPED;
	case UNWIND_FILE_UNREADABLE:
		return SPOOL_ROOT_FILE_UNREADABLE;
	default:
		return SPOOL_ROOT_BAD_UNWIND_INFO;
	}
}

static struct unwind_stack stack_of(struct stacks *stacks, const struct stackpulse_sample *sample)
{
	struct unwind_segment *segments;

	if (stacks->segments->len < sample->segment_count)
		g_array_set_size(stacks->segments, sample->segment_count);
	segments = (struct unwind_segment *)stacks->segments->data;
	for (size_t i = 0; i < sample->segment_count; i++)
		segments[i] =
			(struct unwind_segment){ sample->stack[i].address, sample->stack[i].size,
						 sample->stack[i].bytes };
	return (struct unwind_stack){ segments, sample->segment_count };
}

static enum spool_root unwind_user(struct stacks *stacks, const struct stackpulse_sample *sample,
				   uint32_t *frames, size_t *count)
{
	const struct stackpulse_sample_record *record = sample->record;
	struct unwind_input input;
	enum unwind_end end;

	*count = 0;
	if (record->user_state == STACKPULSE_USER_NONE)
		return SPOOL_ROOT_NO_USER_STACK;
	if (record->user_state == STACKPULSE_USER_32_BIT)
		return SPOOL_ROOT_32_BIT;
	if (record->user_state == STACKPULSE_USER_SWITCHING)
		return SPOOL_ROOT_SWITCHING;
	if (!sample->registers || sample->registers->count < REGISTER_COUNT)
		return SPOOL_ROOT_STACK_UNREADABLE;

	input.registers.valid = sample->registers->valid;
	memcpy(input.registers.value, sample->register_values, sizeof(input.registers.value));
	input.code_mask = sample->registers->code_mask;
	input.stack = stack_of(stacks, sample);
	input.resume = (struct unwind_cursor){ 0 };
	if (sample->resume_point)
		input.resume =
			(struct unwind_cursor){ sample->resume_point->pc, sample->resume_point->sp,
						sample->resume_point->fp };
	input.find_mapping = find_mapping;
	input.data = stacks;
	stacks->process = sample->process;
	jits_begin_sample(stacks->jits, sample);

	end = unwind_walk(stacks->unwinder, &input, frames, count);
	if (!*count)
		frames[(*count)++] =
			code_unmapped_frame(stacks->code, sample->register_values[REGISTER_PC]);
	return sample->mappings_in_doubt ? SPOOL_ROOT_MAPPINGS_LOST : root_of(end, record);
}

uint32_t stacks_intern(struct stacks *stacks, const struct stackpulse_sample *sample,
		       enum spool_root *root)
{
	size_t kernel_count = MIN(sample->kernel_frame_count, STACKPULSE_MAX_KERNEL_FRAMES);
	size_t user_count;

	for (size_t i = 0; i < kernel_count; i++)
		stacks->frames[i] =
			code_kernel_frame(stacks->code, sample->kernel_frames[i] - (i > 0));
	*root = unwind_user(stacks, sample, stacks->frames + kernel_count, &user_count);

	return spool_intern_stack(stacks->writer, *root, stacks->frames, kernel_count + user_count);
}

bool stacks_write_jit_names(struct stacks *stacks, GError **error)
{
	return jits_write_names(stacks->jits, error);
}

bool stacks_write_names(struct stacks *stacks, GError **error)
{
	return stacks_write_jit_names(stacks, error) && code_write_names(stacks->code, error);
}
