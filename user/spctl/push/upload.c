// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "push/upload.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "profile/build/build.h"
#include "push/position.h"
#include "push/post.h"
#include "push/request.h"
#include "push/roster.h"

#define MAX_ROWS 16000
#define MAX_FUNCTIONS 50000 /* that are remembered from earlier spools */
/* One such answer may be for another host's sake. More may mean a part above the burst. */
#define MAX_BUSY 2
/* Pyroscope takes profiles of one series and millisecond for copies of each other. */
#define PART_SPACING_NS 1000000

static enum protocol protocol_of(const struct upload *upload)
{
	return upload->uploader->server.endpoint->protocol;
}

struct upload *upload_new(struct pool *pool, struct uploader *uploader, const struct spool *spool,
			  GPtrArray *notes)
{
	static const unsigned naming[] = {
		[PROTOCOL_PYROSCOPE] = SERIES_FOR_PYROSCOPE,
		[PROTOCOL_PARCA] = 0,
		[PROTOCOL_OTLP] = SERIES_FOR_OTLP,
	};
	g_autoptr(GPtrArray) about_query = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(query_t) query = query_parse(NULL, NULL, NULL);
	struct upload *upload = pool_new0(pool, struct upload, 1);

	if (uploader->functions && function_set_limit(uploader->functions) > MAX_FUNCTIONS)
		g_clear_pointer(&uploader->functions, function_set_unref);
	if (!uploader->functions)
		uploader->functions = function_set_new(NAMING_LASTING);
	query->functions = uploader->functions;
	series_prepare_query(query);
	upload->uploader = uploader;
	upload->profile = pool_own(pool, profile_build(spool, query, about_query), profile_free);
	upload->table = series_table_new(pool, upload->profile, naming[protocol_of(upload)]);
	upload->series_names = pool_hash_table(pool, NULL, NULL, NULL, g_free);
	upload->most_rows = MAX_ROWS;
	order_rows(upload->table);
	fold_table(uploader->fold, upload->table, server_trace_rule(&uploader->server), notes);
	return upload;
}

static struct rows run_from(const struct upload *upload, size_t from)
{
	struct rows run = position_next(&upload->position, from);

	run.end = MIN(run.end, upload->table->rows->len);
	return run;
}

bool upload_has_next(const struct upload *upload)
{
	struct rows run = run_from(upload, upload->cursor);

	return run.first < run.end && position_has_room(&upload->position, run);
}

static uint64_t samples_in(const struct upload *upload, struct rows rows)
{
	uint64_t samples = 0;

	for (size_t i = rows.first; i < rows.end; i++)
		samples += series_row_at(upload->table, i)->samples;
	return samples;
}

uint64_t upload_samples_left(const struct upload *upload)
{
	uint64_t samples = 0;

	for (struct rows run = run_from(upload, 0); run.first < run.end;
	     run = run_from(upload, run.end))
		samples += samples_in(upload, run);
	return samples;
}

void upload_pass_over(struct upload *upload)
{
	upload->cursor = upload->part.end;
	upload->position.part++;
}

void upload_settle(struct upload *upload)
{
	position_remove(&upload->position, upload->part);
	upload_pass_over(upload);
}

static const char *series_name(struct upload *upload, size_t row)
{
	GBytes *set = series_row_at(upload->table, row)->labels;
	char *name = g_hash_table_lookup(upload->series_names, set);

	if (!name) {
		name = fold_name_series(upload->table, set,
					server_trace_rule(&upload->uploader->server));
		g_hash_table_insert(upload->series_names, set, name);
	}
	return name;
}

static bool is_active(struct upload *upload, size_t row)
{
	return g_hash_table_contains(upload->uploader->server.active, series_name(upload, row));
}

static bool share_series(struct upload *upload, size_t a, size_t b)
{
	return !strcmp(series_name(upload, a), series_name(upload, b));
}

static bool share_profile(enum protocol protocol, const struct series_row *a,
			  const struct series_row *b)
{
	if (protocol == PROTOCOL_OTLP && metric_of_kind(a->kind) != metric_of_kind(b->kind))
		return false;
	if (request_kinds_with(a->kind) != request_kinds_with(b->kind))
		return false;
	return !memcmp(g_bytes_get_data(a->labels, NULL), g_bytes_get_data(b->labels, NULL),
		       SERIES_OWN_LABELS * sizeof(struct profile_label));
}

/*
 * Where a request that begins @run must end, so that no retry repeats what was stored. Parca stores
 * a request at once. Pyroscope, by either protocol, stores each profile of it separately; and when
 * it has no room for a new series, it keeps the series that came before.
 */
