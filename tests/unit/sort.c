// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The radix sort against GLib's, which is stable too. */
#include "base/sort.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <cmocka.h>

static int compare_keys(const void *left, const void *right)
{
	const struct keyed *a = left, *b = right;

	return (a->key > b->key) - (a->key < b->key);
}

static void check(GRand *random, uint32_t count, uint64_t base, unsigned bits)
{
	g_autoptr(GArray) expected = g_array_new(FALSE, FALSE, sizeof(struct keyed));
	g_autofree struct keyed *keys = g_new(struct keyed, count);
	g_autofree uint32_t *elements = g_new(uint32_t, count);

	for (uint32_t i = 0; i < count; i++) {
		uint64_t high = g_rand_int(random), number = high << 32 | g_rand_int(random);

		elements[i] = g_rand_int(random);
		keys[i] = (struct keyed){ base + (number >> (64 - bits)), i, elements[i] };
		g_array_append_val(expected, keys[i]);
	}
	g_array_sort(expected, compare_keys);
	sort_by_keys(elements, sizeof(*elements), keys, count);
	assert_memory_equal(keys, expected->data, count * sizeof(*keys));
	for (uint32_t i = 0; i < count; i++)
		assert_int_equal(elements[i], keys[i].extra);
}

static void keys_of_every_width(G_GNUC_UNUSED void **state)
{
	static const uint32_t counts[] = { 0, 1, 2, 3, 17, 1023, 1024, 5000 };
	g_autoptr(GRand) random = g_rand_new_with_seed(1);

	for (size_t i = 0; i < G_N_ELEMENTS(counts); i++) {
		for (unsigned bits = 1; bits <= 64; bits++) {
			check(random, counts[i], 0, bits);
			check(random, counts[i], UINT64_MAX - 1000, bits);
		}
	}
}

static void append_digit(void *sum, const void *more)
{
	*(int *)sum = *(int *)sum * 10 + *(const int *)more;
}

static void merging_keeps_the_order_of_first_appearance(G_GNUC_UNUSED void **state)
{
	static const uint64_t names[] = { 9, 4, 9, UINT64_MAX, 0, 4, 9 };
	static const int expected[] = { 137, 26, 4, 5 };
	g_autoptr(GArray) array = g_array_new(FALSE, FALSE, sizeof(int));
	struct keyed keys[G_N_ELEMENTS(names)];

	for (uint32_t i = 0; i < G_N_ELEMENTS(names); i++) {
		keys[i] = (struct keyed){ names[i], .index = i };
		g_array_append_vals(array, &(int){ (int)i + 1 }, 1);
	}
	array_merge_alike(array, keys, append_digit);
	assert_int_equal(array->len, G_N_ELEMENTS(expected));
	assert_memory_equal(array->data, expected, sizeof(expected));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(keys_of_every_width),
		cmocka_unit_test(merging_keeps_the_order_of_first_appearance),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
