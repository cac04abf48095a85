// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "cli/report_input.h"

#include <string.h>
#include <sys/stat.h>

#include "base/progress.h"
#include "base/sort.h"
#include "base/text.h"
#include "cli/cli.h"
#include "import/import.h"
#include "output/output.h"
#include "profile/build/build.h"
#include "profile/heap.h"
#include "spool/folder.h"
#include "spool/layout.h"
#include "naming/resolve.h"
#include "spool/tally.h"
#include "symbol/rights.h"

#define END_UNKNOWN SPOOL_STILL_OPEN
#define NAME_PRECISION_NS 1000000
#define NONE_READABLE "no recording could be read; see the warnings"

struct recording {
	char *path;
	uint64_t offset; /* in that file */
	struct extent extent;
	bool joined;		/* its file has others, which are all listed */
	bool in_folder;		/* found there, and so left out if it cannot be read */
	bool rotated;		/* its recorder may rename or delete it at any time */
	bool growing;		/* the newest in its folder, and still open */
	uint64_t next_start_ns; /* of the file after an open one; otherwise 0 */
	bool unreadable;
	bool held;	     /* it is from a stream or was imported, and cannot be read again */
	bool named;	     /* its spool has been through resolve_names() */
	struct spool *spool; /* while it is loaded */
};

struct input {
	GPtrArray *recordings; /* oldest first */
	bool shared;
	GHashTable *said;  /* warnings, which many spools may share */
	GHashTable *files; /* "device inode" of each, so that none counts twice */
};

#define recording_at(input, i) ((struct recording *)(input)->recordings->pdata[i])

static void warn_once(struct input *input, const char *warning)
{
	if (g_hash_table_add(input->said, g_strdup(warning)))
		msg_warn("%s", warning);
}

/* The recorder gives a file another name as it closes it. */
static void follow_rename(struct recording *recording)
{
	g_autofree char *folder = g_path_get_dirname(recording->path);
	g_autoptr(GArray) entries = spool_folder_list(folder, NULL);

	for (size_t i = 0; entries && i < entries->len; i++) {
		if (spool_entry_at(entries, i)->start_epoch_ns == recording->extent.start_ns) {
			g_free(recording->path);
			recording->path = g_strdup(spool_entry_at(entries, i)->path);
		}
	}
}

static struct extent extent_of(const struct spool *spool)
{
	return (struct extent){ spool->info.start_epoch_ns,
				spool->info.start_epoch_ns + spool_duration_ns(spool) };
}

/* A file stays open while it is given its names, after the next has taken over. */
static bool lacks_nothing_yet(const struct recording *recording, const struct spool *spool)
{
	return recording->growing ||
	       (recording->next_start_ns &&
		extent_of(spool).end_ns + NAME_PRECISION_NS >= recording->next_start_ns);
}

/* Takes @problem. Returns whether the report goes on without @recording. */
static bool do_without(struct input *input, struct recording *recording, GError *problem,
		       GError **error)
{
	g_autofree char *warning = g_strconcat("left out: ", problem->message, NULL);

	if (!recording->in_folder && !recording->joined) {
		g_propagate_error(error, problem);
		return false;
	}
	warn_once(input, warning);
	g_error_free(problem);
	recording->unreadable = true;
	return true;
}

static bool is_new_file(struct input *input, const struct stat *status)
{
	return g_hash_table_add(input->files, g_strdup_printf("%ju %ju", (uintmax_t)status->st_dev,
							      (uintmax_t)status->st_ino));
}

static void add(struct input *input, const struct recording *recording)
{
	g_ptr_array_add(input->recordings, g_memdup2(recording, sizeof(*recording)));
}

/* Adds the spools that @reader has left. */
static bool add_rest(struct input *input, struct spool_reader *reader, const char *path,
		     bool in_folder, bool is_imported, GError **error)
{
	bool is_stream =
		is_imported || !strcmp(path, "-") || !g_file_test(path, G_FILE_TEST_IS_REGULAR);

	while (spool_reader_has_more(reader)) {
		struct recording recording = { .offset = spool_reader_offset(reader),
					       .in_folder = in_folder,
					       .held = is_stream };
		GError *problem = NULL;
		g_autoptr(spool_t) spool = spool_reader_next(
			reader, is_stream ? SPOOL_WHOLE : SPOOL_INFO_ONLY, &problem);

		recording.joined = recording.offset || spool_reader_has_more(reader);
		if (!spool && !do_without(input, &recording, problem, error))
			return false;
		if (!spool)
			continue;
		recording.path = g_strdup(path);
		recording.extent = extent_of(spool);
		if (is_stream)
			recording.spool = g_steal_pointer(&spool);
		else
			recording.extent.end_ns = END_UNKNOWN;
		add(input, &recording);
	}
	return true;
}

