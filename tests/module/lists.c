// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Stack recipes: lists, their objects' fingerprints and descriptions, and frame records. */
#include <stackpulse/fingerprint.h>

#include "support/capture.h"
#include "support/machine.h"
#include "support/maze.h"
#include "support/process.h"
#include "support/sample.h"

#define TYPE 0x7e57
#define RANDOM_ROUNDS 100
#define NODES(count) ((count) * sizeof(struct stackpulse_node))

struct object {
	uint64_t type, version;
	const char *name;
};

struct node {
	uint64_t number;
	const struct node *next;
	const void *object;
};

static const struct stackpulse_recipe name_of_object = {
	.root = { .access = STACKPULSE_ACCESS_OBJECT, .offset = offsetof(struct object, name) },
	SHAPE(STRING, 32),
	.load_count = 1,
	.id = 1
};

static struct stackpulse_recipe list_at(const void *head, size_t count)
{
	return (struct stackpulse_recipe){
		AT(head), SHAPE(LIST, NODES(count)),
		.list = { .type = TYPE,
			  .next_offset = offsetof(struct node, next),
			  .object_offset = offsetof(struct node, object),
			  .mark_offsets = { offsetof(struct object, version) },
			  .text_offsets = { offsetof(struct object, name) },
			  .text_count = 1,
			  .has_objects = true }
	};
}

static int set_recipes(int capture, pid_t pid, const struct stackpulse_recipe *recipes,
		       size_t count)
{
	return submit(recipes_request(capture, STACKPULSE_CMD_SET_STACK_RECIPES,
				      identify(capture, pid), recipes, count * sizeof(*recipes)));
}

/* A child has a shared page only once it has touched it. */
static const volatile uint64_t *touched_by_target;

static void spin_on_one_cpu(void *unused)
{
	if (touched_by_target)
		(void)*touched_by_target;
	pin(0, 0);
	spin(unused);
}

static struct unread {
	const char *next, *end;
} unread;

static int capture_with(const struct stackpulse_recipe *recipes, size_t count)
{
	pid_t target = spawn_ready(spin_on_one_cpu, NULL);
	int capture = capture_of(target, &usual);

	assert_int_equal(set_recipes(capture, target, recipes, count), 0);
	unread.next = unread.end;
	return capture;
}

/* Unlike next_sample(), it skips none that has results. */
static const struct sample *next_with_results(int capture)
{
	static uint64_t batch[STACKPULSE_MAX_RECORD_SIZE / sizeof(uint64_t)];

	for (;;) {
		const struct stackpulse_record *record;

		if (unread.next == unread.end) {
			ssize_t size = read(capture, batch, sizeof(batch));

			assert_true(size > 0);
			unread = (struct unread){ (char *)batch, (char *)batch + size };
		}
		record = (const void *)unread.next;
		unread.next += record->size;
		if (record->type == STACKPULSE_RECORD_SAMPLE && parse_sample(record)->result_count)
			return parse_sample(record);
	}
}

static const struct stackpulse_node *nodes_of(const struct stackpulse_result *result,
					      enum stackpulse_read_end end, size_t count)
{
	assert_int_equal(result->end, end);
	assert_int_equal(result->size, NODES(count));
	return (const void *)(result + 1);
}

TEST(a_list_ends_at_null_at_a_fault_or_at_its_size_wherever_its_nodes_lie)
{
	struct node *at_end = (struct node *)(fenced_pages(1) + PAGE) - 1;
	const struct node wild = { 3, (void *)kernel_address(), NULL }, ring = { 4, &ring, NULL };
	const struct node heads[] = { { 1, at_end, NULL }, { 1, &wild, NULL }, { 1, &ring, NULL } };
	const struct stackpulse_recipe recipes[] = { list_at(&heads[0], 3), list_at(&heads[1], 3),
						     list_at(&heads[2], 3) };
	const struct stackpulse_node *nodes;
	const struct sample *sample;

	*at_end = (struct node){ 2, NULL, NULL };
	sample = next_with_results(capture_with(recipes, ARRAY_SIZE(recipes)));
	nodes = nodes_of(sample->results[0], STACKPULSE_READ_WHOLE, 2);
	assert_int_equal(nodes[1].address, (uintptr_t)at_end);
	assert_int_equal(nodes[1].words[0], 2);
	assert_int_equal(nodes[1].fingerprint, 0);
	assert_int_equal(nodes_of(sample->results[1], STACKPULSE_READ_FAULT, 2)[1].words[0], 3);
	assert_int_equal(nodes_of(sample->results[2], STACKPULSE_READ_CAP, 3)[2].words[0], 4);
}

