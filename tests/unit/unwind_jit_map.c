// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <string.h>

#include "symbol/jit_map.h"

static void ignore_line(G_GNUC_UNUSED void *data, G_GNUC_UNUSED uint64_t start,
			G_GNUC_UNUSED uint64_t end, G_GNUC_UNUSED char *name)
{
}

/* Feeds a round one byte at a time, since a read may end anywhere. */
static void read_round(struct jit_map *map, const char *text)
{
	jit_map_begin_round(map);
	while (*text)
		jit_map_feed(map, text++, 1);
}

static const char *name_at(const struct jit_map *map, uint64_t address)
{
	bool doubtful;
	const char *name = jit_map_find(map, address, &doubtful);

	return doubtful ? "(doubtful)" : name ? name : "(none)";
}

static void lines_are_read_as_runtimes_write_them(void **state)
{
	struct jit_map *map = jit_map_new(1 << 20, ignore_line, NULL);

	(void)state;
	read_round(map, "100 10 JS:*f a.js:1:2\n0x0200 0x10 void A.b()\r\n\nnonsense\n300 10\n"
			"400 0 empty\nfffffffffffffff0 20 wraps\n-500 10 negative\n600 10 unfini");
	assert_string_equal(name_at(map, 0xff), "(none)");
	assert_string_equal(name_at(map, 0x10f), "JS:*f a.js:1:2");
	assert_string_equal(name_at(map, 0x110), "(none)");
	assert_string_equal(name_at(map, 0x200), "void A.b()");
	for (uint64_t address = 0x300; address <= 0x600; address += 0x100)
		assert_string_equal(name_at(map, address), "(none)");
	assert_string_equal(name_at(map, UINT64_MAX - 1), "(none)");
	read_round(map, "shed\n");
	assert_string_equal(name_at(map, 0x600), "unfinished");
	jit_map_free(map);
}

static void reused_code_is_doubtful_for_one_round(void **state)
{
	struct jit_map *map = jit_map_new(1 << 20, ignore_line, NULL);

	(void)state;
	read_round(map, "100 100 old\n300 10 same\n");
	read_round(map, "140 20 new\n300 10 same\n");
	assert_string_equal(name_at(map, 0x13f), "old");
	assert_string_equal(name_at(map, 0x140), "(doubtful)");
	assert_string_equal(name_at(map, 0x160), "old");
	assert_string_equal(name_at(map, 0x300), "same");
	read_round(map, "");
	assert_string_equal(name_at(map, 0x15f), "new");
	jit_map_free(map);
}

static void a_full_map_forgets_and_doubts(void **state)
{
	struct jit_map *map = jit_map_new(1, ignore_line, NULL);

	(void)state;
	read_round(map, "100 10 first\n200 10 second\n");
	assert_string_equal(name_at(map, 0x100), "(none)");
	assert_string_equal(name_at(map, 0x200), "(doubtful)");
	read_round(map, "");
	assert_string_equal(name_at(map, 0x200), "second");
	jit_map_free(map);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(lines_are_read_as_runtimes_write_them),
		cmocka_unit_test(reused_code_is_doubtful_for_one_round),
		cmocka_unit_test(a_full_map_forgets_and_doubts),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
