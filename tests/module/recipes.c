// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Recipes: what each shape gives, how each can end, who has them, and which are refused. */
#include "support/capture.h"
#include "support/machine.h"
#include "support/maze.h"
#include "support/process.h"
#include "support/program.h"
#include "support/sample.h"

#define TAG 0x1122334455667788
#define RANDOM_ROUNDS 200
#define SAMPLE_WITH(recipes) sample_with(spin, NULL, recipes, ARRAY_SIZE(recipes))

#ifdef __x86_64__
#define STACK_POINTER 7
#else
#define STACK_POINTER 31
#endif

struct node {
	uint64_t number;
	struct node *next;
	char *text;
	uint32_t length;
};

static __thread struct node *own;

static int set_recipes(int capture, pid_t pid, const struct stackpulse_recipe *recipes,
		       size_t count)
{
	struct nl_msg *request =
		recipes_request(capture, STACKPULSE_CMD_SET_RECIPES, identify(capture, pid),
				recipes, count * sizeof(*recipes));

	nla_put_u64(request, STACKPULSE_A_LABEL_TAG, TAG);
	return submit(request);
}

static const struct sample *sample_with(void (*body)(void *), void *argument,
					const struct stackpulse_recipe *recipes, size_t count)
{
	pid_t target = spawn_ready(body, argument);
	int capture = running_capture(&usual);
	const struct sample *sample;

	assert_int_equal(attach(capture, target, 0), 0);
	assert_int_equal(set_recipes(capture, target, recipes, count), 0);
	sample = next_sample_after(capture, settle(capture));
	assert_int_equal(sample->results_tag, TAG);
	assert_int_equal(sample->result_count, count);
	for (size_t i = 0; i < count; i++)
		assert_int_equal(sample->results[i]->id, recipes[i].id);
	end_child(target);
	close(capture);
	return sample;
}

static void assert_result(const struct stackpulse_result *result, enum stackpulse_read_end end,
			  const void *bytes, size_t size)
{
	assert_int_equal(result->end, end);
	assert_int_equal(result->size, size);
	assert_memory_equal(result + 1, bytes, size);
}

static void assert_fault(const struct stackpulse_result *result, unsigned int loads, uint64_t place,
			 uint64_t length)
{
	const struct stackpulse_fault fault = { place, length };

	assert_result(result, STACKPULSE_READ_FAULT, &fault, sizeof(fault));
	assert_int_equal(result->loads, loads);
}

TEST(a_string_is_whole_at_every_alignment_up_to_a_pages_end_and_cut_past_its_size)
{
	struct stackpulse_recipe recipes[STACKPULSE_MAX_RECIPES];
	char *end = fenced_pages(1) + PAGE - 1;
	const struct sample *sample;

	for (size_t i = 0; i < ARRAY_SIZE(recipes); i++) {
		end[-i] = i ? (char)(0x70 + i) : '\0';
		recipes[i] = (struct stackpulse_recipe){ AT(end - i), SHAPE(STRING, 20), .id = i };
	}
	sample = SAMPLE_WITH(recipes);
	for (size_t i = 0; i < ARRAY_SIZE(recipes); i++)
		assert_result(sample->results[i],
			      i > 20 ? STACKPULSE_READ_CAP : STACKPULSE_READ_WHOLE, end - i,
			      i > 20 ? 20 : i);
}

TEST(a_string_crosses_pages_and_one_with_no_end_is_a_fault)
{
	char *pages = fenced_pages(2), *end = pages + 2 * PAGE;
	const struct stackpulse_recipe recipes[] = {
		{ AT(pages + PAGE - 101), SHAPE(STRING, 1000) },
		{ AT(end - 9), SHAPE(STRING, 10) },
		{ AT(end - 10), SHAPE(STRING, 10) },
	};
	const struct sample *sample;

	pages[PAGE + 99] = '\0';
	sample = SAMPLE_WITH(recipes);
	assert_result(sample->results[0], STACKPULSE_READ_WHOLE, pages + PAGE - 101, 200);
	assert_fault(sample->results[1], 0, (uintptr_t)end - 9, 0);
	assert_result(sample->results[2], STACKPULSE_READ_CAP, end - 10, 10);
}

