// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <sys/mman.h>
#include <unistd.h>

#include "../jit/dump.h"
#include "runtime/jit/log.h"

#define PLENTY 100000000

static FILE *file;
static struct jit_log *the_log;
static uint64_t now;

static uint64_t same_clock(G_GNUC_UNUSED void *data, uint64_t stamp, bool in_ticks)
{
	return in_ticks ? stamp / 2 : stamp;
}

static void ignore(G_GNUC_UNUSED void *data, G_GNUC_UNUSED struct jit_log *log,
		   G_GNUC_UNUSED const struct jit_record *record)
{
}

static void begin(const struct jit_format *format, size_t memory)
{
	file = fdopen(memfd_create("log", 0), "w");
	the_log = jit_log_new(dup(fileno(file)), format, memory, same_clock, NULL);
	now = 0;
}

static int end(G_GNUC_UNUSED void **state)
{
	jit_log_free(the_log);
	return fclose(file);
}

static void read_round(int64_t budget)
{
	fflush(file);
	jit_log_measure(the_log);
	jit_log_read(the_log, ++now, &budget, ignore, NULL);
}

/* FUNCTION, FUNCTION FILE:LINE or "-". */
static const char *name_when(uint64_t address, uint64_t time)
{
	static char text[2 * JIT_MAX_NAME];
	g_auto(jit_name) name = { 0 };
	int64_t budget = 20000;
	struct jit_match match;

	assert_true(jit_log_find(the_log, address, time, &budget, &match));
	jit_log_name(the_log, &match.before, address, &budget, &name);
	if (!name.function)
		return "-";
	snprintf(text, sizeof(text), *name.file ? "%s %s:%u" : "%s", name.function, name.file,
		 name.line);
	return text;
}

static const char *name_at(uint64_t address)
{
	return name_when(address, UINT64_MAX);
}

static void lines_are_read_as_runtimes_write_them(G_GNUC_UNUSED void **state)
{
	const char *text = "100 10 JS:*f a.js:1:2\n0x0200 0x10 void A.b()\r\n\nnonsense\n300 10\n"
			   "400 0 empty\nfffffffffffffff0 20 wraps\n-500 10 negative\n"
			   "700 10 py::f:/a.py\n600 10 unfini";

	begin(&jit_perf_map, 1 << 20);
	/* The file may end anywhere. */
	for (; *text; read_round(PLENTY))
		fputc(*text++, file);
	assert_string_equal(name_at(0xff), "-");
	assert_string_equal(name_at(0x10f), "JS:*f a.js:1:2");
	assert_string_equal(name_at(0x110), "-");
	assert_string_equal(name_at(0x200), "void A.b()");
	assert_string_equal(name_at(0x700), "f /a.py:0");
	for (uint64_t address = 0x300; address <= 0x600; address += 0x100)
		assert_string_equal(name_at(address), "-");
	assert_string_equal(name_at(UINT64_MAX - 1), "-");
	fputs("shed\n", file);
	read_round(PLENTY);
	assert_string_equal(name_at(0x600), "unfinished");
}

static void a_long_line_is_cut_and_its_rest_is_no_line(G_GNUC_UNUSED void **state)
{
	begin(&jit_perf_map, 1 << 20);
	fprintf(file, "100 10 %0*d200 10 rest\n300 10 next\n", JIT_MAX_NAME - 7, 0);
	read_round(PLENTY);
	assert_int_equal(strlen(name_at(0x100)), JIT_MAX_NAME - 7);
	assert_string_equal(name_at(0x200), "-");
	assert_string_equal(name_at(0x300), "next");
}

static void a_line_dates_from_when_it_was_first_there(G_GNUC_UNUSED void **state)
{
	begin(&jit_perf_map, 1 << 20);
	fputs("900 10 other\n100 100 old\n", file);
	read_round(1);
	assert_true(jit_log_state(the_log)->behind);
	fputs("140 20 new\n", file);
	read_round(PLENTY);
	assert_string_equal(name_when(0x140, 1), "old");
	assert_string_equal(name_when(0x140, 2), "new");
	assert_string_equal(name_when(0x160, 2), "old");
}

static uint64_t scattered(uint64_t i)
{
	return (i * 2654435761 % (1 << 24) + 1) << 8;
}

static void a_million_scattered_lines_fit_in_three_megabytes(G_GNUC_UNUSED void **state)
{
	begin(&jit_perf_map, 3 << 20);
	fputs("100000000000 10000000 large\n", file);
	for (uint64_t i = 0; i < 1000000; i++)
		fprintf(file, "%lx 100 %lu\n", scattered(i), i);
	read_round(PLENTY);
	assert_int_equal(jit_log_state(the_log)->forgotten, 0);
	assert_string_equal(name_at(0x10000fffffff), "large");
	for (uint64_t i = 0; i < 1000000; i += 9973)
		assert_int_equal(g_ascii_strtoull(name_at(scattered(i) + 0xff), NULL, 10), i);
}

static void a_full_index_drops_its_oldest_and_counts_them(G_GNUC_UNUSED void **state)
{
	uint64_t lost;

	begin(&jit_perf_map, 4096);
	for (uint64_t i = 0; i < 5000; i++)
		fprintf(file, "%lx 1 f\n", i);
	read_round(PLENTY);
	lost = jit_log_state(the_log)->forgotten;
	assert_in_range(lost, 1, 4000);
	assert_string_equal(name_at(lost - 1), "-");
	assert_string_equal(name_at(lost), "f");
}

