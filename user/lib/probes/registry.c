// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "registry.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "common/error.h"
#include "gated.h"
#include "lib/file/file.h"
#include "lib/sample.h"
#include "lib/source/source.h"
#include "names.h"

#define MAX_WARNINGS 4

static void note_counts(struct sp_probes *probes, struct sp_place *place,
			struct stackpulse_probe_counts counts)
{
	struct sp_probe_counts *total = &probes->wanted[sp_place_probe(place->id)].counts;

	counts.recorded = MAX(counts.recorded, place->counts.recorded);
	counts.lost = MAX(counts.lost, place->counts.lost);
	total->recorded += counts.recorded - place->counts.recorded;
	total->lost += counts.lost - place->counts.lost;
	place->counts = counts;
}

/* The counts that are asked of the module run ahead of the hit in hand, so this has its own. */
static void note_lost_before_hit(struct sp_probes *probes, struct sp_place *place, uint64_t lost)
{
	if (lost <= place->lost_before_hit)
		return;
	probes->wanted[sp_place_probe(place->id)].lost_before_hit += lost - place->lost_before_hit;
	place->lost_before_hit = lost;
	note_counts(probes, place, (struct stackpulse_probe_counts){ .lost = lost });
}

int sp_place_update(struct sp_probes *probes, struct sp_place *place, int on,
		    struct stackpulse_error *error)
{
	struct stackpulse_probe_counts counts = { 0 };
	int err = probes->source->ops->switch_probe(probes->source->state, place->id, on, &counts,
						    error);

	note_counts(probes, place, counts);
	return err;
}

static void remove_places(struct sp_probes *probes, struct sp_probed_file *file)
{
	sp_gated_remove(probes, file);
	for (struct sp_place *place = LIST_FIRST(&probes->places), *next; place; place = next) {
		struct stackpulse_probe_counts counts = { 0 };

		next = LIST_NEXT(place, link);
		if (place->file != file)
			continue;
		probes->source->ops->remove_probe(probes->source->state, place->id, &counts);
		note_counts(probes, place, counts);
		LIST_REMOVE(place, link);
		free(place);
	}
}

void sp_probes_let_go(struct sp_probes *probes, struct sp_probed_file *file)
{
	if (!file || --file->holders || file->stays)
		return;
	remove_places(probes, file);
	LIST_REMOVE(file, link);
	free(file);
}

/* NULL if out of memory. */
static struct sp_probed_file *hold(struct sp_probes *probes, const struct stat *status)
{
	struct sp_probed_file *file;

	LIST_FOREACH(file, &probes->files, link)
		if (file->status.st_dev == status->st_dev && file->status.st_ino == status->st_ino)
			break;
	if (!file && (file = calloc(1, sizeof(*file))))
		LIST_INSERT_HEAD(&probes->files, file, link);
	if (file)
		file->holders++;
	return file;
}

static int add_place(struct sp_probes *probes, struct sp_probed_file *file, int fd,
		     unsigned int index, struct stackpulse_probe *request,
		     struct stackpulse_error *error)
{
	struct sp_wanted_probe *wanted = &probes->wanted[index];
	struct sp_place *place = calloc(1, sizeof(*place));
	int err;

	if (!place)
		return sp_out_of_memory(error);
	probes->last_id += SP_MAX_PROBES;
	place->id = request->id = probes->last_id + index;
	place->file = file;
	request->flags = wanted->public.flags;
	request->period = wanted->public.period;
	err = probes->source->ops->add_probe(probes->source->state, fd, request, error);
	if (err) {
		free(place);
		return err;
	}
	LIST_INSERT_HEAD(&probes->places, place, link);
	wanted->counts.places++;
	return 0;
}

static int search_for(struct sp_probes *probes, struct sp_probed_file *file, int fd,
		      const char *path, unsigned int index, struct stackpulse_error *error)
{
	const struct sp_probe *probe = &probes->wanted[index].public;
	struct sp_places *found = malloc(sizeof(*found));
	struct stackpulse_error cause;
	const char *problem;
	int err = 0;

	if (!found)
		return sp_out_of_memory(error);
	sp_places_find(found, fd, probe);
	for (unsigned int i = 0; !err && i < found->count; i++)
		err = add_place(probes, file, fd, index, &found->place[i], &cause);
	problem = err ? cause.message : found->problem;
	free(found);
	if (!problem)
		return 0;
	return sp_fail(error, err ? -err : EOPNOTSUPP, "cannot probe %.100s in %.200s: %s",
		       probe->name, path, problem);
}

