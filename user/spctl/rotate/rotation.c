// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "rotation.h"

#include <inttypes.h>
#include <poll.h>
#include <unistd.h>

#include "archive.h"
#include "base/progress.h"
#include "base/message.h"
#include "spool/chunk.h"

/* A spool ends early at this size, since the writer's memory grows with it... */
#define MAX_SPOOL_BYTES (16 << 20)
/* ...or at this part of --keep, so that deleting one leaves most of the history. */
#define FEWEST_SPOOLS_KEPT 8
/* While one file's names take long, more than these do not wait for them. */
#define MAX_WAITING 16
#define LAST_NAMES_INTERVAL_MS 10

/* Its writer keeps its bytes until they are stored here, so a full disk loses none at once. */
struct open_spool {
	struct segment *segment; /* NULL while it takes the samples */
	struct archive_file file;
	size_t refused_bytes; /* those that the disk last had no room for */
	uint64_t stored_samples;
	uint64_t carried_bytes; /* of the live heap blocks that it began with */
};

struct rotation {
	struct rotation_options options;
	struct session *session;
	const char *folder;
	struct archive *archive;
	struct open_spool current;
	GArray *waiting;   /* for their names, oldest first */
	uint64_t due_ns;   /* 0 until the start has succeeded */
	int failure;	   /* the errno of the last write, or 0 */
	uint64_t unstored; /* samples that found no room, and that no spool counts yet */
};

#define waiting_at(rotation, i) (&g_array_index((rotation)->waiting, struct open_spool, i))
#define NO_SPOOL ((struct open_spool){ .file.fd = -1 })

static void clear_spool(void *element)
{
	struct open_spool *spool = element;

	g_clear_pointer(&spool->segment, segment_free);
	if (spool->file.fd >= 0)
		close(spool->file.fd);
}

struct rotation *rotation_new(const struct rotation_options *options, struct session *session,
			      const char *folder, GError **error)
{
	struct archive *archive = archive_open(folder, options->keep_bytes, &options->push, error);
	struct rotation *rotation;

	if (!archive)
		return NULL;
	symbol_keep_to_budget((session->heap ? SP_MEMORY_HEAP : 0) +
			      (session->tasks ? SP_MEMORY_TASKS : 0) +
			      (session->heap || session->tasks ? SP_MEMORY_MIRROR : 0));
	rotation = g_new(struct rotation, 1);
	*rotation = (struct rotation){
		.options = *options,
		.session = session,
		.folder = folder,
		.archive = archive,
		.current = NO_SPOOL,
		.waiting = g_array_new(FALSE, FALSE, sizeof(struct open_spool)),
	};
	g_array_set_clear_func(rotation->waiting, clear_spool);
	return rotation;
}

void rotation_free(struct rotation *rotation)
{
	if (!rotation)
		return;
	g_array_unref(rotation->waiting);
	clear_spool(&rotation->current);
	archive_close(rotation->archive);
	g_free(rotation);
}

static struct spool_writer *writer_of(const struct rotation *rotation,
				      const struct open_spool *spool)
{
	return spool->segment ? spool->segment->writer : rotation->session->writer;
}

static bool check_last_write(const struct rotation *rotation, GError **error)
{
	if (rotation->failure)
		spool_set_write_error(error, rotation->folder, rotation->failure);
	return !rotation->failure;
}

/* What finds no room is tried again once there is more of it. Only a start fails of that. */
static bool store(struct rotation *rotation, struct open_spool *spool, GError **error)
{
	struct spool_writer *writer = writer_of(rotation, spool);
	struct buffer *bytes = spool_unwritten(writer);
	bool was_full = rotation->failure;

	if (bytes->size == spool->refused_bytes)
		return true;
	rotation->failure =
		archive_append(rotation->archive, &spool->file, bytes->data, bytes->size);
	if (!rotation->failure) {
		bytes->size = 0;
		spool->stored_samples = spool_flushed_samples(writer);
	} else if (!archive_lacks_room(rotation->failure) || !rotation->due_ns) {
		return check_last_write(rotation, error);
	} else if (!was_full) {
		msg_warn("the disk of %s is full, and deleting spools makes no room; samples are "
			 "lost until some is freed",
			 rotation->folder);
	}
	spool->refused_bytes = bytes->size;
	return true;
}

