// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* What is made of V8's scripts, tables and heap, whatever a target has put there. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <unistd.h>

#include <cmocka.h>

#include "runtime/v8/heap/anchor.h"
#include "runtime/v8/code/code.h"
#include "runtime/v8/code/translation.h"

#define SEED 28
#define MOST (1 << 20)

static struct v8_outline *outline_of(const char *source)
{
	glong length;
	g_autofree gunichar2 *text = g_utf8_to_utf16(source, -1, NULL, &length, NULL);

	return v8_outline_new(text, length, MOST);
}

/* Of the function whose parameters are `(here)`. */
static void assert_class(const char *source, const char *expected)
{
	struct v8_outline *outline = outline_of(source);
	const char *class = v8_outline_class(
		outline, g_utf8_pointer_to_offset(source, strstr(source, "(here)")));

	if (g_strcmp0(class, expected))
		fail_msg("%s for %s", class, source);
	v8_outline_free(outline);
}

static void a_method_has_the_class_whose_body_it_is_in(G_GNUC_UNUSED void **state)
{
	assert_class("class Größe extends mix(A, {}) { f(here) {} }", "Größe");
	assert_class("#!/bin/it's\nclass A { a() { class B { b() {} } } f(here) {} }", "A");
	assert_class("class A { a() { return class B { f(here) {} } } }", "B");
	assert_class("class A { a() { return `}${{ b: `{` }.b}` + '}\\'' } f(here) {} }", "A");
	assert_class("class A { /* } */ a() { return /[/}']\\//.test(x) } // }\n f(here) {} }",
		     "A");
	assert_class("class A { a() { return x++ / (y.in / 2) } f(here) {} }", "A");
	assert_class("class A { a() { return { f(here) {} } } }", NULL);
	assert_class("class A { a = { f(here) {} } }", NULL);
	assert_class("class A {} function f(here) {}", NULL);
	assert_class("x = class extends A { f(here) {} }", NULL);
	assert_class("x.class\ny = { f(here) {} }", NULL);
}

static void no_method_has_a_class_once_the_brackets_are_in_doubt(G_GNUC_UNUSED void **state)
{
	assert_class("class A { a() { if (x) /{/.test(y) } } function f(here) {}", NULL);
	assert_class("class A { f(here) {} } }", NULL);
}

static void lines_end_as_javascript_says(G_GNUC_UNUSED void **state)
{
	static const uint32_t lines[] = { 0, 0, 0, 1, 1, 2, 2, 3, 3, 4 };
	struct v8_outline *outline = outline_of("a\r\nb\rc\u2028d\ne");

	for (size_t i = 0; i < G_N_ELEMENTS(lines); i++)
		assert_int_equal(v8_outline_line(outline, i), lines[i]);
	v8_outline_free(outline);
}

static void a_translation_repeats_parts_of_an_earlier_one(G_GNUC_UNUSED void **state)
{
	/* Two frames with a value between them; then the first two operations again, and a new one.
	 */
	static const uint8_t table[] = { 14, 0, 4, 4,  1,  20, 4, 0,  2, 38, 6, 1, 10,
					 0,  2, 1, 14, 16, 4,  4, 47, 1, 3,  2, 4, 5 };
	struct v8_translated_frame frames[V8_MAX_INLINED];

	assert_int_equal(v8_decode_translation(table, sizeof(table), 16, frames), 2);
	assert_memory_equal(frames, ((struct v8_translated_frame[]){ { 10, 2 }, { -1, 1 } }),
			    2 * sizeof(*frames));
	assert_int_equal(v8_decode_translation(table, sizeof(table) - 1, 16, frames), 0);
}