static size_t end_of_unit(struct upload *upload, struct rows run)
{
	const struct series_row *first = series_row_at(upload->table, run.first);
	bool may_be_full = server_may_be_full(&upload->uploader->server);
	bool is_new = may_be_full && !is_active(upload, run.first);

	for (size_t i = run.first + 1; protocol_of(upload) != PROTOCOL_PARCA && i < run.end; i++) {
		if (!share_profile(protocol_of(upload), first, series_row_at(upload->table, i)))
			return i;
		if (may_be_full &&
		    !(is_new ? share_series(upload, run.first, i) : is_active(upload, i)))
			return i;
	}
	return run.end;
}

struct request {
	int fd;
	size_t rows;
	size_t size;
};

static struct request write_request(struct upload *upload, struct rows unit)
{
	struct profile profile = *upload->profile;
	g_autoptr(pool_t) pool = pool_new();
	const GArray *list;
	struct request request = { 0 };

	unit.end = series_find_end(upload->table, unit.first, unit.end, upload->most_rows);
	list = series_gather(pool, upload->table, unit.first, unit.end,
			     protocol_of(upload) == PROTOCOL_PARCA);
	upload->part = unit;
	upload->part_samples = samples_in(upload, unit);
	for (size_t i = 0; i < list->len; i++)
		request.rows += series_at(list, i)->rows->len;
	profile.start_epoch_ns += upload->position.part * PART_SPACING_NS;
	request.fd = request_write(protocol_of(upload), &profile, list, &request.size);
	return request;
}

/* Only encoding tells the size. Aiming at nine tenths of the limit makes the tries few. */
static size_t rows_that_fit(const struct upload *upload, const struct request *request)
{
	size_t rows = request->rows * upload->uploader->server.max_bytes / request->size * 9 / 10;

	return CLAMP(rows, 1, MAX_ROWS);
}

static struct request write_request_that_fits(struct upload *upload)
{
	struct rows unit = run_from(upload, upload->cursor);

	unit.end = end_of_unit(upload, unit);
	for (;;) {
		struct request request = write_request(upload, unit);

		if (request.fd < 0 || request.size <= upload->uploader->server.max_bytes ||
		    request.rows == 1)
			return request;
		close(request.fd);
		upload->most_rows = rows_that_fit(upload, &request);
	}
}

static void note_accepted(struct upload *upload, const struct request *request)
{
	struct server *server = &upload->uploader->server;

	upload->most_rows = MAX(upload->most_rows, rows_that_fit(upload, request));
	for (size_t i = upload->part.first; server_may_be_full(server) && i < upload->part.end; i++)
		if (i == upload->part.first || !share_series(upload, i - 1, i))
			roster_admit(server->active, series_name(upload, i), SIZE_MAX);
}

static void note_full(struct upload *upload, struct reply *reply)
{
	struct server *server = &upload->uploader->server;

	server_note_full(server);
	for (size_t i = upload->part.first; i < upload->part.end; i++) {
		g_hash_table_remove(server->active, series_name(upload, i));
		if (reply->outcome == OUTCOME_FULL && !share_series(upload, upload->part.first, i))
			reply_amend(reply, OUTCOME_REFUSED, "it may have kept some of them");
	}
}

static void note_too_large(struct upload *upload, const struct request *request,
			   struct reply *reply)
{
	if (!server_can_take_less(request->size))
		reply_amend(reply, OUTCOME_SETUP, "raise its limit on a request's size");
	else if (request->rows == 1)
		reply->outcome = OUTCOME_REFUSED;
	else
		server_take_less(&upload->uploader->server, request->size);
}

static void learn(struct upload *upload, const struct request *request, struct reply *reply)
{
	upload->busy = reply->outcome == OUTCOME_BUSY ? upload->busy + 1 : 0;
	if (reply->outcome == OUTCOME_ACCEPTED)
		note_accepted(upload, request);
	else if (reply->outcome == OUTCOME_FULL)
		note_full(upload, reply);
	else if (reply->outcome == OUTCOME_TOO_LARGE)
		note_too_large(upload, request, reply);
	else if (reply->outcome == OUTCOME_SLOW || upload->busy >= MAX_BUSY)
		server_take_less(&upload->uploader->server, request->size);
}

struct reply upload_send(struct upload *upload, int64_t timeout_us)
{
	for (;;) {
		struct request request = write_request_that_fits(upload);
		struct reply reply = { .outcome = OUTCOME_LATER };

		if (request.fd < 0) {
			reply.message =
				g_strconcat("cannot hold the request: ", g_strerror(errno), NULL);
			return reply;
		}
		reply = post_request(upload->uploader->server.endpoint, request.fd, timeout_us);
		close(request.fd);
		learn(upload, &request, &reply);
		if (reply.outcome != OUTCOME_TOO_LARGE)
			return reply;
		reply_clear(&reply);
	}
}
