// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "record/recorder.h"

#include "record/code.h"
#include "unwind/walk.h"

struct recorder {
	struct spool_writer *writer;
	struct code *code;
	struct unwinder *unwinder;
	struct recorder_totals totals;

	/* For the sample at hand. */
	const struct stackpulse_process *process;
	GArray *segments;
	uint32_t frames[STACKPULSE_MAX_KERNEL_FRAMES + UNWIND_MAX_FRAMES];
};

struct recorder *recorder_new(struct spool_writer *writer)
{
	struct recorder *recorder = g_new0(struct recorder, 1);

	recorder->writer = writer;
	recorder->code = code_new(writer);
	recorder->unwinder = unwinder_new();
	recorder->segments = g_array_new(FALSE, FALSE, sizeof(struct unwind_segment));
	return recorder;
}

void recorder_free(struct recorder *recorder)
{
	if (!recorder)
		return;
	g_array_unref(recorder->segments);
	unwinder_free(recorder->unwinder);
	code_free(recorder->code);
	g_free(recorder->totals.first_key);
	g_free(recorder);
}

static bool find_mapping(void *data, uint64_t address, struct unwind_mapping *result)
{
	const struct recorder *recorder = data;
	const struct stackpulse_mapping *mapping =
		stackpulse_find_mapping(recorder->process, address);

	if (mapping)
		*result = (struct unwind_mapping){ mapping->start, mapping->end - mapping->start,
						   mapping->offset,
						   code_rules(recorder->code, mapping->file) };
	return mapping;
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

static struct unwind_stack stack_of(struct recorder *recorder,
				    const struct stackpulse_sample *sample)
{
	struct unwind_segment *segments;

	if (recorder->segments->len < sample->segment_count)
		g_array_set_size(recorder->segments, sample->segment_count);
	segments = (struct unwind_segment *)recorder->segments->data;
	for (size_t i = 0; i < sample->segment_count; i++)
		segments[i] =
			(struct unwind_segment){ sample->stack[i].address, sample->stack[i].size,
						 sample->stack[i].bytes };
	return (struct unwind_stack){ segments, sample->segment_count };
}

static enum spool_root unwind_user(struct recorder *recorder,
				   const struct stackpulse_sample *sample, uint32_t *frames,
				   size_t *count)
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
	input.stack = stack_of(recorder, sample);
	input.initial_sp = record->stack_bound == STACKPULSE_BOUND_MAIN ? record->stack_top : 0;
	input.find_mapping = find_mapping;
	input.data = recorder;
	recorder->process = sample->process;

	end = unwind_walk(recorder->unwinder, &input, frames, count);
	if (!*count)
		frames[(*count)++] =
			code_unmapped_frame(recorder->code, sample->register_values[REGISTER_PC]);
	return root_of(end, record);
}

static uint32_t intern_stack(struct recorder *recorder, const struct stackpulse_sample *sample)
{
	size_t kernel_count = MIN(sample->kernel_frame_count, STACKPULSE_MAX_KERNEL_FRAMES);
	size_t user_count;
	enum spool_root root;

	for (size_t i = 0; i < kernel_count; i++)
		recorder->frames[i] =
			code_kernel_frame(recorder->code, sample->kernel_frames[i] - (i > 0));
	root = unwind_user(recorder, sample, recorder->frames + kernel_count, &user_count);

	recorder->totals.with_user_stack += root != SPOOL_ROOT_NO_USER_STACK;
	recorder->totals.complete += root == SPOOL_ROOT_COMPLETE;
	return spool_intern_stack(recorder->writer, root, recorder->frames,
				  kernel_count + user_count);
}

static enum spool_label_state label_state_of(enum stackpulse_label_state state)
{
	switch (state) {
	case STACKPULSE_LABELS_READ:
	case STACKPULSE_LABELS_NONE:
		return SPOOL_LABELS_READ;
	case STACKPULSE_LABELS_NOT_REGISTERED:
		return SPOOL_LABELS_NOT_REGISTERED;
	case STACKPULSE_LABELS_CUT:
		return SPOOL_LABELS_CUT;
	default:
		return SPOOL_LABELS_UNREADABLE;
	}
}

static uint32_t intern_labels(struct recorder *recorder, const struct stackpulse_sample *sample)
{
	enum spool_label_state state = label_state_of(sample->label_state);
	struct recorder_totals *totals = &recorder->totals;
	struct spool_label labels[STACKPULSE_MAX_LABELS];

	for (size_t i = 0; i < sample->label_count; i++) {
		const struct stackpulse_label *label = &sample->labels[i];

		labels[i] = (struct spool_label){ label->key, label->value, label->key_size,
						  label->value_size };
	}
	totals->labelled += sample->label_count > 0;
	totals->labels_unknown += state != SPOOL_LABELS_READ;
	if (sample->label_count && !totals->first_key)
		totals->first_key = g_strndup(labels[0].key, labels[0].key_size);
	return spool_intern_labels(recorder->writer, state, labels, sample->label_count);
}

static uint32_t intern_thread(struct recorder *recorder, const struct stackpulse_sample *sample)
{
	struct stackpulse_process *process = sample->process;

	if (!process->tag)
		process->tag = spool_add_process(
			recorder->writer,
			&(struct spool_process){ process->pid, process->exe, process->cmdline });
	return spool_intern_thread(
		recorder->writer,
		&(struct spool_thread){ process->tag, sample->record->tid, sample->record->comm });
}

void recorder_add(struct recorder *recorder, const struct stackpulse_sample *sample)
{
	struct spool_sample entry = {
		.time_ns = sample->record->header.time,
		.cpu = sample->record->cpu,
		.thread = intern_thread(recorder, sample),
		.stack = intern_stack(recorder, sample),
		.labels = intern_labels(recorder, sample),
	};

	spool_add_sample(recorder->writer, &entry);
	recorder->totals.samples++;
}

bool recorder_write_names(struct recorder *recorder, GError **error)
{
	return code_write_names(recorder->code, error);
}

const struct recorder_totals *recorder_totals(const struct recorder *recorder)
{
	return &recorder->totals;
}
