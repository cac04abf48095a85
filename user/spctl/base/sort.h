/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * Sorts by a number, in linear time. For arrays as long as a recording, GLib's sort and a hash
 * table both cost more for each element the more there are.
 */
#pragma once

#include <glib.h>
#include <stdint.h>

/* How far ahead to ask for elements, when they are visited in the order of their keys. */
#define PREFETCH_DISTANCE 16

struct keyed {
	uint64_t key;
	uint32_t index; /* of what it stands for */
	uint32_t extra;
};

/* Those with equal keys stay in their order. */
void sort_keyed(struct keyed *items, size_t count);

/* These take @keys with an item for each element, and sort them. */
void sort_by_keys(void *elements, size_t size, struct keyed *keys, size_t count);

/* Adds each element to the first with its key, and removes it. */
void array_merge_alike(GArray *array, struct keyed *keys, void (*add)(void *sum, const void *more));
