// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* CPython. Its own frames are read by the module, and merged here with the native ones. */
#include "frames.h"
#include "placing.h"

struct pythons {
	struct runtime_processes processes;
	struct python_process *sampled;
	struct python_frames frames;
	struct python_placing placing;
};

static void *create(struct spool_writer *writer, G_GNUC_UNUSED struct spans *spans)
{
	struct pythons *pythons = g_new0(struct pythons, 1);

	runtime_processes_init(&pythons->processes, (GDestroyNotify)python_process_free);
	python_frames_init(&pythons->frames, writer);
	return pythons;
}

static void destroy(void *recorder)
{
	struct pythons *pythons = recorder;

	runtime_processes_clear(&pythons->processes);
	python_frames_clear(&pythons->frames);
	g_free(pythons);
}

static struct python_process *process_of(struct pythons *pythons,
					 const struct stackpulse_process *sampled)
{
	return runtime_processes_find(&pythons->processes, sampled)
		       ?: runtime_processes_add(&pythons->processes, &python_process_new()->base,
						sampled);
}

/* The GIL's are the only futexes in _PyRuntime. Returns the frame that says so, or 0. */
static uint32_t note_wait(struct pythons *pythons, const struct sp_interpreter *interpreter,
			  const struct python_reading *reading, uint32_t tid, uint32_t *holder)
{
	const struct python_build *build = interpreter->build;

	python_process_note_thread(pythons->sampled, reading->own_id, tid);
	if (!python_range_has(build->runtime, reading->first_argument - interpreter->bias))
		return 0;
	if (reading->holder_id != reading->own_id)
		*holder = python_process_thread(pythons->sampled, reading->holder_id)
				  ?: UNKNOWN_HOLDER;
	return python_frames_named(&pythons->frames, pythons->sampled, "[waiting for the GIL]", "",
				   0);
}

static uint32_t *add_run(struct pythons *pythons, const struct python_layout *layout,
			 const struct python_reading *reading, const struct python_run *run,
			 uint32_t *next, struct merged_stack *merged)
{
	const struct stackpulse_node *node = reading->frames + run->first,
				     *end = reading->frames + run->end;
	struct python_frames *frames = &pythons->frames;
	struct python_recent_frame *recent = frames->recent + reading->frame_count - run->first;
	const uint64_t seed = python_frames_seed(frames, pythons->sampled);

	for (; node < end; node++, recent--) {
		if (G_LIKELY(python_frame_is_recent(recent, seed, node))) {
			*next++ = recent->id;
			continue;
		}
		*next = python_frames_find(frames, pythons->sampled, layout, node, recent);
		if (!*next) {
			merged->is_whole = false;
			*next = python_frames_named(frames, pythons->sampled,
						    "[unknown Python function]", "", 0);
		}
		next += *next && *next != PYTHON_FRAME_NOT_BEGUN;
	}
	return next;
}

static void merge(void *recorder, const struct stackpulse_sample *sample,
		  const struct native_stack *native, struct merged_stack *merged)
{
	const struct sp_interpreter *interpreter = sp_sample_interpreter(sample);
	const struct python_layout *layout =
		&((const struct python_build *)interpreter->build)->layout;
	struct pythons *pythons = recorder;
	const struct python_placing *placing = &pythons->placing;
	struct python_reading reading;
	uint32_t *next = merged->frames, marker = 0;
	size_t done = 0;

	python_parse_results(interpreter, &reading);
	pythons->sampled = process_of(pythons, sample->process);
	python_process_take_details(pythons->sampled, layout, &reading);
	merged->is_whole = python_place(&pythons->placing, interpreter, &reading, native);
	if (!merged->is_whole) {
		sp_sample_doubt_interpreter(sample);
		pythons->placing.run_count = 0;
	}
	merged->is_whole &= reading.is_whole;
	if (reading.own_id)
		marker = note_wait(pythons, interpreter, &reading, sample->record->tid,
				   &merged->holder);
	for (; marker && done < placing->native_count &&
	       !python_owns_frame(interpreter, native, done);
	     done++)
		*next++ = native->frames[done];
	/* A thread that is preempted may have anything in that register. */
	if (marker && done && sample->kernel_frame_count)
		*next++ = marker;
	else
		merged->holder = 0;

	for (size_t i = 0; i < placing->run_count; i++) {
		for (size_t host = MIN(placing->runs[i].host, placing->native_count); done < host;
		     done++)
			*next++ = native->frames[done];
		next = add_run(pythons, layout, &reading, &placing->runs[i], next, merged);
	}
	while (done < placing->native_count)
		*next++ = native->frames[done++];
	merged->count = next - merged->frames;
}

static bool write_names(void *recorder, GError **error)
{
	struct pythons *pythons = recorder;

	runtime_processes_release_names(&pythons->processes);
	return frame_names_write(&pythons->frames.names, error);
}

static bool release_ended(void *recorder, GError **error)
{
	struct pythons *pythons = recorder;

	return !runtime_processes_tidy(&pythons->processes) || write_names(pythons, error);
}

static void next_spool(void *recorder, struct spool_writer *writer)
{
	python_frames_next_spool(&((struct pythons *)recorder)->frames, writer);
}

static const struct runtime_recorder recorder_operations = {
	.create = create,
	.destroy = destroy,
	.release_ended = release_ended,
	.write_names = write_names,
	.next_spool = next_spool,
};

static const struct runtime_interpreter interpreter_operations = {
	.examine = python_examine,
	.find_recipes = python_find_recipes,
	.merge = merge,
};

const struct runtime runtime_python = {
	.recorder = &recorder_operations,
	.interpreter = &interpreter_operations,
	.language = "Python",
	.frames_file = "[python]",
	.frame_type = "cpython",
	.own_prefixes = { "Py", "_Py" },
	.files = { "python", "python[0-9]*", "libpython*" },
	.map_promptness = JIT_MAP_SEEMS_PROMPT, /* libraries with a JIT write to it too */
	.if_cut =
		"code without CFI could not be crossed; turn off Python's JIT with PYTHON_JIT=0, or have the library that made the code keep frame pointers",
	.if_guessed =
		"code without CFI, such as the trampolines of -X perf, was crossed by a guess; Python needs no change",
	.if_unnamed =
		"generated in a Python process; run Python 3.12 or later with -X perf, or have the library that made it write a perf map",
};
