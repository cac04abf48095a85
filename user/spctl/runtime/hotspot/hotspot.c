// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Java's HotSpot. Its frames are in the copy of the stack, and all else is read from its memory. */
#include "runtime/runtime.h"
#include "spool/writer.h"
#include "step.h"
#include "threads.h"

/* Each holds a descriptor. */
#define MAX_OPEN 256
#define RECENT_PIDS 256

#define ESTIMATES_ADVICE \
	"inlined Java methods marked [estimate] are not certain; for that, run java with -XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints"

/* A process's libjvm.so, while its mappings stay the same. */
struct recent_pid {
	uint64_t image, layout;
	uint64_t library; /* an address in it, or 0 */
};

struct jvms {
	struct runtime_processes open;
	struct jvm_frames frames;
	struct jvm_stepper stepper;
	struct unwind_file *code; /* of them all */
	struct recent_pid recent[RECENT_PIDS];
	char *advice;  /* about the first that could not be read; or NULL */
	bool is_noted; /* in the present spool */
	/* Those that are left since a JVM was compiling, and since one was freeing code.
	 */
	unsigned int busy_intervals, churning_intervals;

	const struct stackpulse_sample *sample; /* NULL once its JVM has been looked for */
};

static void *create(struct spool_writer *writer, G_GNUC_UNUSED struct spans *spans)
{
	struct jvms *jvms = g_new0(struct jvms, 1);

	runtime_processes_init(&jvms->open, (GDestroyNotify)jvm_free);
	jvm_frames_begin_spool(&jvms->frames, writer);
	jvms->stepper.frames = &jvms->frames;
	jvms->code = unwind_file_new(
		&(struct unwind_source){ .step = jvm_step, .data = &jvms->stepper });
	return jvms;
}

static void destroy(void *recorder)
{
	struct jvms *jvms = recorder;

	runtime_processes_clear(&jvms->open);
	frame_names_clear(&jvms->frames.names);
	unwind_file_free(jvms->code);
	g_free(jvms->advice);
	g_free(jvms);
}

static const struct stackpulse_mapping *find_library(struct jvms *jvms,
						     const struct stackpulse_sample *sample)
{
	const struct stackpulse_process *process = sample->process;
	struct recent_pid *recent = &jvms->recent[process->pid % RECENT_PIDS];
	const struct stackpulse_mapping *mapping;

	if (recent->image == process->image && recent->layout == sample->layout)
		return recent->library ? stackpulse_find_mapping(process, recent->library) : NULL;
	if (!sp_work_allowed())
		return NULL;
	for (uint64_t address = 0; (mapping = stackpulse_next_mapping(process, address));
	     address = mapping->end)
		if (g_str_has_suffix(mapping->file->path, "/libjvm.so"))
			break;
	*recent =
		(struct recent_pid){ process->image, sample->layout, mapping ? mapping->start : 0 };
	return mapping;
}

static G_GNUC_NO_INLINE uint32_t mark_thread(struct jvms *jvms,
					     const struct stackpulse_sample *sample)
{
	const char *marker = jvm_thread_marker(sample->record->comm);

	return marker && find_library(jvms, sample) ? jvm_frames_marker(&jvms->frames, marker) : 0;
}

static uint32_t begin_sample(void *recorder, const struct stackpulse_sample *sample)
{
	struct jvms *jvms = recorder;

	jvms->sample = sample;
	/* Few other programs' threads begin with a capital. */
	return g_ascii_isupper(*sample->record->comm) ? mark_thread(jvms, sample) : 0;
}

static void close_idlest(struct jvms *jvms)
{
	struct jvm *jvm, *idlest = NULL;
	GHashTableIter open;

	for (g_hash_table_iter_init(&open, jvms->open.by_pid);
	     g_hash_table_iter_next(&open, NULL, (void **)&jvm);)
		if (!idlest || jvm->turnover.sample_ns < idlest->turnover.sample_ns)
			idlest = jvm;
	if (idlest)
		runtime_processes_remove(&jvms->open, &idlest->base);
}

static struct jvm *open_jvm(struct jvms *jvms, const struct stackpulse_process *process)
{
	struct jvm *jvm = runtime_processes_find(&jvms->open, process);

	if (jvm)
		return jvm;
	jvm = jvm_new(process->pid);
	if (!jvm)
		return NULL;
	if (g_hash_table_size(jvms->open.by_pid) == MAX_OPEN)
		close_idlest(jvms);
	return runtime_processes_add(&jvms->open, &jvm->base, process);
}