TEST(an_object_is_described_once_and_again_when_its_mark_or_text_changes)
{
	struct shared {
		struct object object;
		char name[16];
	} *shared = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	const struct object other_type = { TYPE + 1, 0, "other" };
	const struct node last = { 3, NULL, &other_type }, again = { 2, &last, shared };
	const struct node tagged = { 1, &again, (char *)shared + 3 };
	const struct stackpulse_recipe recipes[] = { name_of_object, list_at(&tagged, 3) };
	int capture;

	*shared = (struct shared){ { TYPE, 7, shared->name }, "first" };
	touched_by_target = &shared->object.type;
	capture = capture_with(recipes, ARRAY_SIZE(recipes));
	for (int change = 0; change < 3; change++) {
		const __u64 marks[] = { shared->object.version, TYPE };
		const struct stackpulse_node *nodes;
		const struct sample *sample;
		uint64_t word, expected;

		memcpy(&word, shared->name, sizeof(word));
		expected =
			stackpulse_fingerprint((uintptr_t)shared, marks, stackpulse_mix(1, word));
		do
			sample = next_with_results(capture);
		while (sample->result_count == 1);
		assert_int_equal(sample->result_count, 2);
		nodes = nodes_of(sample->results[0], STACKPULSE_READ_WHOLE, 3);
		assert_int_equal(nodes[0].object, (uintptr_t)shared);
		assert_int_equal(nodes[0].fingerprint, expected | STACKPULSE_OBJECT_IS_NEW);
		assert_int_equal(nodes[1].fingerprint, expected);
		assert_int_equal(nodes[2].fingerprint, 0);
		assert_memory_equal(sample->results[1] + 1, shared->name, 5);
		assert_int_equal(next_with_results(capture)->result_count, 1);
		/* Or the change could come between the object's two nodes. */
		stop(capture);
		if (change)
			shared->name[4]++;
		else
			shared->object.version++;
		start(capture);
	}
}

TEST(a_fingerprint_covers_the_wide_characters_of_a_short_text)
{
	enum {
		NARROW = 1,
		WIDTH_BIT = 1
	};
	static const struct text {
		char narrow[8];
		uint64_t form, length, words[40];
	} texts[] = {
		{ "", 2 << WIDTH_BIT, 5, { 11, 12, 13 } },
		{ "ab", 4 << WIDTH_BIT, 1000, { 21 } },
		{ "abc", 1 << WIDTH_BIT, 1, { 31 } },
		{ "a", 1 << WIDTH_BIT | NARROW, 1, { 41 } },
	};
	const size_t covered[] = { 2, STACKPULSE_MAX_TEXT / sizeof(uint64_t), 0, 0 };
	struct object objects[ARRAY_SIZE(texts)];
	struct node nodes[ARRAY_SIZE(texts)];
	struct stackpulse_recipe recipe = list_at(nodes, ARRAY_SIZE(nodes));
	const struct stackpulse_node *copies;
	struct text *resident = memcpy(fenced_pages(1), texts, sizeof(texts));

	recipe.list.wide = (struct stackpulse_wide_text){
		.start = offsetof(struct text, words),
		.length_offset = offsetof(struct text, length),
		.form_offset = offsetof(struct text, form),
		.width_bit = WIDTH_BIT,
	};
	for (size_t i = 0; i < ARRAY_SIZE(nodes); i++) {
		objects[i] = (struct object){ TYPE, i, resident[i].narrow };
		nodes[i] = (struct node){ i, i + 1 < ARRAY_SIZE(nodes) ? &nodes[i + 1] : NULL,
					  &objects[i] };
	}
	copies = nodes_of(next_with_results(capture_with(&recipe, 1))->results[0],
			  STACKPULSE_READ_WHOLE, ARRAY_SIZE(nodes));
	for (size_t i = 0; i < ARRAY_SIZE(nodes); i++) {
		const __u64 marks[] = { i, TYPE };
		uint64_t digest;

		memcpy(&digest, texts[i].narrow, sizeof(digest));
		digest = covered[i] ? 1 : stackpulse_mix(1, digest);
		for (size_t word = 0; word < covered[i]; word++)
			digest = stackpulse_mix(digest, texts[i].words[word]);
		assert_int_equal(copies[i].fingerprint & ~STACKPULSE_OBJECT_IS_NEW,
				 stackpulse_fingerprint((uintptr_t)&objects[i], marks, digest));
	}
}