TEST(loads_lead_from_a_thread_local_to_a_value_a_null_or_a_fault)
{
	const int32_t next = offsetof(struct node, next), text = offsetof(struct node, text);
	const struct stackpulse_root root = {
		.access = STACKPULSE_ACCESS_STATIC_TLS,
		.offset = (intptr_t)&own - (intptr_t)__builtin_thread_pointer(),
	};
	char word[] = "acme";
	struct node last = { 7, NULL, (char *)kernel_address(), 0 }, first = { 1, &last, word, 0 };
	const struct stackpulse_recipe recipes[] = {
		{ root, SHAPE(STRING, 16), .load_count = 2, .offsets = { text, 1 } },
		{ root, SHAPE(BYTES, 2), .load_count = 2, .offsets = { next } },
		{ root, SHAPE(BYTES, 2), .load_count = 3, .offsets = { next, next } },
		{ root, SHAPE(STRING, 16), .load_count = 3, .offsets = { next, text } },
		{ root, SHAPE(BYTES, 8), .load_count = 4, .offsets = { next, text } },
	};
	const struct sample *sample;

	own = &first;
	sample = SAMPLE_WITH(recipes);
	own = NULL;
	assert_result(sample->results[0], STACKPULSE_READ_WHOLE, "cme", 3);
	assert_result(sample->results[1], STACKPULSE_READ_WHOLE, &last.number, 2);
	assert_result(sample->results[2], STACKPULSE_READ_NULL, "", 0);
	assert_fault(sample->results[3], 3, kernel_address(), 0);
	assert_fault(sample->results[4], 3, kernel_address(), 0);
}

TEST(counted_bytes_take_their_length_from_the_way)
{
	char text[] = "ab\0def";
	const struct node nodes[] = {
		{ 0, NULL, text, 5 },
		{ 0, NULL, text, UINT32_MAX },
		{ 0, NULL, (char *)1, 0 },
		{ 0, NULL, (char *)1, 3 },
	};
	struct stackpulse_recipe recipes[ARRAY_SIZE(nodes)];
	const struct sample *sample;

	for (size_t i = 0; i < ARRAY_SIZE(nodes); i++)
		recipes[i] = (struct stackpulse_recipe){ AT(&nodes[i].text), SHAPE(COUNTED, 6),
							 .load_count = 1, .length_offset = 8,
							 .length_size = 4 };
	sample = SAMPLE_WITH(recipes);
	assert_result(sample->results[0], STACKPULSE_READ_WHOLE, text, 5);
	assert_result(sample->results[1], STACKPULSE_READ_CAP, text, 6);
	assert_result(sample->results[2], STACKPULSE_READ_WHOLE, "", 0);
	assert_fault(sample->results[3], 1, 1, 3);
}

TEST(a_length_at_a_pages_end_and_a_pointer_across_two_are_read)
{
	char *pages = fenced_pages(2), *across = pages + PAGE - 3, *last = pages + 2 * PAGE - 1;
	const struct stackpulse_recipe recipes[] = {
		{ AT(across), SHAPE(COUNTED, 16), .load_count = 1,
		  .length_offset = (int32_t)(last - across), .length_size = 1 },
	};

	memcpy(across, &pages, sizeof(pages));
	*last = 4;
	assert_result(SAMPLE_WITH(recipes)->results[0], STACKPULSE_READ_WHOLE, "xxxx", 4);
}

TEST(a_register_is_a_root_and_a_guard_must_hold)
{
	uint64_t word = 42;
	struct stackpulse_recipe recipes[] = {
		{ .root = { .access = STACKPULSE_ACCESS_REGISTER, .offset = STACK_POINTER },
		  SHAPE(BYTES, 64),
		  .load_count = 1,
		  .offsets = { 16 } },
		{ AT(&word), SHAPE(BYTES, 8) },
		{ AT(&word), SHAPE(BYTES, 8) },
	};
	const struct sample *sample;

	recipes[1].root.guard_address = recipes[2].root.guard_address = (uintptr_t)&word;
	recipes[1].root.guard_value = word;
	sample = SAMPLE_WITH(recipes);
	assert_result(sample->results[0], STACKPULSE_READ_WHOLE,
		      sample->segments[0].bytes + (sample->sp + 16 - sample->segments[0].address),
		      64);
	assert_result(sample->results[1], STACKPULSE_READ_WHOLE, &word, 8);
	assert_result(sample->results[2], STACKPULSE_READ_NO_ROOT, "", 0);
}