static void random_text_and_tables_stay_within_their_bounds(G_GNUC_UNUSED void **state)
{
	static const unsigned char alphabet[] = "{}()[]`$'\"/*\\\n+ .a";
	g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
	struct v8_layout layout = { .position_flags = 1 };

	memset(layout.bytecode_sizes, 2, sizeof(layout.bytecode_sizes));
	for (unsigned int round = 0; round < 20000; round++) {
		const size_t size = g_rand_int_range(random, 1, 48);
		g_autofree gunichar2 *text = g_new(gunichar2, size);
		struct v8_translated_frame frames[V8_MAX_INLINED];
		uint8_t *bytes = g_malloc(size);
		g_autoptr(GBytes) table = g_bytes_new_take(bytes, size);
		g_autoptr(GArray) spans = NULL;

		for (size_t i = 0; i < size; i++) {
			text[i] = alphabet[g_rand_int(random) % (sizeof(alphabet) - 1)];
			bytes[i] = g_rand_int(random) % (round % 2 ? 256 : 50);
		}
		bytes[0] = 14;
		v8_outline_free(v8_outline_new(text, size, MOST));
		spans = v8_decode_positions(&layout, table);
		assert_in_range(spans->len, 0, size / 2);
		g_array_unref(v8_decode_baseline(&layout, table, table, spans));
		assert_in_range(v8_decode_translation(bytes, size, 0, frames), 0, size / 5);
	}
}

#define OBJECTS 48
#define OBJECT_WORDS 32

/* Its objects have the right types, and point anywhere among each other. */
static void a_heap_of_random_pointers_is_read_in_bounded_time(G_GNUC_UNUSED void **state)
{
	static const struct v8_layout layout = {
		.major = 13,
		.types = { 2000, 2000, 201, 202, 203, 204, 205, 206, 207, 208, 209, 210 },
		.function_shared = 32,
		.shared_name = 24,
		.shared_script = 40,
		.shared_flags = 56,
		.scope_locals = 5,
		.script_url = 112,
		.bytecode_positions = 24,
		.bytecode_start = 64,
		.header_size = 96,
		.code_data = 16,
		.code_positions = 24,
		.code_flags = 52,
		.code_size = 60,
		.baseline_kind = 1,
		.deopt_literals = 3,
		.deopt_id = 6,
		.deopt_shared = 7,
		.deopt_inlinings = 8,
	};
	static const uint64_t types[] = { 2000, 201, 201, 201, 203, 204, 204, 206,
					  208,	209, 8,	  0,   41,  43,	 45,  42 };
	static uint64_t maps[G_N_ELEMENTS(types)][2];
	static uint64_t objects[OBJECTS][OBJECT_WORDS] __attribute__((aligned(32)));
	const struct stackpulse_mapping mapping = { .start = (uintptr_t)objects };
	g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
	size_t found = 0;

	alarm(60);
	for (size_t i = 0; i < G_N_ELEMENTS(types); i++)
		maps[i][1] = types[i] << 32;
	for (unsigned int round = 0; round < 1000; round++) {
		struct v8_process *process = v8_process_new();

		for (size_t i = 0; i < OBJECTS; i++) {
			objects[i][0] = (uintptr_t)maps[i % G_N_ELEMENTS(types)] + 1;
			for (size_t word = 1; word < OBJECT_WORDS; word++)
				objects[i][word] =
					g_rand_boolean(random)
						? (uintptr_t)objects[g_rand_int(random) % OBJECTS] +
							  1
						: (uint64_t)g_rand_int_range(random, -1, 40) << 32;
		}
		v8_process_begin_sample(process, &layout, getpid(), v8_process_now(process));
		for (size_t i = 0; i < OBJECTS; i++) {
			const uint64_t pointer = (uintptr_t)objects[i] + 1;

			found += !!v8_function_at(process, pointer);
			v8_function_anchored(process, pointer, objects[i][1], &(bool){ false });
			v8_find_code(process, &mapping, pointer + layout.header_size);
		}
		v8_process_free(process);
	}
	assert_true(found);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_method_has_the_class_whose_body_it_is_in),
		cmocka_unit_test(no_method_has_a_class_once_the_brackets_are_in_doubt),
		cmocka_unit_test(lines_end_as_javascript_says),
		cmocka_unit_test(a_translation_repeats_parts_of_an_earlier_one),
		cmocka_unit_test(random_text_and_tables_stay_within_their_bounds),
		cmocka_unit_test(a_heap_of_random_pointers_is_read_in_bounded_time),
	};

	return cmocka_run_group_tests_name("v8_tables", tests, NULL, NULL);
}
