// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Reading scattered words, here of this process. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <cmocka.h>

#include <glib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/host/words.h"

#define SIZE (1 << 20)

/* From a few words in one page, to more gaps than are copied, to a page for each. */
static void each_word_is_the_one_at_its_address(void **state)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	g_autofree uint8_t *bytes = g_malloc(SIZE);
	uint64_t from[SP_MAX_TARGET_WORDS], to[SP_MAX_TARGET_WORDS];

	(void)state;
	for (size_t i = 0; i < SIZE; i++)
		bytes[i] = g_rand_int(random);
	for (int32_t spread = 16; spread <= SIZE; spread *= 2) {
		for (size_t count = 1; count <= SP_MAX_TARGET_WORDS; count *= 4) {
			for (size_t i = 0; i < count; i++)
				from[i] = (uint64_t)bytes + g_rand_int_range(random, 0, spread - 7);
			assert_true(sp_read_target_words(getpid(), to, from, count));
			for (size_t i = 0; i < count; i++)
				assert_memory_equal(&to[i], (void *)from[i], sizeof(*to));
		}
	}
}

static void a_hole_matters_only_to_the_words_in_it(void **state)
{
	const size_t page = getpagesize();
	uint8_t *pages = mmap(NULL, 3 * page, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	const uint64_t hole = (uint64_t)pages + page;
	const uint64_t from[] = { hole - 8, hole + page, hole - 4 };
	uint64_t to[G_N_ELEMENTS(from)];

	(void)state;
	assert_int_equal(mprotect(pages + page, page, PROT_NONE), 0);
	assert_true(sp_read_target_words(getpid(), to, from, 2));
	assert_false(sp_read_target_words(getpid(), to, from, 3));
	munmap(pages, 3 * page);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_word_is_the_one_at_its_address),
		cmocka_unit_test(a_hole_matters_only_to_the_words_in_it),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
