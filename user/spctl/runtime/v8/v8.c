// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* V8, as in Node.js. Its frames are on the native stack, and are named from its heap. */
#include "merge.h"
#include "runtime/v8/code/seals.h"
#include "runtime/v8/walk/step.h"

#define HURRY_US G_USEC_PER_SEC

struct engines {
	struct runtime_processes processes;
	struct v8_process *sampled; /* NULL unless the sample at hand is of a V8 that can be read */
	const struct stackpulse_sample *sample;
	struct unwind_file *generated;
	struct memo leaves; /* see pack_leaf() */
	struct v8_names names;
	uint64_t missed_ns; /* the latest of any process */
	int64_t hurry_until_us;
};

static uint32_t pack_leaf(struct v8_leaf leaf)
{
	const struct value value = leaf.return_address;
	const uint32_t kind = value.offset == (uint16_t)value.offset ? value.kind : VALUE_UNKNOWN;

	return 1 | leaf.state << 1 | kind << 4 | value.base << 8 | (uint32_t)value.offset << 16;
}

static struct v8_leaf unpack_leaf(uint32_t packed)
{
	return (struct v8_leaf){ packed >> 1 & 7,
				 { packed >> 4 & 15, (uint8_t)(packed >> 8),
				   (int32_t)(packed >> 16) } };
}

/* Generated code is without its frame only in its first and last few instructions. */
static struct v8_leaf examine_leaf(struct engines *engines, struct v8_code *code, uint64_t pc)
{
	struct memo *memo = &engines->leaves;
	const uint64_t print = v8_key(code->serial, pc);
	const uint32_t packed = memo_recall(memo, print);
	struct unwind_text text;
	struct v8_leaf leaf;

	if (packed)
		return unpack_leaf(packed);
	if (!v8_code_text(engines->sampled, code, &text))
		return (struct v8_leaf){ .state = V8_LEAF_UNKNOWN };
	leaf = code->kind == V8_CODE_BASELINE ? v8_examine_baseline_leaf(&text, pc)
					      : v8_examine_leaf(&text, pc);
	if (leaf.state != V8_LEAF_FRAMELESS)
		leaf.state = V8_LEAF_FRAMED;
	memo_note(memo, print, pack_leaf(leaf));
	return leaf;
}

static enum unwind_end step(void *recorder, struct walk *walk, struct unwind_cursor *cursor,
			    uint32_t *frame)
{
	struct engines *engines = recorder;
	struct v8_leaf leaf = { .state = V8_LEAF_UNKNOWN };
	struct v8_code *code;

	*frame = V8_GENERATED_FRAME;
	if (!walk_at_leaf(walk))
		return v8_step_generated(walk, engines->sampled, cursor);
	code = v8_known_code(engines->sampled, cursor->pc);
	if (code)
		leaf = examine_leaf(engines, code, cursor->pc);
	if (leaf.state == V8_LEAF_FRAMELESS && v8_step_frameless(walk, leaf, cursor))
		return UNWIND_STEPPED;
	if (leaf.state != V8_LEAF_FRAMED)
		walk_guess(walk);
	return v8_step_generated(walk, engines->sampled, cursor);
}

static void *create(struct spool_writer *writer, G_GNUC_UNUSED struct spans *spans)
{
	struct engines *engines = g_new0(struct engines, 1);

	runtime_processes_init(&engines->processes, (GDestroyNotify)v8_process_free);
	engines->generated =
		unwind_file_new(&(struct unwind_source){ .step = step, .data = engines });
	engines->generated->only_site.frame = V8_GENERATED_FRAME;
	memo_init(&engines->leaves);
	v8_names_init(&engines->names, writer);
	return engines;
}

static void destroy(void *recorder)
{
	struct engines *engines = recorder;

	runtime_processes_clear(&engines->processes);
	unwind_file_free(engines->generated);
	memo_release(&engines->leaves);
	v8_names_clear(&engines->names);
	g_free(engines);
}

static struct v8_process *process_of(struct engines *engines,
				     const struct stackpulse_process *sampled)
{
	return runtime_processes_find(&engines->processes, sampled)
		       ?: runtime_processes_add(&engines->processes, &v8_process_new()->base,
						sampled);
}