TEST(objects_past_one_events_limit_are_described_by_the_next)
{
	static struct object objects[STACKPULSE_MAX_NEW_OBJECTS + 5];
	static struct node nodes[ARRAY_SIZE(objects)];
	const struct stackpulse_recipe recipes[] = { list_at(nodes, ARRAY_SIZE(nodes)),
						     name_of_object };
	int capture;

	for (size_t i = 0; i < ARRAY_SIZE(nodes); i++) {
		objects[i] = (struct object){ TYPE, i, NULL };
		nodes[i] = (struct node){ i, i + 1 < ARRAY_SIZE(nodes) ? &nodes[i + 1] : NULL,
					  &objects[i] };
	}
	capture = capture_with(recipes, ARRAY_SIZE(recipes));
	assert_int_equal(next_with_results(capture)->result_count, 1 + STACKPULSE_MAX_NEW_OBJECTS);
	/* Three that share a place in the module's table displace each other. */
	assert_in_range(next_with_results(capture)->result_count, 1 + 5, 1 + 5 + 3);
}

TEST(flags_leave_a_recipe_to_waits_or_to_a_null_before_it)
{
	const uint64_t null = 0;
	const struct stackpulse_recipe recipes[] = {
		{ AT(&null), SHAPE(BYTES, 8), .id = 1, .flags = STACKPULSE_RECIPE_FOR_WAITS },
		{ AT(&null), SHAPE(BYTES, 8), .id = 2, .load_count = 1 },
		{ AT(&null), SHAPE(BYTES, 8), .id = 3, .flags = STACKPULSE_RECIPE_OTHERWISE },
		{ AT(&null), SHAPE(BYTES, 8), .id = 4, .flags = STACKPULSE_RECIPE_OTHERWISE },
	};
	const struct sample *sample = next_with_results(capture_with(recipes, ARRAY_SIZE(recipes)));

	assert_int_equal(sample->result_count, 2);
	assert_int_equal(sample->results[0]->id, 2);
	assert_int_equal(sample->results[1]->id, 3);
}

TEST(malformed_and_excessive_lists_are_refused)
{
	static const struct {
		struct stackpulse_recipe recipe;
		const char *words;
	} cases[] = {
		{ { AT(0), SHAPE(LIST, 23) }, "one node" },
		{ { AT(0), SHAPE(LIST, 39), .list.has_objects = 1 }, "one node" },
		{ { AT(0), SHAPE(LIST, 40), .list.next_offset = 249 }, "248" },
		{ { AT(0), SHAPE(LIST, 40), .list.word_offsets[1] = 249 }, "248" },
		{ { AT(0), SHAPE(LIST, 40), .list.mark_offsets[1] = 249 }, "248" },
		{ { AT(0), SHAPE(LIST, 40), .list.text_offsets[1] = 249 }, "248" },
		{ { AT(0), SHAPE(LIST, 40), .list.wide.form_offset = 249 }, "248" },
		{ { AT(0), SHAPE(LIST, 40), .list.wide.width_bit = 64 }, "64 bits" },
		{ { AT(0), SHAPE(LIST, 40), .list.text_count = 1 }, "two texts" },
		{ { AT(0), SHAPE(BYTES, 40), .list.type = 1 }, "only a list" },
		{ { AT(0), SHAPE(BYTES, 40), .flags = 4 }, "flag" },
		{ { .root.access = STACKPULSE_ACCESS_OBJECT, SHAPE(LIST, 40) }, "of an object" },
	};
	const struct stackpulse_recipe longest[] = { { AT(0), SHAPE(LIST, UINT16_MAX) },
						     { AT(0), SHAPE(LIST, UINT16_MAX) } };
	pid_t target = spawn_ready(doze, NULL);
	int capture = capture_of(target, &usual);

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_refused(set_recipes(capture, target, &cases[i].recipe, 1), EINVAL,
			       cases[i].words);
	assert_int_equal(set_recipes(capture, target, longest, 1), 0);
	assert_refused(set_recipes(capture, target, longest, 2), E2BIG, "nodes");
}

