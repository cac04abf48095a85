// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "frames.h"

#include "common/host/procfs.h"
#include "lines.h"

#define INSTRUCTION_SIZE 2

void python_frames_init(struct python_frames *frames, struct spool_writer *writer)
{
	*frames = (struct python_frames){ 0 };
	memo_init(&frames->by_position);
	frame_names_init(&frames->names, &runtime_python, writer);
}

void python_frames_clear(struct python_frames *frames)
{
	memo_release(&frames->by_position);
	frame_names_clear(&frames->names);
}

uint32_t python_frames_named(struct python_frames *frames, struct python_process *process,
			     const char *function, const char *file, uint32_t line)
{
	return frame_names_intern(
		&frames->names, &process->base.names_claim,
		&(struct symbol_line){ .function = function, .file = file, .number = line }, 1);
}

/* False if the thread runs a copy of the instructions, and that cannot be found. */
static bool find_index(const struct python_process *process, const struct python_layout *layout,
		       const struct stackpulse_node *node, int64_t *index)
{
	uint64_t position = node->words[PYTHON_POSITION], start = node->object + layout->code_size;
	uint32_t copy = layout->frame_copy ? node->words[PYTHON_KIND] >>
						     layout->frame_copy % sizeof(uint64_t) * 8
					   : 0;

	if (copy)
		start = sp_work_allowed()
				? python_code_find_copy(layout, node,
							sp_procfs_live_thread(process->base.pid),
							copy)
				: 0;
	if (layout->minor >= 11)
		*index = (int64_t)(position - start) / INSTRUCTION_SIZE;
	else
		*index = (int32_t)position >> (layout->minor == 9);
	return start;
}

static G_GNUC_NO_INLINE uint32_t add_frame(struct python_frames *frames, uint64_t print,
					   struct python_process *process,
					   const struct python_layout *layout,
					   const struct stackpulse_node *node)
{
	const struct python_code *code = python_process_code(process, layout, node);
	uint32_t id = PYTHON_FRAME_NOT_BEGUN, line = 0;
	int64_t index;
	bool is_placed;

	if (!code)
		return 0;
	is_placed = find_index(process, layout, node, &index);
	if (!sp_work_allowed() ||
	    (is_placed && (index < -1 || (code->length && index >= (int64_t)code->length))))
		return 0;
	/* The end of a cut table of 3.9 would pass for the last line. */
	if (is_placed && index >= 0 && (code->has_all_lines || layout->minor > 9))
		line = python_line_at(layout->minor, code->lines, code->lines_size,
				      code->first_line, index);
	if (!is_placed || index >= code->first_traced)
		id = python_frames_named(frames, process, code->name, code->file, line);
	if (id)
		memo_note(&frames->by_position, print, id);
	return id;
}

uint32_t python_frames_find(struct python_frames *frames, struct python_process *process,
			    const struct python_layout *layout, const struct stackpulse_node *node,
			    struct python_recent_frame *recent)
{
	const uint32_t position = node->words[PYTHON_POSITION];
	const uint64_t seed = python_frames_seed(frames, process);
	const uint64_t print =
		hash_step(seed, seed, node->fingerprint | STACKPULSE_OBJECT_IS_NEW, position);
	uint32_t id = memo_recall(&frames->by_position, print)
			      ?: add_frame(frames, print, process, layout, node);

	if (id && id != PYTHON_FRAME_NOT_BEGUN)
		*recent = (struct python_recent_frame){ node->fingerprint ^ seed, position, id };
	return id;
}

void python_frames_next_spool(struct python_frames *frames, struct spool_writer *writer)
{
	python_frames_clear(frames);
	python_frames_init(frames, writer);
}
