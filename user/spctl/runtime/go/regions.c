// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "regions.h"

static void store(const struct task_process *process, const struct region *region, bool has_end)
{
	if (region->ids.labels)
		task_store_lifetime(process, &region->ids, region->start_ns, region->ids.time_ns,
				    (region->has_start ? SPOOL_LIFETIME_HAS_START : 0) |
					    (has_end ? SPOOL_LIFETIME_HAS_END : 0));
}

static void store_all(const struct task_process *process, const struct regions *regions)
{
	for (unsigned int i = 0; i < regions->count; i++)
		store(process, &regions->open[i], false);
}

static void enter(const struct task_process *process, struct regions *regions, uint64_t address,
		  uint64_t time_ns, bool has_start)
{
	if (regions->count == REGIONS_DEEP) {
		store(process, regions->open, false);
		memmove(regions->open, regions->open + 1,
			--regions->count * sizeof(*regions->open));
	}
	regions->open[regions->count++] =
		(struct region){ address, time_ns, time_ns, .has_start = has_start };
}

/* A hit shows the labels that it replaces. */
static void see_innermost(const struct task_process *process, struct region *region,
			  const struct stackpulse_sample *hit)
{
	struct spool_sample ids = task_intern(process, hit, false);

	/* The collector has given their address to others. */
	if (region->ids.labels && region->ids.labels != ids.labels) {
		store(process, region, false);
		region->start_ns = region->entered_ns;
		region->has_start = false;
	}
	region->ids = ids;
}

/* Leaves the innermost for the one at @depth, counted from 1. */
static void leave(const struct task_process *process, struct regions *regions, unsigned int depth,
		  uint64_t time_ns)
{
	for (bool has_end = true; regions->count > depth; has_end = false)
		store(process, &regions->open[--regions->count], has_end);
	if (depth)
		regions->open[depth - 1].entered_ns = time_ns;
}

void regions_relabel(struct task_process *process, GHashTable *table,
		     const struct stackpulse_sample *hit)
{
	const uint64_t *arguments = sp_sample_hit(hit)->arguments;
	uint64_t goroutine = arguments[0], old = arguments[1], id = arguments[2],
		 new = arguments[3];
	uint64_t time_ns = hit->record->header.time;
	struct regions *regions =
		task_table_find(table, goroutine)
			?: task_table_add(process, table, goroutine, sizeof(*regions));
	unsigned int depth;

	if (!regions)
		return;
	/* The hit was repeated, as the stack grew. */
	if (regions->id == id && regions->count && old != new &&
	    regions->open[regions->count - 1].address == new)
		return;
	if (regions->id != id || !regions->count ||
	    regions->open[regions->count - 1].address != old) {
		store_all(process, regions);
		*regions = (struct regions){ goroutine, .id = id };
		/* They were inherited, or set before the window. */
		if (old)
			enter(process, regions, old, time_ns, false);
	}
	if (old)
		see_innermost(process, &regions->open[regions->count - 1], hit);
	for (depth = regions->count; depth && regions->open[depth - 1].address != new;)
		depth--;
	if (depth || !new)
		leave(process, regions, depth, time_ns);
	else
		enter(process, regions, new, time_ns, true);
	if (!regions->count)
		task_table_remove(process, table, goroutine, sizeof(*regions));
}

void regions_stop(struct task_process *process, GHashTable *table, enum task_stop why)
{
	struct regions *regions;

	for_each_task(regions, table) {
		/* It had gone on to then at least, so no inner one's end passes for its own. */
		if (regions->count) {
			struct region *innermost = &regions->open[regions->count - 1];

			innermost->ids.time_ns = MAX(innermost->ids.time_ns, innermost->entered_ns);
		}
		store_all(process, regions);
		for (unsigned int i = 0; i < regions->count; i++)
			regions->open[i].ids.labels = 0;
		if (why != TASK_STOP_SPOOL)
			regions->count = 0;
	}
}
