// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Takes a client's probes, and answers its calls about them. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include "common/error.h"
#include "common/host/fd.h"
#include "common/host/target_file.h"
#include "event.h"
#include "lib/capture.h"
#include "lib/process/snapshot.h"
#include "names.h"

static bool is_path(const char *file)
{
	return file && strchr(file, '/');
}

/*
 * Opening a device or a FIFO acts, and anyone may have left a link to one in a folder that is
 * searched. For those, the result cannot be read, and so has no places.
 */
static int open_to_search(const char *path)
{
	SP_AUTO_CLOSE int handle = open(path, O_PATH | O_CLOEXEC);
	struct stat status;

	if (handle < 0 || fstat(handle, &status))
		return -1;
	return S_ISREG(status.st_mode) ? sp_reopen(handle) : sp_steal_fd(&handle);
}

/* Says why the file has no place, before anything is set up for it. */
static int check_file(struct sp_wanted_probe *wanted, struct stackpulse_error *error)
{
	const struct sp_probe *probe = &wanted->public;
	SP_AUTO_CLOSE int fd = -1;
	struct sp_places *found;
	const char *problem;

	wanted->path = realpath(probe->file, NULL);
	if (wanted->path)
		fd = open_to_search(wanted->path);
	if (fd < 0)
		return sp_fail(error, errno, "cannot open %.200s to probe it: %s; %s", probe->file,
			       strerror(errno), "for a container's file, give only its name");
	found = malloc(sizeof(*found));
	if (!found)
		return sp_out_of_memory(error);
	sp_places_find(found, fd, probe);
	problem = found->problem ?: found->count ? NULL : found->absence;
	free(found);
	if (!problem)
		return 0;
	return sp_fail(error, ENOENT, "cannot probe %.100s in %.200s: %s", probe->name, probe->file,
		       problem);
}

int sp_probes_init(struct sp_probes *probes, const struct sp_probe_options *wanted,
		   struct stackpulse_error *error)
{
	const struct stackpulse_options *options = probes->options;
	int err = 0;

	if (wanted && wanted->count >= SP_MAX_PROBES)
		return sp_fail(error, E2BIG, "a capture takes at most %d probes",
			       SP_MAX_PROBES - 1);
	for (; wanted && probes->count < wanted->count; probes->count++)
		probes->wanted[probes->count].public = wanted->probes[probes->count];
	probes->gated = wanted ? wanted->gated : NULL;
	probes->without_samples = wanted && wanted->count && wanted->without_samples;
	if (sp_event_is_probe(options->event)) {
		probes->without_samples = true;
		probes->event = strdup(options->event);
		err = probes->event ? sp_probe_event_parse(options,
							   &probes->wanted[probes->count++].public,
							   &probes->event_strings, error)
				    : sp_out_of_memory(error);
	}
	for (unsigned int i = 0; !err && i < probes->count; i++)
		if (is_path(probes->wanted[i].public.file))
			err = check_file(&probes->wanted[i], error);
	if (!err && sp_probes_are_wanted(probes) && !probes->source->ops->add_probe)
		return sp_fail(error, EINVAL, "only the module has probes; use it as the source");
	return err;
}

/* Returns how many places it has. */
static int search_path(struct sp_probes *probes, const char *path, uint32_t which,
		       struct stackpulse_error *error)
{
	SP_AUTO_CLOSE int fd = open_to_search(path);
	struct sp_probed_file *file;
	int err;

	if (fd < 0)
		return sp_fail(error, errno, "cannot open %.200s: %s", path, strerror(errno));
	err = sp_probes_search(probes, fd, path, which, &file, error);
	if (!file)
		return err;
	file->stays = true;
	file->holders--;
	return err ?: (int)sp_probes_count_places(probes, file, which);
}

struct name_search {
	struct sp_probes *probes;
	uint32_t which;
	int err;
	struct stackpulse_error *error;
};

static void search_candidate(void *data, const char *path)
{
	struct name_search *search = data;
	int result;

	if (search->err || access(path, R_OK))
		return;
	result = search_path(search->probes, path, search->which, search->error);
	if (result < 0)
		search->err = result;
}

int sp_probes_prepare(struct sp_probes *probes, struct stackpulse_error *error)
{
	for (unsigned int i = probes->count; i--;) {
		const struct sp_wanted_probe *wanted = &probes->wanted[i];
		struct name_search search = { probes, 1U << i, 0, error };

		if (wanted->path)
			search.err = search_path(probes, wanted->path, search.which, error);
		else if (wanted->public.file)
			sp_each_path_with_name(wanted->public.file, search_candidate, &search);
		if (search.err < 0)
			return search.err;
		/* No error, since a target may have a file of that name somewhere else. */
		if (wanted->public.file && !wanted->counts.places)
			sp_warn(probes->options,
				"no file called %.100s in the usual folders has %.100s; it will be looked "
				"for in the targets' files, or give a path to learn more",
				wanted->public.file, wanted->public.name);
	}
	return 0;
}

int sp_capture_probe_file(struct stackpulse *capture, const char *path,
			  struct stackpulse_error *error)
{
	return search_path(&capture->probes, path, sp_probes_for_path(&capture->probes, path),
			   error);
}

int sp_capture_process_has_probe(struct stackpulse *capture, uint32_t pid, unsigned int probe)
{
	struct sp_snapshot snapshot = { .tid = sp_procfs_live_thread(pid) };
	int result = 0;

	if (!sp_snapshot_read_mappings(&snapshot, &capture->processes.files) ||
	    !snapshot.space.count)
		result = sp_procfs_has_ended(pid) ? -ESRCH : -EACCES;
	for (size_t i = 0; !result && i < snapshot.loaded.count; i++)
		result = !!sp_probes_count_places(&capture->probes,
						  sp_file_of(&snapshot.loaded.mappings[i])->probed,
						  1U << probe);
	sp_snapshot_clear(&snapshot);
	return result;
}

static int update_places(struct sp_probes *probes, unsigned int probe, int on,
			 struct stackpulse_error *error)
{
	struct sp_place *place;
	int err = 0;

	LIST_FOREACH(place, &probes->places, link)
		if (!err && sp_place_probe(place->id) == probe)
			err = sp_place_update(probes, place, on, error);
	return err;
}

int sp_capture_switch_probe(struct stackpulse *capture, unsigned int probe, bool on,
			    struct stackpulse_error *error)
{
	uint32_t *flags = &capture->probes.wanted[probe].public.flags;

	*flags = on ? *flags & ~STACKPULSE_PROBE_OFF : *flags | STACKPULSE_PROBE_OFF;
	return update_places(&capture->probes, probe, on, error);
}

int sp_capture_set_gate(struct stackpulse *capture, const struct stackpulse_gate *request,
			struct stackpulse_gate_state *state, struct stackpulse_error *error)
{
	return capture->source.ops->set_gate(capture->source.state, request, state, error);
}

int sp_capture_read_probe(struct stackpulse *capture, unsigned int probe,
			  struct sp_probe_counts *counts, struct stackpulse_error *error)
{
	int err = update_places(&capture->probes, probe, -1, error);

	*counts = capture->probes.wanted[probe].counts;
	return err;
}

const struct sp_probe_hit *sp_sample_hit(const struct stackpulse_sample *public)
{
	const struct sp_sample *sample = (const struct sp_sample *)public;

	return public->record->header.type == STACKPULSE_RECORD_HIT ? &sample->hit : NULL;
}