static void a_map_that_is_written_again_is_read_again(G_GNUC_UNUSED void **state)
{
	begin(&jit_perf_map, 1 << 20);
	fputs("100 10 gone\n", file);
	read_round(PLENTY);
	rewind(file);
	fputs("200 10 first\n300 10 second\n", file);
	read_round(PLENTY);
	assert_string_equal(name_at(0x100), "-");
	assert_string_equal(name_at(0x200), "first");
}

static void a_dump_has_times_moves_and_lines(G_GNUC_UNUSED void **state)
{
	const struct dump_line lines[] = { { 0x1004, 7, "a.js" }, { 0x1010, 9, "\xff" } };

	begin(&jit_dump, 1 << 20);
	dump_header(file, 1, 0);
	dump_lines(file, 0x1000, lines, 2);
	dump_load(file, 20, 0x1000, 0x20, "old");
	dump_move(file, 40, 0x1000, 0x2000, 0x20);
	dump_load(file, 60, 0x1000, 0x20, "new");
	dump_move(file, 80, 0x2000, 0x3000, 0x20);
	read_round(PLENTY);
	assert_string_equal(name_when(0x1000, 9), "-");
	assert_string_equal(name_when(0x1000, 10), "old a.js:0");
	assert_string_equal(name_when(0x100f, 29), "old a.js:7");
	assert_string_equal(name_when(0x100f, 30), "new");
	assert_string_equal(name_when(0x2004, 19), "-");
	assert_string_equal(name_when(0x2004, 20), "old a.js:7");
	assert_string_equal(name_at(0x301f), "old a.js:9");
}

static void v8_gives_lines_a_later_address(G_GNUC_UNUSED void **state)
{
	const struct dump_line lines[] = { { 0x1044, 7, "a.js" }, { 0x1050, 9, "a.js" } };

	begin(&jit_dump, 1 << 20);
	dump_header(file, 0, 0xdeadbeef);
	dump_lines(file, 0x1000, lines, 2);
	dump_load(file, 1, 0x1000, 0x80, "f");
	read_round(PLENTY);
	assert_string_equal(name_at(0x100f), "f a.js:7");
	assert_string_equal(name_at(0x1010), "f a.js:9");
}

static void a_script_name_that_v8_has_spoilt_is_mended(G_GNUC_UNUSED void **state)
{
	const char *path = "/srv/application/server.js";
	const struct dump_line lines[] = { { 0x1040, 7, path },
					   { 0x1050, 9, path },
					   { 0x1060, 300, "node:internal/inlined" } };
	const off_t first_path = 40 + 32 + 16;

	begin(&jit_dump, 1 << 20);
	dump_header(file, 0, 0xdeadbeef);
	dump_lines(file, 0x1000, lines, 3);
	dump_load(file, 1, 0x1000, 0x80, "JS:*f /srv/application/server.js:6:1");
	fflush(file);
	assert_int_equal(pwrite(fileno(file), "\xe7\xea\0\0\0\0\0\0garbage!", 16, first_path), 16);
	read_round(PLENTY);
	assert_non_null(strstr(name_at(0x1000), ":6:1 /srv/application/server.js:7"));
	assert_non_null(strstr(name_at(0x1020), ":6:1 /srv/application/server.js:9"));
}

static void a_cut_dump_waits_and_a_damaged_one_ends(G_GNUC_UNUSED void **state)
{
	begin(&jit_dump, 1 << 20);
	dump_header(file, 0, 0);
	dump_load(file, 1, 0x1000, 0x20, "whole");
	dump_load(file, 2, 0x2000, 0x20, "cut");
	fseek(file, -1, SEEK_CUR);
	assert_int_equal(ftruncate(fileno(file), ftell(file)), 0);
	read_round(PLENTY);
	assert_string_equal(name_at(0x2000), "-");
	assert_false(jit_log_state(the_log)->damaged);

	fputc(0, file);
	dump_word(file, 0, 4);
	dump_load(file, 3, 0x3000, 0x20, "beyond");
	read_round(PLENTY);
	assert_string_equal(name_at(0x1000), "whole");
	assert_string_equal(name_at(0x2000), "cut");
	assert_string_equal(name_at(0x3000), "-");
	assert_true(jit_log_state(the_log)->damaged);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_teardown(lines_are_read_as_runtimes_write_them, end),
		cmocka_unit_test_teardown(a_long_line_is_cut_and_its_rest_is_no_line, end),
		cmocka_unit_test_teardown(a_line_dates_from_when_it_was_first_there, end),
		cmocka_unit_test_teardown(a_million_scattered_lines_fit_in_three_megabytes, end),
		cmocka_unit_test_teardown(a_full_index_drops_its_oldest_and_counts_them, end),
		cmocka_unit_test_teardown(a_map_that_is_written_again_is_read_again, end),
		cmocka_unit_test_teardown(a_dump_has_times_moves_and_lines, end),
		cmocka_unit_test_teardown(v8_gives_lines_a_later_address, end),
		cmocka_unit_test_teardown(a_script_name_that_v8_has_spoilt_is_mended, end),
		cmocka_unit_test_teardown(a_cut_dump_waits_and_a_damaged_one_ends, end),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