static bool add_file(struct input *input, const char *path, bool in_folder, GError **error)
{
	g_autoptr(spool_reader_t) reader = NULL;
	GError *problem = NULL;
	struct stat status;
	bool is_imported;

	if (stat(path, &status) == 0 && !is_new_file(input, &status))
		return true;
	reader = import_open_reader(path, &is_imported, &problem);
	if (!reader)
		return do_without(input, &(struct recording){ .in_folder = in_folder }, problem,
				  error);
	return add_rest(input, reader, path, in_folder, is_imported, error);
}

static struct spool *read_spool(struct input *input, struct recording *recording, GError **error)
{
	g_autoptr(spool_reader_t) reader = spool_reader_open(recording->path, recording->offset,
							     recording->rotated ? NULL : error);
	struct spool *spool;

	if (!reader && recording->rotated) {
		follow_rename(recording);
		reader = spool_reader_open(recording->path, 0, error);
	}
	if (!reader)
		return NULL;
	spool = spool_reader_next(reader, SPOOL_WHOLE, error);
	if (spool && spool->cut_short && lacks_nothing_yet(recording, spool))
		g_clear_pointer(&spool->damage, g_free);
	/* Its name told only of the first. */
	if (recording->rotated && !recording->joined && spool_reader_has_more(reader)) {
		recording->joined = true;
		add_rest(input, reader, recording->path, true, false, NULL);
	}
	return spool;
}

static void add_rotated(struct input *input, const struct spool_entry *entry, bool newest)
{
	bool open = entry->end_epoch_ns == SPOOL_STILL_OPEN;
	struct recording recording = {
		.path = g_strdup(entry->path),
		.extent = { entry->start_epoch_ns, entry->end_epoch_ns },
		.in_folder = true,
		.rotated = true,
		.growing = open && newest,
		.next_start_ns = open && !newest ? entry[1].start_epoch_ns : 0,
	};
	struct stat status;

	if (!g_file_test(recording.path, G_FILE_TEST_EXISTS))
		follow_rename(&recording);
	if (stat(recording.path, &status) != 0 ||
	    (S_ISREG(status.st_mode) && is_new_file(input, &status)))
		add(input, &recording);
	else
		g_free(recording.path);
}

static GPtrArray *list_spools(const char *folder)
{
	GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GDir) dir = g_dir_open(folder, 0, NULL);

	for (const char *name; dir && (name = g_dir_read_name(dir));)
		if (g_str_has_suffix(name, ".spool"))
			g_ptr_array_add(paths, g_build_filename(folder, name, NULL));
	return paths;
}

/*
 * Rotated spools are known by their names alone, and any other is opened. They are listed last, so
 * that one that is made or renamed meanwhile is not taken for another kind.
 */
static bool add_folder(struct input *input, const char *folder, GError **error)
{
	g_autoptr(GPtrArray) paths = list_spools(folder);
	g_autoptr(GArray) entries = spool_folder_list(folder, error);
	g_autoptr(GHashTable) rotated = g_hash_table_new(g_str_hash, g_str_equal);

	if (!entries)
		return false;
	for (size_t i = 0; i < entries->len; i++) {
		add_rotated(input, spool_entry_at(entries, i), i + 1 == entries->len);
		g_hash_table_add(rotated, spool_entry_at(entries, i)->path);
	}
	for (size_t i = 0; i < paths->len; i++)
		if (!g_hash_table_contains(rotated, paths->pdata[i]) &&
		    g_file_test(paths->pdata[i], G_FILE_TEST_IS_REGULAR))
			add_file(input, paths->pdata[i], true, NULL);
	if ((paths->len || entries->len) && input->recordings->len)
		return true;
	return spool_error(
		error,
		"the folder %s has no recording; name one that `spctl attach --rotate` fills, "
		"or a file written by `spctl record`",
		folder);
}

