// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "delivery.h"

#include <inttypes.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/message.h"
#include "import/import.h"
#include "naming/resolve.h"
#include "outbox.h"

#define SECOND ((int64_t)G_USEC_PER_SEC)
#define FIRST_PAUSE_US (SECOND / 4)
#define LONGEST_PAUSE_US (60 * SECOND)
#define LONGEST_RETRY_AFTER_S 3600
#define REQUEST_TIMEOUT_US (30 * SECOND)
/*
 * A part that the server keeps failing over must not hold up those behind it, so it is passed over.
 * A server that fails over any part must not get them all, so the spool's round ends.
 */
#define FAULTS_PER_PART 3
#define FAULTS_PER_ROUND (3 * FAULTS_PER_PART) /* in a row */
#define FULL_PER_ROUND 100
#define NEVER UINT64_MAX

enum result {
	RESULT_SETTLED,
	RESULT_POSTPONED,
	RESULT_UNREADABLE,
	RESULT_STOP, /* it is no use going on to other spools */
};

/* A spool, and its mark if it has one. */
struct parcel {
	const char *path;
	const char *name;
	int outbox; /* or -1 */
	struct position position;
	bool is_retried;
};

/* It has the position too, as a full disk may not have taken the mark's. */
struct postponed {
	struct position position;
	uint64_t turn; /* or NEVER */
};

struct delivery delivery_for(struct pool *pool, const struct push_options *options,
			     int64_t patience_us)
{
	return (struct delivery){
		{ server_at(pool, &options->endpoint), fold_new(pool, options->max_values), NULL },
		.patience_us = patience_us,
		.postponed = pool_hash_table(pool, g_str_hash, g_str_equal, g_free, g_free),
	};
}

void delivery_clear(struct delivery *delivery)
{
	g_clear_pointer(&delivery->uploader.functions, function_set_unref);
	g_free(delivery->cause);
	g_free(delivery->complaint);
	g_free(delivery->remark);
}

static const char *url_of(const struct delivery *delivery)
{
	return delivery->uploader.server.endpoint->url;
}

/* Returns false when it has stopped. */
static bool await_recorder(int timeout_ms)
{
	struct pollfd input = { STDIN_FILENO, .events = POLLIN };
	char words[4096];

	return poll(&input, 1, timeout_ms) <= 0 || read(STDIN_FILENO, words, sizeof(words)) > 0;
}

static int64_t patience_left_us(const struct delivery *delivery)
{
	if (!delivery->patience_us)
		return INT64_MAX;
	return delivery->patience_us - (g_get_monotonic_time() - delivery->waiting_since_us);
}

static int64_t timeout_us(const struct delivery *delivery)
{
	return MIN(patience_left_us(delivery), REQUEST_TIMEOUT_US);
}

/* The random part keeps a fleet from coming back all at once. */
static int64_t choose_pause_us(unsigned failures)
{
	int64_t pause_us = MIN(FIRST_PAUSE_US << MIN(failures, 16), LONGEST_PAUSE_US);

	return (int64_t)(pause_us * g_random_double_range(0.5, 1));
}

static bool pause_under_recorder(int64_t pause_us)
{
	int64_t end_us = g_get_monotonic_time() + pause_us;

	for (; pause_us > 0; pause_us = end_us - g_get_monotonic_time())
		if (!await_recorder(pause_us / 1000 + 1))
			return false;
	return true;
}

static bool has_patience(struct delivery *delivery, int64_t pause_us)
{
	if (pause_us < patience_left_us(delivery))
		return true;
	msg_fail("cannot push to %s: %s; try later, or raise --timeout", url_of(delivery),
		 delivery->cause);
	return false;
}

/* Returns whether to go on. */
static bool pause_for(const struct delivery *delivery, int64_t pause_us)
{
	if (!delivery->patience_us)
		return pause_under_recorder(pause_us);
	g_usleep(MAX(pause_us, 0));
	return true;
}