/* By the module's own test. */
static bool is_same_version(const struct stat *a, const struct stat *b)
{
	return a->st_size == b->st_size && !memcmp(&a->st_mtim, &b->st_mtim, sizeof(a->st_mtim));
}

int sp_probes_search(struct sp_probes *probes, int fd, const char *path, uint32_t which,
		     struct sp_probed_file **held, struct stackpulse_error *error)
{
	struct sp_probed_file *file;
	struct stat status;
	int first = 0;

	*held = NULL;
	if (fstat(fd, &status))
		return sp_fail(error, errno, "cannot read %.200s: %s", path, strerror(errno));
	file = hold(probes, &status);
	if (!file)
		return sp_out_of_memory(error);
	/* It was overwritten, and the module has stopped using the old places. */
	if (!is_same_version(&file->status, &status)) {
		remove_places(probes, file);
		which |= file->probes;
		file->probes = 0;
	}
	file->status = status;
	/* The module keeps this order: see struct sp_probe_options. */
	for (unsigned int i = probes->count; i--;) {
		int err = 0;

		if (which & ~file->probes & 1U << i)
			err = search_for(probes, file, fd, path, i, first ? NULL : error);
		first = first ?: err;
	}
	file->probes |= which;
	sp_gated_add(probes, file, fd, path);
	/* The module would take places in the old contents for places in the new. */
	if (fstat(fd, &status) || !is_same_version(&file->status, &status)) {
		remove_places(probes, file);
		first = first
				?: sp_fail(error, EAGAIN,
					   "%.200s changed while it was being probed; %s", path,
					   "try again once it is written");
	}
	if (file->owner || sp_probes_count_places(probes, file, UINT32_MAX))
		*held = file;
	else
		sp_probes_let_go(probes, file);
	return first;
}

unsigned int sp_probes_count_places(const struct sp_probes *probes,
				    const struct sp_probed_file *file, uint32_t which)
{
	const struct sp_place *place;
	unsigned int count = 0;

	LIST_FOREACH(place, &probes->places, link)
		count += place->file == file && (which & 1U << sp_place_probe(place->id));
	return count;
}

uint32_t sp_probes_for_path(const struct sp_probes *probes, const char *path)
{
	uint32_t which = 0;

	for (unsigned int i = 0; i < probes->count; i++) {
		const struct sp_wanted_probe *wanted = &probes->wanted[i];

		if (wanted->path
			    ? !strcmp(wanted->path, path)
			    : !wanted->public.file || sp_path_has_name(path, wanted->public.file))
			which |= 1U << i;
	}
	return which;
}

void sp_probes_on_file(struct sp_probes *probes, struct sp_file *file)
{
	const char *path = file->public.path;
	struct stackpulse_error error;

	if (file->public.fd < 0 || file->may_be_copy)
		return;
	if (sp_probes_search(probes, file->public.fd, path, sp_probes_for_path(probes, path),
			     &file->probed, &error) &&
	    probes->warnings++ < MAX_WARNINGS)
		sp_warn(probes->options, "%s", error.message);
}

void sp_probes_on_hit(struct sp_probes *probes, struct sp_sample *sample)
{
	const struct stackpulse_hit *raw = sample->raw_hit;
	struct sp_place *place;

	sample->hit.arguments = (const uint64_t *)(raw + 1);
	sample->hit.valid = raw->valid;
	sample->hit.lost = raw->lost;
	if (sp_gated_describe(probes, raw->id, &sample->hit))
		return;
	if (raw->lost)
		LIST_FOREACH(place, &probes->places, link)
			if (place->id == raw->id)
				note_lost_before_hit(probes, place, raw->lost);
	sample->hit.probe = sp_place_probe(raw->id);
	sample->hit.lost = probes->wanted[sample->hit.probe].lost_before_hit;
}

void sp_probes_free(struct sp_probes *probes)
{
	for (struct sp_place *place = LIST_FIRST(&probes->places), *next; place; place = next) {
		next = LIST_NEXT(place, link);
		free(place);
	}
	for (struct sp_probed_file *file = LIST_FIRST(&probes->files), *next; file; file = next) {
		next = LIST_NEXT(file, link);
		if (file->owner)
			probes->gated->release(file->owner);
		free(file);
	}
	for (unsigned int i = 0; i < probes->count; i++)
		free(probes->wanted[i].path);
	free(probes->event);
	free(probes->event_strings);
}