static void note_problem(struct jvms *jvms, const struct stackpulse_mapping *library,
			 const char *problem)
{
	if (!jvms->advice)
		jvms->advice = g_strdup_printf(
			"%s has no Java frames, since %s; a perf map can name its code",
			library->file->path, problem);
	if (!jvms->is_noted)
		spool_add_note(jvms->frames.names.writer, jvms->advice);
	jvms->is_noted = true;
}

/* NULL unless the sample is of one that can be read. */
static struct jvm *sampled_jvm(struct jvms *jvms, const struct stackpulse_sample *sample)
{
	const struct stackpulse_mapping *library =
		sample->process->image ? find_library(jvms, sample) : NULL;
	struct jvm *jvm = library && library->file->fd >= 0 && sp_work_allowed()
				  ? open_jvm(jvms, sample->process)
				  : NULL;

	if (jvm && jvm_begin_sample(jvm, library, sample->record->header.time)) {
		if (!jvm_turnover_is_settled(&jvm->turnover))
			jvms->busy_intervals = 2;
		if (!jvm_turnover_is_calm(&jvm->turnover, JVM_CODE))
			jvms->churning_intervals = 2;
		return jvm;
	}
	if (jvm && jvm->problem)
		note_problem(jvms, library, jvm->problem);
	return NULL;
}

static bool find(void *recorder, G_GNUC_UNUSED const struct stackpulse_mapping *mapping,
		 uint64_t address, struct unwind_mapping *found)
{
	struct jvms *jvms = recorder;
	const struct jvm_heap *heap;

	if (jvms->sample) {
		jvms->stepper.jvm = sampled_jvm(jvms, g_steal_pointer(&jvms->sample));
		jvms->stepper.caller_address = 0;
	}
	heap = jvms->stepper.jvm ? jvm_heap_at(jvms->stepper.jvm, address) : NULL;
	if (heap)
		*found =
			(struct unwind_mapping){ heap->start, heap->size, heap->start, jvms->code };
	return heap;
}

static bool write_names(void *recorder, GError **error)
{
	struct jvms *jvms = recorder;

	runtime_processes_release_names(&jvms->open);
	return frame_names_write(&jvms->frames.names, error);
}

static bool release_ended(void *recorder, GError **error)
{
	struct jvms *jvms = recorder;
	GHashTableIter open;
	struct jvm *jvm;

	if (!runtime_processes_tidy(&jvms->open))
		return true;
	/* After an exec, its pid lives on. */
	for (g_hash_table_iter_init(&open, jvms->open.by_pid);
	     g_hash_table_iter_next(&open, NULL, (void **)&jvm);)
		jvm->base.has_ended |= jvm->turnover.has_ended;
	jvms->churning_intervals -= !!jvms->churning_intervals;
	jvms->busy_intervals -= !!jvms->busy_intervals;
	return write_names(jvms, error);
}

static void next_spool(void *recorder, struct spool_writer *writer)
{
	struct jvms *jvms = recorder;

	jvms->is_noted = false;
	jvm_frames_begin_spool(&jvms->frames, writer);
}

static bool is_impatient(const void *recorder)
{
	return ((const struct jvms *)recorder)->busy_intervals;
}

static bool is_too_late(const void *recorder)
{
	return ((const struct jvms *)recorder)->churning_intervals;
}

static const char *advice(const void *recorder)
{
	const struct jvms *jvms = recorder;

	return jvms->advice ?: jvms->stepper.has_estimated ? ESTIMATES_ADVICE : NULL;
}

static const struct runtime_recorder operations = {
	.create = create,
	.destroy = destroy,
	.begin_sample = begin_sample,
	.find = find,
	.release_ended = release_ended,
	.write_names = write_names,
	.next_spool = next_spool,
	.is_impatient = is_impatient,
	.is_too_late = is_too_late,
	.advice = advice,
};

const struct runtime runtime_hotspot = {
	.recorder = &operations,
	.language = "Java",
	.frames_file = "[java]",
	.frame_type = "jvm",
	.files = { "java", "libjvm.so" },
	.map_promptness = JIT_MAP_IS_SNAPSHOT,
	.if_cut =
		"the JVM was between two frames, as when it deoptimises one; a JVM whose frames cannot be read needs -XX:+PreserveFramePointer",
	.if_guessed =
		"a stub of the JVM was crossed by its frame pointer; a JVM whose frames cannot be read needs -XX:+PreserveFramePointer, or callers may be missing",
	.if_unnamed =
		"code of a JVM that was starting, had ended or cannot be read; for the last, run java with "
		"-XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit, or run `jcmd PID Compiler.perfmap` while recording",
};