static void note_cause(struct delivery *delivery, struct reply *reply)
{
	g_free(delivery->cause);
	delivery->cause = g_steal_pointer(&reply->message);
}

/* Returns whether to try again. */
static bool back_off(struct delivery *delivery, const struct reply *reply, unsigned failures)
{
	int64_t pause_us = MIN(reply->retry_after_s, LONGEST_RETRY_AFTER_S) * SECOND +
			   choose_pause_us(failures);

	if (delivery->patience_us && reply->outcome == OUTCOME_SETUP) {
		msg_fail("cannot push to %s: %s", url_of(delivery), delivery->cause);
		return false;
	}
	if (!has_patience(delivery, pause_us))
		return false;
	delivery->failures++;
	/* A cause may vary in its details each time, so it is told ever more rarely. */
	if (g_strcmp0(delivery->cause, delivery->complaint) != 0 &&
	    !(delivery->failures & (delivery->failures - 1))) {
		msg_warn("cannot push to %s, and will try again: %s", url_of(delivery),
			 delivery->cause);
		g_free(delivery->complaint);
		delivery->complaint = g_strdup(delivery->cause);
	}
	return pause_for(delivery, pause_us);
}

static void save_position(const struct parcel *parcel, const struct upload *upload)
{
	if (parcel->outbox >= 0)
		outbox_save(parcel->outbox, parcel->name, &upload->position);
}

static void note_accepted(struct delivery *delivery, struct reply *reply)
{
	if (delivery->complaint)
		msg_say("%s takes profiles again", url_of(delivery));
	if (reply->message && g_strcmp0(reply->message, delivery->remark) != 0) {
		msg_warn("%s took the profile, and warns: %s", url_of(delivery), reply->message);
		g_free(delivery->remark);
		delivery->remark = g_steal_pointer(&reply->message);
	}
}

static void settle_part(struct delivery *delivery, const struct parcel *parcel,
			struct upload *upload, struct reply *reply)
{
	upload_settle(upload);
	save_position(parcel, upload);
	if (reply->outcome == OUTCOME_ACCEPTED) {
		delivery->sent += upload->part_samples;
		note_accepted(delivery, reply);
	} else {
		delivery->refused += upload->part_samples;
		delivery->incomplete = true;
		msg_warn("%s refused %" PRIu64 " samples of %s, which are not sent again: %s",
			 url_of(delivery), upload->part_samples, parcel->name, reply->message);
	}
	g_clear_pointer(&delivery->complaint, g_free);
	delivery->failures = 0;
	delivery->waiting_since_us = g_get_monotonic_time();
}

/* --keep may delete a spool while it waits, and then counts it as unsent. */
static bool is_withdrawn(const struct parcel *parcel)
{
	struct position saved;

	return parcel->outbox >= 0 && !outbox_read(parcel->outbox, parcel->name, &saved);
}

/* Offers each part that is left. */
static enum result send_round(struct delivery *delivery, const struct parcel *parcel,
			      struct upload *upload)
{
	unsigned faults = 0, full = 0;

	upload->cursor = 0;
	while (upload_has_next(upload) && faults < FAULTS_PER_ROUND && full < FULL_PER_ROUND) {
		g_auto(reply_t) reply = upload_send(upload, timeout_us(delivery));
		bool is_fault = reply.outcome == OUTCOME_FAULT;

		if (reply.outcome == OUTCOME_ACCEPTED || reply.outcome == OUTCOME_REFUSED) {
			settle_part(delivery, parcel, upload, &reply);
			faults = 0;
			continue;
		}
		note_cause(delivery, &reply);
		if (reply.outcome == OUTCOME_FULL) {
			full++;
			upload_pass_over(upload);
			/* So that no request begins with too little time to be answered. */
			if (!has_patience(delivery, FIRST_PAUSE_US))
				return RESULT_STOP;
			continue;
		}
		if (!back_off(delivery, &reply,
			      is_fault ? faults % FAULTS_PER_PART : delivery->failures))
			return RESULT_STOP;
		if (is_withdrawn(parcel))
			return RESULT_SETTLED;
		if (is_fault && ++faults % FAULTS_PER_PART == 0)
			upload_pass_over(upload);
	}
	return upload_samples_left(upload) ? RESULT_POSTPONED : RESULT_SETTLED;
}

