// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "build.h"

#include "elf/image.h"

#define MAX_WITNESSES 1024
#define INDEX(field) (offsetof(struct v8_witness, field) / sizeof(uint64_t))

static bool locate_builtins(struct v8_build *build, int fd)
{
	struct elf_image *image = elf_image_open(fd);
	struct v8_range *builtins = &build->builtins;

	if (image)
		*builtins = v8_find_builtins(image);
	if (builtins->size && !elf_image_locate(image, builtins->start, &builtins->start))
		builtins->size = 0;
	elf_image_close(image);
	return builtins->size;
}

static const char *problem_of(enum v8_support support)
{
	switch (support) {
	case V8_TOO_OLD:
		return "is too old; run Node " G_STRINGIFY(V8_OLDEST_NODE) " or later";
	case V8_COMPRESSED:
		return "compresses its pointers; run a build that does not, or have it write a perf map";
	default:
		return "differs from those that this spctl reads; upgrade spctl, or run node with --perf-basic-prof";
	}
}

struct interpreter_build *v8_examine(int fd)
{
	struct v8_layout layout;
	struct v8_build *build;
	enum v8_support support;
	struct sp_elf elf;

	support = sp_elf_open(&elf, fd) ? v8_read_layout(&elf, &layout) : V8_ABSENT;
	if (support == V8_ABSENT)
		return NULL;
	build = g_new0(struct v8_build, 1);
	build->base.runtime = &runtime_v8;
	build->layout = layout;
	if (support == V8_SUPPORTED && locate_builtins(build, fd))
		v8_read_bytecode_sizes(&elf, &build->layout);
	else
		g_snprintf(build->base.problem, sizeof(build->base.problem), "its V8 %d.%d %s",
			   layout.major, layout.minor, problem_of(support));
	/* The file is examined again when there is time. */
	if (sp_work_was_refused())
		g_clear_pointer(&build, g_free);
	return build ? &build->base : NULL;
}

/* A load's result is the word after that of the load before. The offsets take the tags off. */
bool v8_find_recipes(const struct interpreter_build *build,
		     G_GNUC_UNUSED const struct sp_interpreter_site *site,
		     struct sp_recipes *recipes)
{
	const struct v8_layout *layout = &((const struct v8_build *)build)->layout;

	recipes->recipe[recipes->count++] = (struct stackpulse_recipe){
		.shape = STACKPULSE_SHAPE_RECORDS,
		.size = MAX_WITNESSES * sizeof(struct v8_witness),
		.load_count = INDEX(script_id),
		.bases = { INDEX(frame), INDEX(closure), INDEX(shared), INDEX(shared),
			   INDEX(shared), INDEX(script) },
		.offsets = { V8_FRAME_FUNCTION, layout->function_shared - 1, V8_SHARED_DATA - 1,
			     layout->shared_flags - 1, layout->shared_script - 1,
			     V8_SCRIPT_ID - 1 },
	};
	return true;
}

const struct v8_witness *v8_witnesses(const struct sp_interpreter *interpreter, size_t *count)
{
	const struct stackpulse_result *result = (const void *)interpreter->results;

	*count = result && interpreter->results_size ? result->size / sizeof(struct v8_witness) : 0;
	return *count ? (const void *)(result + 1) : NULL;
}