static void fork_and_exec(void *program)
{
	await_go();
	if (!fork_child())
		spin(NULL);
	exec_program(*(int *)program);
}

TEST(fork_inherits_recipes_and_exec_or_an_empty_list_drops_them)
{
	const struct stackpulse_recipe recipe = { AT(&board), SHAPE(BYTES, 8) };
	int program = looping_program(), capture = running_capture(&usual);
	pid_t parent = spawn_ready(fork_and_exec, &program), child = 0;
	struct identity before;
	const struct sample *sample;
	uint64_t dropped_at;

	assert_int_equal(attach(capture, parent, STACKPULSE_ATTACH_CHILDREN), 0);
	before = identify(capture, parent);
	assert_int_equal(set_recipes(capture, parent, &recipe, 1), 0);
	board->go = true;
	for (bool has_execed = false; !has_execed || !child;) {
		sample = next_sample(capture);
		if (sample->record->generation != before.generation) {
			assert_int_equal(sample->result_count, 0);
			has_execed = true;
		} else if (sample->record->pid != (uint32_t)parent) {
			assert_int_equal(sample->result_count, 1);
			/* A page is absent while the kernel copies it for the child. */
			if (sample->record->flags & STACKPULSE_SAMPLE_KERNEL)
				continue;
			assert_result(sample->results[0], STACKPULSE_READ_WHOLE, &board, 8);
			child = (pid_t)sample->record->pid;
		}
	}
	assert_refused(submit(recipes_request(capture, STACKPULSE_CMD_SET_RECIPES, before, &recipe,
					      sizeof(recipe))),
		       ESTALE, "");
	assert_int_equal(set_recipes(capture, child, &recipe, 0), 0);
	dropped_at = settle(capture);
	do
		sample = next_sample_after(capture, dropped_at);
	while (sample->record->pid != (uint32_t)child);
	assert_int_equal(sample->result_count, 0);
}

TEST(malformed_and_excessive_recipes_are_refused)
{
	static const struct {
		struct stackpulse_recipe recipe;
		int error;
		const char *words;
	} cases[] = {
		{ { AT(0), .size = 1 }, EINVAL, "shape" },
		{ { AT(0), .size = 1, .shape = 6 }, EINVAL, "shape" },
		{ { AT(0), SHAPE(BYTES, 0) }, EINVAL, "size" },
		{ { SHAPE(BYTES, 1) }, EINVAL, "access" },
		{ { AT(0), SHAPE(LIST, 40) }, EINVAL, "only stack recipes" },
		{ { .root.access = STACKPULSE_ACCESS_OBJECT, SHAPE(BYTES, 1) },
		  EINVAL,
		  "only stack recipes" },
		{ { AT(0), SHAPE(BYTES, 1), .load_count = 9 }, EINVAL, "8 loads" },
		{ { AT(0), SHAPE(BYTES, 1), .offsets[7] = 1 }, EINVAL, "no load" },
		{ { AT(0), SHAPE(BYTES, 1), .length_size = 1 }, EINVAL, "only counted" },
		{ { AT(0), SHAPE(COUNTED, 1), .length_size = 16 }, EINVAL, "1, 2, 4 or 8" },
		{ { AT(0), SHAPE(COUNTED, 1), .length_size = 8, .length_after = 1 },
		  EINVAL,
		  "past" },
		{ { .root.access = STACKPULSE_ACCESS_MUSL_DTV, SHAPE(BYTES, 1) },
		  EINVAL,
		  "module" },
		{ { .root.access = STACKPULSE_ACCESS_REGISTER, SHAPE(BYTES, 1) },
		  EINVAL,
		  "a load" },
		{ { .root = { .access = STACKPULSE_ACCESS_REGISTER, .offset = 33 },
		    SHAPE(BYTES, 1) },
		  EINVAL,
		  "no such register" },
		{ { AT(0), SHAPE(BYTES, STACKPULSE_MAX_READ_BYTES + 1) }, E2BIG, "16 KiB" },
	};
	static const struct stackpulse_recipe many[STACKPULSE_MAX_RECIPES + 1];
	pid_t target = spawn_ready(doze, NULL);
	int capture = capture_of(target, &usual);

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_refused(set_recipes(capture, target, &cases[i].recipe, 1), cases[i].error,
			       cases[i].words);
	assert_refused(set_recipes(capture, target, many, ARRAY_SIZE(many)), E2BIG, "32");
	assert_refused(submit(recipes_request(capture, STACKPULSE_CMD_SET_RECIPES,
					      identify(capture, target), many, 8)),
		       EINVAL, "whole");
}