static void plan_round(struct delivery *delivery)
{
	delivery->next_round_us = g_get_monotonic_time() + choose_pause_us(delivery->rounds++);
}

static bool await_round(struct delivery *delivery)
{
	int64_t pause_us = delivery->next_round_us - g_get_monotonic_time();

	return has_patience(delivery, MAX(pause_us, 0)) && pause_for(delivery, pause_us);
}

/* A spool without a mark cannot be come back to, so it has all its rounds at once. */
static enum result send_parts(struct delivery *delivery, struct parcel *parcel,
			      struct upload *upload)
{
	enum result result;

	if (!parcel->is_retried)
		delivery->waiting_since_us = g_get_monotonic_time();
	upload->position = parcel->position;
	result = send_round(delivery, parcel, upload);
	if (result == RESULT_POSTPONED && !parcel->is_retried)
		msg_warn("%" PRIu64 " samples of %s wait for another try: %s",
			 upload_samples_left(upload), parcel->name, delivery->cause);
	while (result == RESULT_POSTPONED && parcel->outbox < 0) {
		plan_round(delivery);
		result = await_round(delivery) ? send_round(delivery, parcel, upload) : RESULT_STOP;
	}
	parcel->position = upload->position;
	return result;
}

static void give_up(struct delivery *delivery, const GError *error)
{
	delivery->incomplete = true;
	msg_fail("%s", error->message);
}

static struct upload *load(struct pool *pool, struct delivery *delivery,
			   const struct parcel *parcel, struct spool_reader *reader)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(spool_t) spool = spool_reader_next(reader, SPOOL_WHOLE, &error);
	g_autoptr(GPtrArray) nameless = spool ? resolve_names(spool) : NULL;
	g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(g_free);
	struct upload *upload;

	if (!spool) {
		give_up(delivery, error);
		return NULL;
	}
	if (spool->damage)
		msg_warn("%s", spool->damage);
	/* Under a recorder these would fill the log. */
	for (size_t i = 0; delivery->patience_us && i < nameless->len; i++)
		msg_warn("%s", (char *)nameless->pdata[i]);
	upload = upload_new(pool, &delivery->uploader, spool, notes);
	for (size_t i = 0; i < notes->len; i++)
		msg_warn("%s: %s", parcel->name, (char *)notes->pdata[i]);
	return upload;
}

/* The file is closed before the sending, or it would keep its space when a full disk deletes it. */
static enum result deliver(struct delivery *delivery, struct parcel *parcel)
{
	g_autoptr(spool_reader_t) reader = NULL;
	g_autoptr(GError) error = NULL;
	enum result result = RESULT_UNREADABLE;

	/* Once open it gets a try, or a full folder could take each spool just before its turn. */
	reader = import_open_reader(parcel->path, NULL, &error);
	if (reader)
		server_refresh(&delivery->uploader.server, delivery->patience_us ?: INT64_MAX);
	else
		give_up(delivery, error);
	while (reader) {
		g_autoptr(pool_t) pool = pool_new();
		struct upload *upload = load(pool, delivery, parcel, reader);

		if (!spool_reader_has_more(reader))
			g_clear_pointer(&reader, spool_reader_close);
		if (upload)
			result = send_parts(delivery, parcel, upload);
		if (result == RESULT_POSTPONED || result == RESULT_STOP)
			break;
		/* A mark tells of its file's first spool, and a recorder puts no other there. */
		*parcel = (struct parcel){ parcel->path, parcel->name, .outbox = -1 };
	}
	delivery->incomplete |= result == RESULT_STOP;
	return result;
}

