// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "recipes.h"

#include "thread_state.h"

#define MAX_FRAMES 1600
#define MAX_NAME 512
#define MAX_PATH 2048
/* Nothing says how wide its characters are before it is read, so this much is, whatever it is. */
#define WIDE_BYTES 320
#define MAX_LINES_BYTES 8192

#ifdef __x86_64__
#define FIRST_ARGUMENT 5 /* rdi */
#else
#define FIRST_ARGUMENT 0
#endif

/* An id is one of these, or an enum python_detail, and above that the loads before the state's. */
enum {
	FRAMES = PYTHON_DETAILS,
	CALLS,
	FIRST_ARGUMENT_OF_WAIT,
	OWN_ID,
	HOLDER_ID,
};

#define LOADS_SHIFT 8

struct cookbook {
	const struct python_build *build;
	const struct sp_interpreter_site *site;
	struct sp_recipes *recipes;
	struct stackpulse_recipe ways[PYTHON_MAX_WAYS];
	unsigned int way_count;
};

static void add_load(struct stackpulse_recipe *recipe, uint32_t offset)
{
	recipe->offsets[recipe->load_count++] = (int32_t)offset;
}

static void add(struct cookbook *cookbook, struct stackpulse_recipe recipe)
{
	cookbook->recipes->recipe[cookbook->recipes->count++] = recipe;
}

/* @rest's loads begin with that of the pointer to the thread state. */
static void add_from_state(struct cookbook *cookbook, struct stackpulse_recipe rest)
{
	for (unsigned int i = 0; i < cookbook->way_count; i++) {
		const struct stackpulse_recipe *way = &cookbook->ways[i];
		struct stackpulse_recipe recipe = rest;

		recipe.root = way->root;
		recipe.id |= way->load_count << LOADS_SHIFT;
		recipe.flags |= i ? STACKPULSE_RECIPE_OTHERWISE : 0;
		recipe.load_count = 0;
		for (unsigned int load = 0; load < way->load_count; load++)
			add_load(&recipe, way->offsets[load]);
		for (unsigned int load = 0; load < rest.load_count; load++)
			add_load(&recipe, rest.offsets[load]);
		add(cookbook, recipe);
	}
}

struct stackpulse_list python_frame_list(const struct python_layout *layout)
{
	return (struct stackpulse_list){
		.next_offset = layout->frame_previous,
		.word_offsets = { [PYTHON_POSITION] = layout->frame_position,
				  [PYTHON_KIND] = layout->frame_kind & ~7 },
		.has_objects = true,
		.object_offset = layout->frame_code,
		.type_offset = layout->object_type,
		.mark_offsets = { python_numbers_code(layout) ? layout->code_version
							      : layout->code_first_line,
				  layout->code_lines },
		.text_offsets = { layout->code_name, layout->code_file },
		.text_start = layout->ascii_start,
		.text_count = python_numbers_code(layout) ? 0 : STACKPULSE_OBJECT_TEXTS,
		.wide = { .start = layout->wide_start,
			  .length_offset = layout->object_length,
			  .form_offset = layout->text_state,
			  .narrow_bit = layout->text_kind_bit + PYTHON_ASCII_BIT,
			  .width_bit = layout->text_kind_bit },
	};
}

static void add_frames(struct cookbook *cookbook)
{
	const struct python_build *build = cookbook->build;
	const struct python_layout *layout = &build->layout;
	struct stackpulse_recipe frames = { .id = FRAMES,
					    .shape = STACKPULSE_SHAPE_LIST,
					    .size = MAX_FRAMES * sizeof(struct stackpulse_node),
					    .list = python_frame_list(layout) };
	/* 3.12 has frames on the C stack, and needs its calls only to check the innermost. */
	const struct stackpulse_recipe calls = {
		.id = CALLS,
		.shape = STACKPULSE_SHAPE_LIST,
		.size = (layout->minor == 12 ? 2 : MAX_FRAMES + 1) * sizeof(struct python_call),
		.load_count = 2,
		.offsets = { layout->state_call, 0 },
		.list = { .next_offset = layout->call_previous,
			  .word_offsets = { layout->minor > 10 ? layout->threads.frame : 0 } },
	};

	frames.list.type = build->code_type ? cookbook->site->bias + build->code_type : 0;
	if (layout->minor == 11 || layout->minor == 12)
		add_load(&frames, layout->state_call);
	add_load(&frames, layout->threads.frame);
	add_load(&frames, 0);
	add_from_state(cookbook, frames);
	if (layout->state_call)
		add_from_state(cookbook, calls);
}

static struct stackpulse_recipe detail(uint32_t id, uint16_t pointer, uint16_t offset,
				       uint16_t size)
{
	return (struct stackpulse_recipe){ .root = { .access = STACKPULSE_ACCESS_OBJECT,
						     .offset = pointer },
					   .id = id,
					   .shape = STACKPULSE_SHAPE_BYTES,
					   .size = size,
					   .load_count = id != PYTHON_CODE,
					   .offsets = { offset } };
}