static struct stackpulse_recipe random_list(struct maze *maze)
{
	uint64_t *generator = &maze->generator;
	struct stackpulse_recipe recipe = {
		AT(random_pointer(generator, maze->pages, maze->kernel)),
		SHAPE(LIST, NODES(1) + random_next(generator) % 1000),
		.list.has_objects = true,
		.list.text_count = random_next(generator) % 3,
	};
	struct stackpulse_list *list = &recipe.list;
	__u16 *const offsets[] = { &list->next_offset,	      &list->word_offsets[0],
				   &list->object_offset,      &list->mark_offsets[1],
				   &list->text_offsets[0],    &list->text_offsets[1],
				   &list->text_start,	      &list->wide.start,
				   &list->wide.length_offset, &list->wide.form_offset };

	for (size_t i = 0; i < ARRAY_SIZE(offsets); i++)
		*offsets[i] = random_next(generator) % (STACKPULSE_MAX_NODE_OFFSET + 1) &
			      RANDOM_OF(generator, ((int[]){ -1, -8, -8, -8 }));
	return recipe;
}

TEST(random_lists_in_a_changing_maze_stay_within_their_sizes)
{
	struct maze maze = { fenced_pages(MAZE_PAGES), random_seed(), kernel_address() };
	struct stackpulse_recipe recipes[STACKPULSE_MAX_RECIPES] = { name_of_object };
	pid_t target = spawn_ready(spin_in_maze, &maze);
	int capture = capture_of(target, &usual);
	size_t described = 0;

	for (unsigned int left = scaled_count(RANDOM_ROUNDS); left; left--) {
		const struct sample *sample;
		size_t next = 0;

		for (size_t i = 1; i < ARRAY_SIZE(recipes); i++)
			recipes[i] = random_list(&maze);
		assert_int_equal(set_recipes(capture, target, recipes, ARRAY_SIZE(recipes)), 0);
		sample = next_sample_after(capture, settle(capture));
		for (size_t i = 1; i < ARRAY_SIZE(recipes); i++) {
			const struct stackpulse_result *list = sample->results[next++];
			const struct stackpulse_node *nodes = (const void *)(list + 1);

			assert_in_range(list->size, 0, recipes[i].size);
			for (size_t node = 0; node < list->size / sizeof(*nodes); node++)
				if (nodes[node].fingerprint & STACKPULSE_OBJECT_IS_NEW)
					described += sample->results[next++]->id;
		}
		assert_int_equal(sample->result_count, next);
		alarm(HANG_SECONDS);
	}
	assert_true(described);
}

/* Spins with its frame pointer at @record. */
static void spin_at_record(void *record)
{
	(void)*(const volatile uint64_t *)record; /* see touched_by_target */
#ifdef __x86_64__
	__asm__ volatile("mov %0, %%rbp; 1: jmp 1b" : : "r"(record));
#else
	__asm__ volatile("mov x29, %0; 1: b 1b" : : "r"(record));
#endif
}

#define ROW_WORDS 4
#define ROWS(count) ((count) * sizeof(uint64_t[ROW_WORDS]))

/* The tagged pointer below a record, and the first two words of its object. */
static struct stackpulse_recipe records(size_t count)
{
	return (struct stackpulse_recipe){ SHAPE(RECORDS, ROWS(count)), .load_count = 3,
					   .offsets = { -8, -1, 7 }, .bases = { 0, 1, 1 } };
}