bool rotation_start(struct rotation *rotation, GError **error)
{
	const struct session *session = rotation->session;

	rotation->current.file = archive_new_file(rotation->archive, session->spool_start_epoch_ns);
	if (!store(rotation, &rotation->current, error))
		return false;
	if (session->heap)
		rotation->current.carried_bytes =
			rotation->current.file.size + rotation->current.refused_bytes;
	rotation->due_ns = session->spool_start_ns + rotation->options.interval_ns;
	return true;
}

uint64_t rotation_due_ns(const struct rotation *rotation)
{
	return rotation->due_ns;
}

static bool end_spool(struct rotation *rotation, GError **error)
{
	struct open_spool spool = rotation->current;

	spool.segment = session_end_spool(rotation->session, error);
	if (!spool.segment)
		return false;
	g_array_append_val(rotation->waiting, spool);
	rotation->current = NO_SPOOL;
	return store(rotation, waiting_at(rotation, rotation->waiting->len - 1), error);
}

static bool rotate(struct rotation *rotation, GError **error)
{
	return session_cut(rotation->session, error) && end_spool(rotation, error) &&
	       session_begin_spool(rotation->session, SPOOL_IN_MEMORY, rotation->folder, error) &&
	       rotation_start(rotation, error);
}

/* The next spool that is stored counts them, so that the folder's samples add up. */
static void count_unstored(struct rotation *rotation, uint64_t samples)
{
	if (rotation->session->writer)
		spool_count_unstored(rotation->session->writer, samples);
	else
		rotation->unstored += samples;
}

static bool finish_oldest(struct rotation *rotation, GError **error)
{
	struct open_spool *spool = waiting_at(rotation, 0);
	struct segment *segment = spool->segment;

	if (!segment_has_its_names(segment))
		spool_add_note(segment->writer, "naming fell behind, so some names are left for "
						"`spctl report` to find");
	if (!segment_write_names(segment, error) || !spool_finish(segment->writer, error) ||
	    !store(rotation, spool, error))
		return false;
	if (spool->refused_bytes)
		count_unstored(rotation,
			       spool_flushed_samples(segment->writer) - spool->stored_samples);
	archive_seal(rotation->archive, spool->file.start_epoch_ns, segment->end_epoch_ns);
	g_array_remove_index(rotation->waiting, 0);
	return true;
}

static bool tidy(struct rotation *rotation, size_t most_waiting, GError **error)
{
	uint64_t open_bytes = archive_counted(rotation->current.file.size);

	if (rotation->session->namer)
		namer_work(rotation->session->namer, NAMER_PROMPT);
	session_warn_of_servers();
	while (rotation->waiting->len > most_waiting ||
	       (rotation->waiting->len && segment_has_its_names(waiting_at(rotation, 0)->segment)))
		if (!finish_oldest(rotation, error))
			return false;
	for (size_t i = 0; i < rotation->waiting->len; i++)
		open_bytes += archive_counted(waiting_at(rotation, i)->file.size);
	archive_prune(rotation->archive, open_bytes);
	return true;
}

bool rotation_step(struct rotation *rotation, GError **error)
{
	uint64_t largest = MIN(rotation->options.keep_bytes / FEWEST_SPOOLS_KEPT, MAX_SPOOL_BYTES);
	struct open_spool *current = &rotation->current;
	bool due;

	if (!store(rotation, current, error))
		return false;
	due = stackpulse_now(rotation->session->capture) >= rotation->due_ns ||
	      archive_counted(current->file.size + current->refused_bytes) >
		      largest + current->carried_bytes ||
	      recorder_is_full(rotation->session->recorder);
	return (!due || rotate(rotation, error)) && tidy(rotation, MAX_WAITING, error);
}

bool rotation_finish(struct rotation *rotation, int hurry_fd, GError **error)
{
	struct pollfd hurry = { .fd = hurry_fd, .events = POLLIN };
	bool sound = end_spool(rotation, error) && tidy(rotation, MAX_WAITING, error);

	progress_show("Reading the last names; Ctrl-C leaves them to `spctl report`");
	while (sound && rotation->waiting->len)
		sound = tidy(rotation,
			     poll(&hurry, 1, LAST_NAMES_INTERVAL_MS) > 0 ? 0 : MAX_WAITING, error);
	progress_clear();
	if (rotation->unstored)
		msg_warn("samples lost to the full disk, which no spool counts: %" PRIu64,
			 rotation->unstored);
	return sound && check_last_write(rotation, error);
}
