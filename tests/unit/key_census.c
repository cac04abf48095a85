// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The key that the hint after a recording suggests. */
#include "record/key_census.h"

#include <glib.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

struct key {
	const char *name;
	unsigned values;
};

/* @keys ends with one that has no name. */
static void expect(const char *suggestion, unsigned samples, const struct key *keys)
{
	struct key_census *census = key_census_new();

	for (unsigned i = 0; i < samples; i++) {
		for (const struct key *key = keys; key->name; key++) {
			g_autofree char *value = g_strdup_printf("%u", i % key->values);

			key_census_add(census,
				       &(struct spool_label){ key->name, value, strlen(key->name),
							      strlen(value) },
				       1);
		}
	}
	assert_string_equal(key_census_suggest(census, samples) ?: "", suggestion);
	key_census_free(census);
}

static void a_key_with_few_values_wins(G_GNUC_UNUSED void **state)
{
	expect("tenant", 1000,
	       (struct key[]){ { "job", 1000 },
			       { "service", 1 },
			       { "route", 20 },
			       { "tenant", 3 },
			       { 0 } });
	expect("query", 1000, (struct key[]){ { "query", 8 }, { "backend", 2 }, { 0 } });
	expect("query", 1000, (struct key[]){ { "database", 1 }, { "query", 100 }, { 0 } });
}

static void ids_are_never_suggested(G_GNUC_UNUSED void **state)
{
	expect("", 100000, (struct key[]){ { "job", 1000 }, { 0 } });
	expect("service", 100, (struct key[]){ { "job", 90 }, { "service", 1 }, { 0 } });
	expect("route", 1000, (struct key[]){ { "X-Request-ID", 2 }, { "route", 5 }, { 0 } });
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_key_with_few_values_wins),
		cmocka_unit_test(ids_are_never_suggested),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