static void add_counted(struct cookbook *cookbook, struct stackpulse_recipe recipe)
{
	recipe.shape = STACKPULSE_SHAPE_COUNTED;
	recipe.length_after = 1;
	recipe.length_size = sizeof(uint64_t);
	recipe.length_offset = cookbook->build->layout.object_length - recipe.offsets[0];
	add(cookbook, recipe);
}

static void add_text(struct cookbook *cookbook, uint32_t id, uint16_t pointer, uint16_t size)
{
	const struct python_layout *layout = &cookbook->build->layout;

	add(cookbook, detail(id + PYTHON_TEXT_HEADER, pointer, 0, layout->ascii_start));
	add_counted(cookbook, detail(id + PYTHON_TEXT_ASCII, pointer, layout->ascii_start, size));
	add(cookbook, detail(id + PYTHON_TEXT_WIDE, pointer, layout->wide_start, WIDE_BYTES));
}

static void add_details(struct cookbook *cookbook)
{
	const struct python_layout *layout = &cookbook->build->layout;

	add(cookbook, detail(PYTHON_CODE, 0, 0, layout->code_size));
	add_text(cookbook, PYTHON_NAME, layout->code_name, MAX_NAME);
	add_text(cookbook, PYTHON_FILE, layout->code_file, MAX_PATH);
	add(cookbook, detail(PYTHON_LINES_HEADER, layout->code_lines, 0, layout->bytes_start));
	add_counted(cookbook,
		    detail(PYTHON_LINES, layout->code_lines, layout->bytes_start, MAX_LINES_BYTES));
}

static struct stackpulse_recipe word_of_wait(uint32_t id)
{
	return (struct stackpulse_recipe){ .id = id,
					   .shape = STACKPULSE_SHAPE_BYTES,
					   .size = sizeof(uint64_t),
					   .flags = STACKPULSE_RECIPE_FOR_WAITS };
}

static void add_waits(struct cookbook *cookbook)
{
	const struct python_layout *layout = &cookbook->build->layout;
	struct stackpulse_recipe own = word_of_wait(OWN_ID), holder = word_of_wait(HOLDER_ID);

	/* A list of one node, for the sake of its address. */
	add(cookbook, (struct stackpulse_recipe){ .root = { .access = STACKPULSE_ACCESS_REGISTER,
							    .offset = FIRST_ARGUMENT },
						  .id = FIRST_ARGUMENT_OF_WAIT,
						  .shape = STACKPULSE_SHAPE_LIST,
						  .size = sizeof(struct python_call),
						  .load_count = 1,
						  .flags = STACKPULSE_RECIPE_FOR_WAITS });
	add_load(&own, layout->state_id);
	add_from_state(cookbook, own);
	if (layout->minor >= 12) {
		add_load(&holder, layout->state_interpreter);
		add_load(&holder, layout->threads.gil);
		add_load(&holder, layout->gil_holder);
		add_load(&holder, layout->state_id);
		add_from_state(cookbook, holder);
		return;
	}
	holder.root = cookbook->site->globals;
	holder.root.offset += (int64_t)(cookbook->build->runtime.start + layout->threads.gil +
					layout->gil_holder);
	add_load(&holder, layout->state_id);
	add(cookbook, holder);
}

bool python_find_recipes(const struct interpreter_build *build,
			 const struct sp_interpreter_site *site, struct sp_recipes *recipes)
{
	struct cookbook cookbook = { .build = (const struct python_build *)build,
				     .site = site,
				     .recipes = recipes };

	cookbook.way_count = python_find_state(cookbook.build, site, cookbook.ways);
	if (!cookbook.way_count)
		return false;
	add_frames(&cookbook);
	add_waits(&cookbook);
	add_details(&cookbook);
	return true;
}

static uint64_t first_word(const struct stackpulse_result *result)
{
	return result->size && (result->end <= STACKPULSE_READ_CAP)
		       ? *(const uint64_t *)(result + 1)
		       : 0;
}

void python_parse_results(const struct sp_interpreter *interpreter, struct python_reading *reading)
{
	const uint8_t *next = interpreter->results, *end = next + interpreter->results_size;

	*reading = (struct python_reading){ .is_whole = true };
	while (next && next < end) {
		const struct stackpulse_result *result = (const void *)next;

		next += sp_result_size(result);
		switch ((uint8_t)result->id) {
		case FRAMES:
			reading->has_state |= result->loads > result->id >> LOADS_SHIFT;
			reading->is_whole = result->end == STACKPULSE_READ_WHOLE ||
					    result->end == STACKPULSE_READ_NULL;
			reading->frames = (const void *)(result + 1);
			reading->frame_count = result->size / sizeof(*reading->frames);
			reading->details = reading->details_end = next;
			break;
		case CALLS:
			reading->calls = (const void *)(result + 1);
			reading->call_count = result->size / sizeof(*reading->calls);
			/* The last is the thread state's own, and stands for no call. */
			reading->call_count -=
				reading->call_count && result->end == STACKPULSE_READ_WHOLE;
			break;
		case FIRST_ARGUMENT_OF_WAIT:
			reading->first_argument = first_word(result);
			break;
		case OWN_ID:
			reading->own_id = first_word(result);
			break;
		case HOLDER_ID:
			reading->holder_id = first_word(result);
			break;
		default:
			reading->details_end = next;
		}
	}
}
