// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "space.h"

#include <stdlib.h>
#include <string.h>

size_t sp_space_search(const struct sp_space *space, uint64_t address)
{
	size_t low = 0, high = space->count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (space->mappings[middle].end <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

bool sp_space_insert(struct sp_space *space, const struct stackpulse_mapping *mapping)
{
	size_t first = sp_space_search(space, mapping->start), after = first, count = 0;
	struct stackpulse_mapping pieces[3];
	struct stackpulse_mapping *all =
		reallocarray(space->mappings, space->count + 2, sizeof(*all));

	if (!all)
		return false;
	space->mappings = all;
	while (after < space->count && all[after].start < mapping->end)
		after++;

	if (first < after && all[first].start < mapping->start) {
		pieces[count] = all[first];
		pieces[count++].end = mapping->start;
	}
	pieces[count++] = *mapping;
	if (first < after && all[after - 1].end > mapping->end) {
		pieces[count] = all[after - 1];
		pieces[count].offset += mapping->end - pieces[count].start;
		pieces[count++].start = mapping->end;
	}
	memmove(all + first + count, all + after, (space->count - after) * sizeof(*all));
	memcpy(all + first, pieces, count * sizeof(*all));
	space->count += count - (after - first);
	return true;
}

struct sp_file *sp_space_add_area(struct sp_space *space, struct sp_files *files, uint32_t tid,
				  const struct sp_area *area)
{
	struct sp_file *file = sp_files_get(files, tid, area);
	struct stackpulse_mapping mapping = { area->start, area->end, area->offset, NULL };

	if (!file)
		return NULL;
	mapping.file = &file->public;
	/* The kernel gives these an offset that means nothing. */
	if (!area->inode)
		mapping.offset = file->public.anonymous ? area->start : 0;
	return sp_space_insert(space, &mapping) ? file : NULL;
}

const struct stackpulse_mapping *sp_space_find(const struct sp_space *space, uint64_t address)
{
	size_t index = sp_space_search(space, address);

	return index < space->count && space->mappings[index].start <= address
		       ? &space->mappings[index]
		       : NULL;
}

bool sp_space_has_file(const struct sp_space *space, const struct stackpulse_file *file)
{
	for (size_t i = 0; i < space->count; i++)
		if (space->mappings[i].file == file)
			return true;
	return false;
}

bool sp_space_copy(struct sp_space *to, const struct sp_space *from)
{
	sp_space_clear(to);
	if (!from->count)
		return true;
	to->mappings = calloc(from->count, sizeof(*to->mappings));
	if (!to->mappings)
		return false;
	to->count = from->count;
	memcpy(to->mappings, from->mappings, to->count * sizeof(*to->mappings));
	return true;
}

void sp_space_clear(struct sp_space *space)
{
	free(space->mappings);
	*space = (struct sp_space){ 0 };
}