static uint32_t begin_sample(void *recorder, const struct stackpulse_sample *sample)
{
	const struct sp_interpreter *interpreter = sp_sample_interpreter(sample);
	const struct v8_build *build = interpreter ? interpreter->build : NULL;
	struct engines *engines = recorder;

	engines->sampled = NULL;
	if (G_LIKELY(!build) || build->base.runtime != &runtime_v8 || *build->base.problem ||
	    !sample->process->image)
		return 0;
	engines->sample = sample;
	engines->sampled = process_of(engines, sample->process);
	v8_process_begin_sample(engines->sampled, &build->layout, sample->record->tid,
				sample->record->header.time);
	return 0;
}

static void renew_sightings(const struct engines *engines, struct v8_code *code)
{
	const struct stackpulse_sample *sample = engines->sample;
	const bool has_registers = sample->registers && sample->registers->count >= REGISTER_COUNT;
	const uint64_t pc = has_registers ? sample->register_values[REGISTER_PC] : 0;

	v8_renew_sightings(engines->sampled, code,
			   &(struct unwind_stack){ sample->stack, sample->segment_count },
			   has_registers ? sample->register_values[REGISTER_FP] : 0,
			   pc >= code->start && pc < code->end);
}

/* WebAssembly, and whatever an add-on generates, is left to perf maps. */
static bool find(void *recorder, const struct stackpulse_mapping *mapping, uint64_t address,
		 struct unwind_mapping *found)
{
	const struct engines *engines = recorder;
	struct v8_code *code;

	if (!engines->sampled)
		return false;
	code = v8_known_code(engines->sampled, address);
	if (code && v8_code_needs_renewal(engines->sampled, code))
		renew_sightings(engines, code);
	code = v8_find_code(engines->sampled, mapping, address);
	if (code)
		*found = (struct unwind_mapping){ code->start, code->end - code->start, code->start,
						  engines->generated };
	return code;
}

static void merge(void *recorder, const struct stackpulse_sample *sample,
		  const struct native_stack *native, struct merged_stack *merged)
{
	struct engines *engines = recorder;

	v8_merge(&engines->names, engines->sampled, sample, native, merged);
	if (engines->sampled->missed_ns > engines->missed_ns) {
		engines->missed_ns = engines->sampled->missed_ns;
		engines->hurry_until_us = g_get_monotonic_time() + HURRY_US;
	}
}

static bool write_names(void *recorder, GError **error)
{
	struct engines *engines = recorder;

	runtime_processes_release_names(&engines->processes);
	return frame_names_write(&engines->names.stored, error);
}

static bool release_ended(void *recorder, GError **error)
{
	struct engines *engines = recorder;

	engines->sampled = NULL;
	return !runtime_processes_tidy(&engines->processes) || write_names(engines, error);
}

static void next_spool(void *recorder, struct spool_writer *writer)
{
	struct engines *engines = recorder;

	v8_names_clear(&engines->names);
	v8_names_init(&engines->names, writer);
}

static bool is_impatient(const void *recorder)
{
	return g_hash_table_size(((const struct engines *)recorder)->processes.by_pid);
}

static bool is_too_late(const void *recorder)
{
	const struct engines *engines = recorder;

	return engines->hurry_until_us && g_get_monotonic_time() < engines->hurry_until_us;
}

static const struct runtime_recorder recorder_operations = {
	.create = create,
	.destroy = destroy,
	.begin_sample = begin_sample,
	.find = find,
	.release_ended = release_ended,
	.write_names = write_names,
	.next_spool = next_spool,
	.is_impatient = is_impatient,
	.is_too_late = is_too_late,
};

static const struct runtime_interpreter interpreter_operations = {
	.examine = v8_examine,
	.find_recipes = v8_find_recipes,
	.merge = merge,
	.is_on_native_stack = true,
};

const struct runtime runtime_v8 = {
	.tables = &v8_builtin_tables,
	.recorder = &recorder_operations,
	.interpreter = &interpreter_operations,
	.language = "JavaScript",
	.frames_file = "[javascript]",
	.frame_type = "v8js",
	.own_prefixes = { V8_BUILTIN_PREFIX },
	.files = { "node", "nodejs", "libnode.so*" },
	.map_promptness = JIT_MAP_IS_PROMPT,
	.if_cut = "V8 was between two frames, as when it deoptimises one; there is no remedy",
	.if_guessed =
		"WebAssembly, or code that could not be read, was crossed by the frame pointers that V8 always keeps; nothing needs to change",
	.if_unnamed =
		"WebAssembly, or JavaScript that could not be read; run node with --perf-basic-prof or --perf-prof, and --interpreted-frames-native-stack",
};
