// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Things are remembered by a hash alone, so two that share one are taken for each other. */
#include "base/hash.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static void pairs_of_small_numbers_differ(G_GNUC_UNUSED void **state)
{
	g_random_set_seed(1);
	for (int round = 0; round < 8; round++) {
		g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
		uint64_t seed = hash_new_seed();

		for (uint64_t first = 0; first < 300; first++)
			for (uint64_t second = 0; second < 300; second++)
				assert_true(g_hash_table_add(
					seen, GSIZE_TO_POINTER(hash_pair(seed, first, second))));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(pairs_of_small_numbers_differ) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
