// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Follows a process's stack recipes, and describes the objects that are new in their lists. */
#include <stackpulse/fingerprint.h>

#include "list.h"
#include "read.h"
#include "recipes.h"
#include "records.h"
#include "ring.h"
#include "stack_reads.h"
#include "thread.h"

struct reading {
	struct sp_draft *draft;
	const struct sp_recipes *recipes;
	const struct sp_thread *thread;
	struct sp_known_objects *known;
	u64 salt; /* of the image */
	long bytes_left;
};

/* Returns false once this event may describe no more. Want of room for that does not lose it. */
static noinline bool describe(struct reading *reading, struct stackpulse_node *node)
{
	const struct stackpulse_recipe *recipe = reading->recipes->recipe;
	const struct stackpulse_recipe *end = reading->recipes->end;
	struct sp_draft *draft = reading->draft;
	const struct sp_draft before = *draft;
	struct stackpulse_result *result;

	if (reading->known->added_count == STACKPULSE_MAX_NEW_OBJECTS || reading->bytes_left <= 0)
		return false;
	for (; recipe < end; recipe++) {
		if (recipe->root.access != STACKPULSE_ACCESS_OBJECT)
			continue;
		result = sp_read_one(draft, recipe, reading->thread, node->object);
		if (!result) {
			*draft = before;
			return false;
		}
		/* A copy that failed may have been nearly whole. */
		reading->bytes_left -=
			sizeof(*result) +
			(result->end <= STACKPULSE_READ_NULL ? result->size : recipe->size);
	}
	node->fingerprint |= STACKPULSE_OBJECT_IS_NEW;
	return true;
}

/* A target that makes up a fingerprint to match another's only keeps that from being described. */
static void describe_new(struct reading *reading, struct stackpulse_node *node, size_t count)
{
	struct sp_known_objects *known = reading->known;
	const struct stackpulse_node *end = node + count;
	const u64 salt = reading->salt;

	for (; node < end; node++) {
		u64 key = node->fingerprint ^ salt;
		unsigned int place = key >> (BITS_PER_TYPE(key) - SP_KNOWN_OBJECT_BITS);
		u32 *ways = known->tags[place];
		u32 tag = key;

		if (likely(ways[0] == tag) || ways[1] == tag || !node->fingerprint)
			continue;
		if (!describe(reading, node))
			return;
		ways[1] = ways[0];
		ways[0] = tag;
		known->added[known->added_count++] = place;
	}
}

/* Unlike the others, it needs only the room that it fills. */
static struct stackpulse_result *add_list(struct reading *reading,
					  const struct stackpulse_recipe *recipe)
{
	const size_t node_size = sp_list_node_size(&recipe->list);
	struct sp_draft *draft = reading->draft;
	struct stackpulse_result *result = sp_draft_extend(draft, sizeof(*result));
	u64 first = result ? sp_read_place(recipe, reading->thread, result) : 0;
	size_t room, count;

	if (!first)
		return result;
	room = min_t(size_t, recipe->size, draft->end - draft->next);
	count = room / node_size;
	result->end = sp_list_copy(&recipe->list, reading->thread, first, result + 1, &count);
	result->size = count * node_size;
	sp_draft_extend(draft, count * node_size);
	if (result->end == STACKPULSE_READ_CAP && room < recipe->size) {
		draft->overflowed = true;
		return NULL;
	}
	if (recipe->list.has_objects)
		describe_new(reading, (struct stackpulse_node *)(result + 1), count);
	return result;
}

/* Likewise. */
static noinline struct stackpulse_result *
add_records(struct reading *reading, const struct stackpulse_recipe *recipe, u64 first)
{
	const size_t row_size = sp_records_row_size(recipe);
	struct sp_draft *draft = reading->draft;
	struct stackpulse_result *result = sp_draft_extend(draft, sizeof(*result));
	size_t room, count;

	if (!result)
		return NULL;
	*result = (struct stackpulse_result){ .id = recipe->id, .end = STACKPULSE_READ_NULL };
	if (!first)
		return result;
	room = min_t(size_t, recipe->size, draft->end - draft->next);
	count = room / row_size;
	result->end = sp_records_copy(recipe, reading->thread->memory, first, (u64 *)(result + 1),
				      &count);
	result->size = count * row_size;
	sp_draft_extend(draft, count * row_size);
	if (result->end == STACKPULSE_READ_CAP && room < recipe->size) {
		draft->overflowed = true;
		return NULL;
	}
	return result;
}

void sp_read_with_stack(struct sp_draft *draft, const struct stackpulse_sample_record *sample,
			const struct sp_recipes *recipes, const struct sp_thread *thread,
			u64 frame_pointer, struct sp_known_objects *known)
{
	const struct stackpulse_recipe *recipe = recipes->recipe, *end = recipes->end;
	struct reading reading = {
		.draft = draft,
		.recipes = recipes,
		.thread = thread,
		.known = known,
		.salt = stackpulse_mix(stackpulse_mix(0, sample->cookie), sample->generation),
		.bytes_left = STACKPULSE_MAX_OBJECT_BYTES,
	};
	unsigned int unmet = STACKPULSE_RECIPE_OTHERWISE;
	struct stackpulse_section *section;
	struct stackpulse_result *result;

	known->added_count = 0;
	section = sp_section_open(draft, STACKPULSE_SECTION_STACK_RESULTS, sizeof(recipes->tag));
	if (!section)
		return;
	*(u64 *)(section + 1) = recipes->tag;
	if (sample->header.type != STACKPULSE_RECORD_WAIT)
		unmet |= STACKPULSE_RECIPE_FOR_WAITS;
	for (; recipe < end; recipe++) {
		if ((recipe->flags & unmet) || recipe->root.access == STACKPULSE_ACCESS_OBJECT)
			continue;
		if (recipe->shape == STACKPULSE_SHAPE_LIST)
			result = add_list(&reading, recipe);
		else if (recipe->shape == STACKPULSE_SHAPE_RECORDS)
			result = add_records(&reading, recipe, frame_pointer);
		else
			result = sp_read_one(draft, recipe, thread, 0);
		if (!result)
			return;
		unmet |= STACKPULSE_RECIPE_OTHERWISE;
		if (result->end == STACKPULSE_READ_NULL)
			unmet &= ~STACKPULSE_RECIPE_OTHERWISE;
	}
	sp_section_close(draft, section);
}

void sp_known_objects_take_back(struct sp_known_objects *known)
{
	while (known->added_count)
		memset(known->tags[known->added[--known->added_count]], 0, sizeof(*known->tags));
}