bool deliver_file(struct delivery *delivery, const char *path)
{
	return deliver(delivery, &(struct parcel){ path, path, .outbox = -1 }) != RESULT_STOP;
}

static void note_result(struct delivery *delivery, const struct parcel *parcel, enum result result)
{
	struct postponed entry = { parcel->position,
				   result == RESULT_POSTPONED ? delivery->turns++ : NEVER };

	if (result == RESULT_POSTPONED || result == RESULT_UNREADABLE)
		g_hash_table_insert(delivery->postponed, g_strdup(parcel->name),
				    g_memdup2(&entry, sizeof(entry)));
	else
		g_hash_table_remove(delivery->postponed, parcel->name);
	if (result == RESULT_POSTPONED) {
		plan_round(delivery);
	} else if (result == RESULT_SETTLED) {
		delivery->rounds = 0;
		delivery->next_round_us = 0;
	}
}

static bool deliver_marked(struct delivery *delivery, int folder_fd, int outbox, const char *name)
{
	g_autofree char *path = g_strdup_printf("/proc/self/fd/%d/%s", folder_fd, name);
	const struct postponed *earlier = g_hash_table_lookup(delivery->postponed, name);
	struct parcel parcel = { path, name, outbox, .is_retried = earlier };
	enum result result;
	struct stat status;

	if (lstat(path, &status) || !S_ISREG(status.st_mode) ||
	    !outbox_read(outbox, name, &parcel.position)) {
		if (outbox_remove(outbox, name))
			msg_warn("%s was removed before it was pushed", name);
		g_hash_table_remove(delivery->postponed, name);
		return true;
	}
	if (earlier)
		parcel.position = earlier->position;
	result = deliver(delivery, &parcel);
	if (result == RESULT_SETTLED)
		outbox_remove(outbox, name);
	note_result(delivery, &parcel, result);
	return result != RESULT_STOP;
}

/* The postponed spool that has waited longest, as a new string; or NULL. */
static char *next_in_turn(const struct delivery *delivery)
{
	const struct postponed *entry;
	char *name, *first = NULL;
	uint64_t turn = NEVER;
	GHashTableIter each;

	g_hash_table_iter_init(&each, delivery->postponed);
	while (g_hash_table_iter_next(&each, (void **)&name, (void **)&entry))
		if (entry->turn < turn) {
			turn = entry->turn;
			first = name;
		}
	return g_strdup(first);
}

bool delivery_await_work(const struct delivery *delivery)
{
	g_autofree char *name = next_in_turn(delivery);
	int64_t pause_us = MAX(delivery->next_round_us - g_get_monotonic_time(), 0);

	return await_recorder(name ? pause_us / 1000 + 1 : -1);
}

/* Under a recorder it does not wait for a round, since a new spool may come first. */
static bool deliver_postponed(struct delivery *delivery, int folder_fd, int outbox)
{
	for (;;) {
		g_autofree char *name = next_in_turn(delivery);

		if (!name ||
		    (!delivery->patience_us && g_get_monotonic_time() < delivery->next_round_us))
			return true;
		if (!await_round(delivery) || !deliver_marked(delivery, folder_fd, outbox, name)) {
			delivery->incomplete = true;
			return false;
		}
	}
}

bool deliver_outbox(struct delivery *delivery, int folder_fd, int outbox)
{
	g_autoptr(GPtrArray) names = outbox_list(outbox);

	/* Without a recorder, each call is for another folder. */
	if (delivery->patience_us)
		g_hash_table_remove_all(delivery->postponed);
	for (size_t i = 0; i < names->len; i++)
		if (!g_hash_table_contains(delivery->postponed, names->pdata[i]) &&
		    !deliver_marked(delivery, folder_fd, outbox, names->pdata[i]))
			return false;
	return deliver_postponed(delivery, folder_fd, outbox);
}
