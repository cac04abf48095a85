// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* A radix sort, from the lowest digit up. */
#include "base/sort.h"

#include <stdbool.h>
#include <string.h>

/* Each value of a digit is a place that is being written to, and all must stay in the cache. */
#define DIGIT_BITS_MAX 10

struct digit {
	uint64_t least_key;
	unsigned shift, bits;
};

static size_t digit_of(struct digit digit, const struct keyed *item)
{
	return (item->key - digit.least_key) >> digit.shift & ((1u << digit.bits) - 1);
}

static void distribute(const struct keyed *from, struct keyed *to, size_t count, struct digit digit)
{
	size_t next[(1 << DIGIT_BITS_MAX) + 1], values = (size_t)1 << digit.bits;

	memset(next, 0, (values + 1) * sizeof(*next));
	for (size_t i = 0; i < count; i++)
		next[digit_of(digit, &from[i]) + 1]++;
	for (size_t value = 1; value < values; value++)
		next[value] += next[value - 1];
	for (size_t i = 0; i < count; i++)
		to[next[digit_of(digit, &from[i])]++] = from[i];
}

void sort_keyed(struct keyed *items, size_t count)
{
	uint64_t least = UINT64_MAX, greatest = 0;
	g_autofree struct keyed *spare = NULL;
	unsigned key_bits, passes;
	struct digit digit;
	bool in_order = true;

	for (size_t i = 0; i < count; i++) {
		in_order &= items[i].key >= greatest;
		least = MIN(least, items[i].key);
		greatest = MAX(greatest, items[i].key);
	}
	if (in_order)
		return;
	key_bits = g_bit_storage(greatest - least);
	passes = (key_bits - 1) / MIN(g_bit_storage(count), DIGIT_BITS_MAX) + 1;
	digit = (struct digit){ least, 0, (key_bits - 1) / passes + 1 };
	spare = g_new(struct keyed, count);
	for (passes = 0; digit.shift < key_bits; digit.shift += digit.bits, passes++)
		distribute(passes % 2 ? spare : items, passes % 2 ? items : spare, count, digit);
	if (passes % 2)
		memcpy(items, spare, count * sizeof(*items));
}

void sort_by_keys(void *elements, size_t size, struct keyed *keys, size_t count)
{
	g_autofree char *sorted = NULL;
	char *bytes = elements;
	size_t in_place = 0;

	sort_keyed(keys, count);
	while (in_place < count && keys[in_place].index == in_place)
		in_place++;
	if (in_place == count)
		return;
	sorted = g_malloc_n(count, size);
	for (size_t i = 0; i < count; i++) {
		__builtin_prefetch(bytes +
				   keys[MIN(i + PREFETCH_DISTANCE, count - 1)].index * size);
		memcpy(sorted + i * size, bytes + keys[i].index * size, size);
	}
	memcpy(elements, sorted, count * size);
}

void array_merge_alike(GArray *array, struct keyed *keys, void (*add)(void *sum, const void *more))
{
	size_t size = g_array_get_element_size(array), kept = 0;
	g_autofree bool *is_added = g_new0(bool, array->len);

	sort_keyed(keys, array->len);
	for (size_t i = 1, first = 0; i < array->len; i++) {
		if (keys[i].key != keys[first].key) {
			first = i;
			continue;
		}
		add(array->data + keys[first].index * size, array->data + keys[i].index * size);
		is_added[keys[i].index] = true;
	}
	for (size_t i = 0; i < array->len; i++)
		if (!is_added[i] && kept++ != i)
			memcpy(array->data + (kept - 1) * size, array->data + i * size, size);
	g_array_set_size(array, kept);
}