static void free_recording(void *element)
{
	struct recording *recording = element;

	g_free(recording->path);
	g_clear_pointer(&recording->spool, spool_free);
	g_free(recording);
}

static int compare_starts(const void *left, const void *right)
{
	const struct recording *a = *(struct recording *const *)left;
	const struct recording *b = *(struct recording *const *)right;

	return COMPARE(a->extent.start_ns, b->extent.start_ns);
}

struct input *input_open(struct pool *pool, const char *const *paths, bool shared, GError **error)
{
	struct input *input = pool_new0(pool, struct input, 1);

	input->recordings = pool_list(pool, free_recording);
	input->shared = shared;
	input->said = pool_hash_table(pool, g_str_hash, g_str_equal, g_free, NULL);
	input->files = pool_hash_table(pool, g_str_hash, g_str_equal, g_free, NULL);
	for (; *paths; paths++)
		if (g_file_test(*paths, G_FILE_TEST_IS_DIR)
			    ? !add_folder(input, *paths, error)
			    : !add_file(input, *paths, false, error))
			return NULL;
	if (!input->recordings->len) {
		g_set_error_literal(error, SPOOL_ERROR, 0, NONE_READABLE);
		return NULL;
	}
	g_ptr_array_sort(input->recordings, compare_starts);
	return input;
}

const char *input_replaced_by(const struct input *input, const char *output)
{
	for (size_t i = 0; i < input->recordings->len; i++)
		if (output_would_replace(output, recording_at(input, i)->path))
			return recording_at(input, i)->path;
	return NULL;
}

uid_t input_owner(const struct input *input)
{
	uid_t owner = 0;
	struct stat status;

	for (size_t i = 0; i < input->recordings->len; i++)
		if (!stat(recording_at(input, i)->path, &status) && status.st_uid)
			owner = owner && owner != status.st_uid ? NOBODY : status.st_uid;
	return owner;
}

/* Leaves @recording's spool in it, unless it is unreadable. */
static bool load(struct input *input, struct recording *recording, GError **error)
{
	GError *problem = NULL;

	if (recording->spool || recording->unreadable)
		return true;
	if (input->recordings->len > 1)
		progress_show("Reading %s", recording->path);
	recording->spool = read_spool(input, recording, &problem);
	recording->named = false;
	progress_clear();
	if (!recording->spool)
		return do_without(input, recording, problem, error);
	recording->extent.end_ns = extent_of(recording->spool).end_ns;
	return true;
}

/* A lone spool is kept for as long as it is @wanted, and one from a pipe always. */
static void unload(const struct input *input, struct recording *recording, bool wanted)
{
	if (recording->spool && !(wanted && input->recordings->len == 1) && !recording->held &&
	    g_file_test(recording->path, G_FILE_TEST_IS_REGULAR))
		g_clear_pointer(&recording->spool, spool_free);
}

static bool find_extent(struct input *input, bool with_end, struct extent *all, GError **error)
{
	all->start_ns = all->end_ns = recording_at(input, 0)->extent.start_ns;
	for (size_t i = 0; with_end && i < input->recordings->len; i++) {
		struct recording *recording = recording_at(input, i);

		if (recording->extent.end_ns == END_UNKNOWN && !load(input, recording, error))
			return false;
		unload(input, recording, true);
		if (recording->extent.end_ns != END_UNKNOWN)
			all->end_ns = MAX(all->end_ns, recording->extent.end_ns);
	}
	return true;
}

bool input_extent(struct input *input, struct extent *all, GError **error)
{
	return find_extent(input, true, all, error);
}

bool input_visit(struct input *input, spool_visitor *visit, void *context, GError **error)
{
	bool any = false;

	for (size_t i = 0; i < input->recordings->len; i++) {
		struct recording *recording = recording_at(input, i);

		if (!load(input, recording, error))
			return false;
		if (recording->spool) {
			visit(recording->spool, recording->path, context);
			any = true;
		}
		unload(input, recording, false);
	}
	return any || spool_error(error, NONE_READABLE);
}

static struct profile *build(struct input *input, const struct query *query, GPtrArray *warnings,
			     GError **error);