static struct stackpulse_recipe random_recipe(struct maze *maze)
{
	uint64_t *generator = &maze->generator;
	struct stackpulse_recipe recipe = {
		AT(random_pointer(generator, maze->pages, maze->kernel) & -8ULL),
		.shape = 1 + random_next(generator) % STACKPULSE_SHAPE_COUNTED,
		.size = 32 + random_next(generator) % 481,
		.load_count = random_next(generator) % (STACKPULSE_MAX_LOADS + 1) >>
			      random_next(generator) % 3,
	};

	for (unsigned int i = 0; i < recipe.load_count; i++)
		recipe.offsets[i] = (int32_t)random_next(generator) >>
				    RANDOM_OF(generator, ((int[]){ 0, 26, 31, 31 }));
	if (recipe.shape == STACKPULSE_SHAPE_COUNTED) {
		recipe.length_size = 1 << random_next(generator) % 4;
		recipe.length_after = random_next(generator) % (recipe.load_count + 1);
		recipe.length_offset = (int)(random_next(generator) % 256) - 128;
	}
	return recipe;
}

TEST(random_recipes_in_a_changing_maze_stay_within_their_sizes)
{
	struct maze maze = { fenced_pages(MAZE_PAGES), random_seed(), kernel_address() };
	struct stackpulse_recipe recipes[STACKPULSE_MAX_RECIPES];
	unsigned int ends[STACKPULSE_READ_CHANGED + 1] = { 0 };
	pid_t target = spawn_ready(spin_in_maze, &maze);
	int capture = capture_of(target, &usual);

	for (unsigned int left = scaled_count(RANDOM_ROUNDS); left; left--) {
		const struct sample *sample;

		for (size_t i = 0; i < ARRAY_SIZE(recipes); i++)
			recipes[i] = random_recipe(&maze);
		assert_int_equal(set_recipes(capture, target, recipes, ARRAY_SIZE(recipes)), 0);
		sample = next_sample_after(capture, settle(capture));
		assert_int_equal(sample->result_count, ARRAY_SIZE(recipes));
		for (size_t i = 0; i < ARRAY_SIZE(recipes); i++) {
			assert_in_range(sample->results[i]->size, 0, recipes[i].size);
			ends[sample->results[i]->end]++;
		}
		alarm(HANG_SECONDS);
	}
	assert_true(ends[STACKPULSE_READ_WHOLE] && ends[STACKPULSE_READ_NULL] &&
		    ends[STACKPULSE_READ_FAULT]);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		LISTED(a_string_is_whole_at_every_alignment_up_to_a_pages_end_and_cut_past_its_size),
		LISTED(a_string_crosses_pages_and_one_with_no_end_is_a_fault),
		LISTED(loads_lead_from_a_thread_local_to_a_value_a_null_or_a_fault),
		LISTED(counted_bytes_take_their_length_from_the_way),
		LISTED(a_length_at_a_pages_end_and_a_pointer_across_two_are_read),
		LISTED(a_register_is_a_root_and_a_guard_must_hold),
		LISTED(fork_inherits_recipes_and_exec_or_an_empty_list_drops_them),
		LISTED(malformed_and_excessive_recipes_are_refused),
		LISTED(random_recipes_in_a_changing_maze_stay_within_their_sizes),
	};

	return cmocka_run_group_tests_name("recipes", tests, NULL, NULL);
}
