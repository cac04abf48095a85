// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* A set's memory. Entries are reused and only grow, so a steady workload stops allocating. */
#include "set.h"

#include <stdlib.h>

__asm__(SP_USDT_BASE);

struct stackpulse_labelset *stackpulse_labelset_new(void)
{
	return calloc(1, sizeof(struct stackpulse_labelset));
}

void stackpulse_labelset_destroy(struct stackpulse_labelset *set)
{
	ANNOUNCE(SP_LABELS_FREE, set);
	while (set->owned) {
		struct stackpulse_labels_entry *entry = set->owned;

		set->owned = entry->next_owned;
		free(entry);
	}
	free(set->slots);
	free(set);
}

/* Not realloc(), which would free the slots while they are still published. */
static bool grow_slots(struct stackpulse_labelset *set)
{
	size_t capacity = set->capacity ? 2 * set->capacity : 8;
	struct slot *old = set->slots, *slots = calloc(capacity, sizeof(*slots));

	if (!slots)
		return false;
	if (old)
		memcpy(slots, old, set->count * sizeof(*slots));
	PUBLISH(set->slots, slots);
	set->capacity = capacity;
	free(old);
	return true;
}

static void free_first_spare(struct stackpulse_labelset *set)
{
	struct stackpulse_labels_entry *entry = set->spares, **link = &set->owned;

	while (*link != entry)
		link = &(*link)->next_owned;
	*link = entry->next_owned;
	set->spares = entry->next_spare;
	set->entry_count--;
	free(entry);
}

/* It replaces a spare that was too small, so there are never more entries than were in use at once.
 */
static bool add_spare(struct stackpulse_labelset *set, size_t size)
{
	struct stackpulse_labels_entry *entry;
	size_t capacity = 2 * (size_t)SHORT_SIZE;

	if (size > SIZE_MAX / 4 || (set->entry_count + 1 >= set->capacity && !grow_slots(set)))
		return false;
	while (capacity < size)
		capacity *= 2;
	entry = malloc(sizeof(*entry) + capacity);
	if (!entry)
		return false;
	if (set->spares)
		free_first_spare(set);
	entry->capacity = capacity;
	entry->next_owned = set->owned;
	set->owned = entry;
	set->entry_count++;
	make_spare(set, entry);
	return true;
}

bool stackpulse_labelset_reserve(struct stackpulse_labelset *set, size_t size)
{
	struct stackpulse_labels_entry *entry, **link = &set->spares;

	while (*link && (*link)->capacity < size)
		link = &(*link)->next_spare;
	entry = *link;
	if (!entry)
		return add_spare(set, size);
	*link = entry->next_spare;
	make_spare(set, entry);
	return true;
}