/* Of the blocks that meet @query's conditions. */
static bool end_at_peak(struct input *input, struct query *query, GError **error)
{
	g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(profile_t) profile = NULL;
	struct query live = *query;

	live.needs = NEEDS_NO_ROWS;
	live.per.key = NULL;
	if (!metric_is_level(live.metric))
		live.metric = metric_of_kind(EVENT_LIVE);
	profile = build(input, &live, warnings, error);
	if (profile && profile->heap->peak)
		query->to_epoch_ns =
			profile->start_epoch_ns + profile->heap->peak_ns - profile->start_ns;
	return profile;
}

bool input_choose_window(struct input *input, const struct range *range, struct query *query,
			 GError **error)
{
	g_autofree char *from = NULL, *to = NULL;
	struct extent all, window;

	if (!find_extent(input, range_needs_end(range), &all, error))
		return false;
	window = range_resolve(range, all);
	query->from_epoch_ns = window.start_ns;
	query->to_epoch_ns = window.end_ns;
	if (range->to.kind == MOMENT_OF_PEAK)
		return end_at_peak(input, query, error);
	if (window.start_ns < window.end_ns || !range->from.kind)
		return true;
	from = text_of_time(window.start_ns);
	to = text_of_time(window.end_ns);
	return usage_error(error, "the range from %s to %s is empty; %s", from, to,
			   window.start_ns == window.end_ns &&
					   moment_was_skipped(&range->from, window.start_ns)
				   ? "the clocks went forward over it"
				   : "--from must come before --to");
}

static bool may_reach(const struct recording *recording, const struct query *query)
{
	uint64_t end_ns =
		recording->growing && !recording->spool ? END_UNKNOWN : recording->extent.end_ns;

	return !recording->unreadable && recording->extent.start_ns < query->to_epoch_ns &&
	       (end_ns > query->from_epoch_ns || !query->from_epoch_ns);
}

static bool add_spool(struct input *input, struct builder *builder, const struct query *query,
		      struct recording *recording, GError **error)
{
	struct spool *spool = recording->spool;
	g_autoptr(GPtrArray) warnings =
		query->of_spans || recording->named ? NULL : resolve_names(spool);

	recording->named = true;
	if (spool->damage)
		warn_once(input, spool->damage);
	for (size_t i = 0; warnings && i < warnings->len; i++)
		warn_once(input, warnings->pdata[i]);
	if (builder_add(builder, spool))
		return true;
	return spool_error(
		error,
		"%s counts %s, which does not add up with the event of the recordings before it; "
		"report them apart",
		recording->path, spool->info.event);
}

static bool add_spools(struct input *input, struct builder *builder, const struct query *query,
		       GError **error)
{
	for (size_t i = 0; i < input->recordings->len; i++) {
		struct recording *recording = recording_at(input, i);

		if (!may_reach(recording, query))
			continue;
		if (!load(input, recording, error) ||
		    (may_reach(recording, query) &&
		     !add_spool(input, builder, query, recording, error)))
			return false;
		unload(input, recording, input->shared);
	}
	return true;
}

static void explain_nothing(struct input *input, const struct query *query, GError **error)
{
	g_autofree char *start = NULL, *end = NULL, *asked = NULL;
	struct extent all;

	if (!query->from_epoch_ns && query->to_epoch_ns == UINT64_MAX) {
		g_set_error_literal(error, SPOOL_ERROR, 0, NONE_READABLE);
		return;
	}
	if (!find_extent(input, true, &all, error))
		return;
	start = text_of_time(all.start_ns);
	end = text_of_time(all.end_ns);
	asked = text_of_time(query->from_epoch_ns ?: query->to_epoch_ns);
	g_set_error(error, SPOOL_ERROR, 0,
		    "nothing was recorded in the range that %s at %s; choose one between %s and %s",
		    query->from_epoch_ns ? "begins" : "ends", asked, start, end);
}

static struct profile *build(struct input *input, const struct query *query, GPtrArray *warnings,
			     GError **error)
{
	g_autoptr(pool_t) pool = pool_new();
	struct builder *builder = builder_new(pool, query);

	if (!add_spools(input, builder, query, error))
		return NULL;
	if (!builder_spool_count(builder)) {
		explain_nothing(input, query, error);
		return NULL;
	}
	return builder_has_metric(builder, error) ? builder_finish(builder, warnings) : NULL;
}

struct profile *input_profile(struct input *input, const struct query *query, GError **error)
{
	g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
	struct profile *profile = build(input, query, warnings, error);

	for (size_t i = 0; i < warnings->len; i++)
		warn_once(input, warnings->pdata[i]);
	return profile;
}