static const struct stackpulse_result *read_records(const uint64_t *first, size_t count)
{
	const struct stackpulse_recipe recipe = records(count);
	pid_t target = spawn(spin_at_record, (void *)first);
	int capture = capture_of(target, &usual);
	const struct stackpulse_result *result;

	assert_int_equal(set_recipes(capture, target, &recipe, 1), 0);
	unread.next = unread.end;
	do
		result = next_with_results(capture)->results[0];
	while (!result->size || *(const uint64_t *)(result + 1) != (uintptr_t)first);
	return result;
}

TEST(records_have_their_words_and_end_where_they_stop_rising_at_a_fault_or_at_their_size)
{
	const uint64_t object[] = { 11, 12 };
	uint64_t *stack = (uint64_t *)fenced_pages(1), *last = stack + PAGE / sizeof(*stack) - 1;
	const uint64_t rows[][ROW_WORDS] = {
		{ (uintptr_t)(stack + 1), (uintptr_t)object + 1, 11, 12 },
		{ (uintptr_t)(stack + 3), (uintptr_t)object, 0, 0 }, /* not aligned */
		{ (uintptr_t)(stack + 5), 0, 0, 0 },
		{ (uintptr_t)(stack + 7), 0xffff888000000001, 0, 0 },
		{ (uintptr_t)(stack + 9), (uintptr_t)last + 1, 13, 0 },
	};
	const struct stackpulse_result *result;

	*last = 13;
	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		stack[2 * i] = rows[i][1];
		stack[2 * i + 1] = rows[(i + 1) % ARRAY_SIZE(rows)][0];
	}
	result = read_records(stack + 1, 9);
	assert_int_equal(result->end, STACKPULSE_READ_WHOLE);
	assert_int_equal(result->size, sizeof(rows));
	assert_memory_equal(result + 1, rows, sizeof(rows));

	result = read_records(stack + 1, 2);
	assert_int_equal(result->end, STACKPULSE_READ_CAP);
	assert_int_equal(result->size, ROWS(2));

	stack[5] = (uintptr_t)(last + 1);
	result = read_records(stack + 1, 9);
	assert_int_equal(result->end, STACKPULSE_READ_FAULT);
	assert_int_equal(result->size, ROWS(3));
}

TEST(malformed_and_excessive_records_are_refused)
{
	static const struct {
		struct stackpulse_recipe recipe;
		const char *words;
	} cases[] = {
		{ { AT(0), SHAPE(RECORDS, 16), .load_count = 1 }, "no root" },
		{ { SHAPE(RECORDS, 16) }, "need a load" },
		{ { SHAPE(RECORDS, 999), .load_count = 9 }, "8 loads" },
		{ { SHAPE(RECORDS, 15), .load_count = 1 }, "one row" },
		{ { SHAPE(RECORDS, 24), .load_count = 2, .bases = { 0, 2 } }, "before it" },
		{ { SHAPE(RECORDS, 24), .load_count = 1, .bases = { 0, 1 } }, "no load" },
		{ { SHAPE(RECORDS, 24), .load_count = 1, .list.reserved = 1 }, "no load" },
	};
	const struct stackpulse_recipe longest[] = { records(2047), records(2) };
	pid_t target = spawn_ready(doze, NULL);
	int capture = capture_of(target, &usual);

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_refused(set_recipes(capture, target, &cases[i].recipe, 1), EINVAL,
			       cases[i].words);
	assert_int_equal(set_recipes(capture, target, longest, 1), 0);
	assert_refused(set_recipes(capture, target, longest, 2), E2BIG, "nodes");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		LISTED(a_list_ends_at_null_at_a_fault_or_at_its_size_wherever_its_nodes_lie),
		LISTED(an_object_is_described_once_and_again_when_its_mark_or_text_changes),
		LISTED(a_fingerprint_covers_the_wide_characters_of_a_short_text),
		LISTED(objects_past_one_events_limit_are_described_by_the_next),
		LISTED(flags_leave_a_recipe_to_waits_or_to_a_null_before_it),
		LISTED(malformed_and_excessive_lists_are_refused),
		LISTED(random_lists_in_a_changing_maze_stay_within_their_sizes),
		LISTED(records_have_their_words_and_end_where_they_stop_rising_at_a_fault_or_at_their_size),
		LISTED(malformed_and_excessive_records_are_refused),
	};

	return cmocka_run_group_tests_name("lists", tests, NULL, NULL);
}
