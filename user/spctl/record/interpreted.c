// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "record/interpreted.h"

#include "spool/writer.h"

bool interpreted_begin(struct interpreted *interpreted, const struct stackpulse_sample *sample,
		       struct spool_writer *writer)
{
	const struct sp_interpreter *interpreter = sp_sample_interpreter(sample);
	const struct interpreter_build *build = interpreter->build;

	if (G_LIKELY(
		    (interpreter->can_be_read || build->runtime->interpreter->is_on_native_stack) &&
		    !*build->problem))
		return sample->process->image;
	if (interpreted->is_noted)
		return false;
	if (!interpreted->advice)
		interpreted->advice = g_strdup_printf(
			"%s has no %s frames, since %s", interpreter->file->path,
			build->runtime->language,
			*build->problem
				? build->problem
				: "only the module can read them; record through the module");
	spool_add_note(writer, interpreted->advice);
	interpreted->is_noted = true;
	return false;
}

struct unwind_trail interpreted_trail(struct interpreted *interpreted,
				      const struct stackpulse_sample *sample)
{
	return (struct unwind_trail){ interpreted->addresses + sample->user_frame_count,
				      interpreted->sps + sample->user_frame_count,
				      interpreted->fps + sample->user_frame_count };
}

static struct native_stack describe(struct interpreted *interpreted,
				    const struct stackpulse_sample *sample, size_t count)
{
	const struct sp_interpreter *interpreter = sp_sample_interpreter(sample);
	size_t walked = sample->user_frame_count;
	struct native_stack native = { .process = sample->process,
				       .frames = interpreted->native,
				       .addresses = sample->user_frames,
				       .fps = interpreted->fps,
				       .count = count,
				       .caller_sps = interpreter->caller_sps,
				       .caller_sp_count =
					       MIN(interpreter->caller_sp_count, count - !!count) };

	if (count <= walked)
		return native;
	native.addresses = interpreted->addresses;
	if (walked)
		memcpy(interpreted->addresses, sample->user_frames, walked * sizeof(uint64_t));
	if (interpreter->caller_sp_count != walked)
		return native;
	if (walked)
		memcpy(interpreted->sps + 1, interpreter->caller_sps, walked * sizeof(uint64_t));
	native.caller_sps = interpreted->sps + 1;
	native.caller_sp_count = count - 1;
	return native;
}

enum spool_root interpreted_merge(struct interpreted *interpreted,
				  const struct stackpulse_sample *sample, enum spool_root root,
				  uint32_t *frames, size_t *count)
{
	const struct interpreter_build *build = sp_sample_interpreter(sample)->build;
	const struct recording_runtime *runtime = interpreted->runtimes;
	struct native_stack native = describe(interpreted, sample, *count);
	struct merged_stack merged = { 0 };

	while (runtime->operations != build->runtime->recorder)
		runtime++;
	native.is_whole = root == SPOOL_ROOT_COMPLETE;
	merged.frames = frames;
	if (build->runtime->interpreter->is_on_native_stack)
		memset(interpreted->fps, 0, sample->user_frame_count * sizeof(uint64_t));
	build->runtime->interpreter->merge(runtime->recorder, sample, &native, &merged);
	*count = merged.count;
	interpreted->holder = merged.holder;
	if ((merged.is_whole && !merged.is_in_doubt) || !native.is_whole)
		return root;
	if (sp_work_was_refused())
		return SPOOL_ROOT_OVER_BUDGET;
	return merged.is_in_doubt ? SPOOL_ROOT_CODE_CHANGED : SPOOL_ROOT_INTERPRETER;
}
