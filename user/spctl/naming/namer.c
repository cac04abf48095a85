// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "namer.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/worker.h"
#include "common/host/fd.h"
#include "symbol/stash.h"

/* A thrifty namer works a tenth of the time, but does not rest for long. */
#define REST_FACTOR 9
#define LONGEST_REST_US (10 * G_USEC_PER_SEC)
#define MAX_KERNEL_ADDRESSES 50000

struct name_cache {
	struct symbol_source source; /* without a path for the kernel, or while nothing is asked */
	struct symbol_batch *requests; /* in the order of their coming */
	GHashTable *places;	       /* of each offset among them, from 1 */
	GSList *found_here;	       /* the batches that hold the strings which no child sent */
	size_t answered, asked;
	bool has_failed;
};

struct namer {
	GPtrArray *waiting; /* the files with requests that no round has taken */
	GPtrArray *round;   /* those that the child is reading */
	pid_t child;
	FILE *answers;
	int64_t started_us, rested_us;
	bool is_urgent, blocks;
	struct name_cache *kernel;
	bool kernel_changed;
};

#define NO_SOURCE ((struct symbol_source){ .fd = -1, .debug_fd = -1, .supplement_fd = -1 })

static void drop_source(struct name_cache *file)
{
	sp_close(file->source.fd);
	sp_close(file->source.debug_fd);
	sp_close(file->source.supplement_fd);
	g_free((char *)file->source.path);
	file->source = NO_SOURCE;
}

static void take_source(struct name_cache *file, const struct symbol_source *source)
{
	drop_source(file);
	file->source = *source;
	file->source.path = g_strdup(source->path);
	symbol_batch_charge_to(file->requests, source->fd);
	file->source.fd = fcntl(source->fd, F_DUPFD_CLOEXEC, 0);
	file->source.debug_fd = fcntl(source->debug_fd, F_DUPFD_CLOEXEC, 0);
	file->source.supplement_fd = fcntl(source->supplement_fd, F_DUPFD_CLOEXEC, 0);
}

struct name_cache *name_cache_new(void)
{
	struct name_cache *file = g_rc_box_new0(struct name_cache);

	file->source = NO_SOURCE;
	file->requests = symbol_batch_new();
	file->places = g_hash_table_new(NULL, NULL);
	return file;
}

struct name_cache *name_cache_ref(struct name_cache *file)
{
	return g_rc_box_acquire(file);
}

static void clear_file(void *data)
{
	struct name_cache *file = data;

	drop_source(file);
	symbol_batch_free(file->requests);
	g_slist_free_full(file->found_here, (GDestroyNotify)symbol_batch_free);
	g_hash_table_unref(file->places);
}

void name_cache_unref(struct name_cache *file)
{
	g_rc_box_release_full(file, clear_file);
}

const struct symbol_query *name_cache_answer(const struct name_cache *file, uint64_t offset)
{
	size_t place =
		GPOINTER_TO_SIZE(g_hash_table_lookup(file->places, GSIZE_TO_POINTER(offset)));

	return place && place <= file->answered && !file->has_failed
		       ? symbol_query(file->requests, place - 1)
		       : NULL;
}

size_t name_cache_requests(const struct name_cache *file)
{
	return file->requests->queries->len;
}

size_t name_cache_answered(const struct name_cache *file)
{
	return file->has_failed ? name_cache_requests(file) : file->answered;
}

bool name_cache_has_failed(const struct name_cache *file)
{
	return file->has_failed;
}

const char *name_cache_problem(const struct name_cache *file)
{
	return file->requests->problem;
}

struct namer *namer_new(void)
{
	struct namer *namer = g_new0(struct namer, 1);

	symbol_prepare_servers();
	namer->waiting = g_ptr_array_new_with_free_func((GDestroyNotify)name_cache_unref);
	namer->round = g_ptr_array_new_with_free_func((GDestroyNotify)name_cache_unref);
	return namer;
}

static void kill_child(const struct namer *namer)
{
	if (namer->child > 0) {
		kill(namer->child, SIGKILL);
		TEMP_FAILURE_RETRY(waitpid(namer->child, NULL, 0));
	}
}

void namer_free(struct namer *namer)
{
	if (!namer)
		return;
	kill_child(namer);
	g_clear_pointer(&namer->answers, fclose);
	g_clear_pointer(&namer->kernel, name_cache_unref);
	g_ptr_array_unref(namer->waiting);
	g_ptr_array_unref(namer->round);
	g_free(namer);
}

void namer_request(struct namer *namer, struct name_cache *file, const struct symbol_source *source,
		   uint64_t offset)
{
	size_t count = name_cache_requests(file);

	if (file->has_failed || g_hash_table_contains(file->places, GSIZE_TO_POINTER(offset)))
		return;
	if (count == file->asked) {
		g_ptr_array_add(namer->waiting, name_cache_ref(file));
		if (source)
			take_source(file, source);
	}
	namer->is_urgent |= !count;
	symbol_batch_add(file->requests, offset, 0);
	g_hash_table_insert(file->places, GSIZE_TO_POINTER(offset), GSIZE_TO_POINTER(count + 1));
}

bool namer_is_rested(const struct namer *namer)
{
	return !namer->child && g_get_monotonic_time() >= namer->rested_us;
}

void namer_hurry(struct namer *namer)
{
	namer->is_urgent |= namer->waiting->len > 0;
}

/* Names what is asked. The strings are the result's, which is NULL if nothing can be read. */
static struct symbol_batch *look_up(struct name_cache *file)
{
	g_autoptr(symbol_batch) batch = symbol_batch_new();

	for (size_t i = file->answered; i < file->asked; i++)
		symbol_batch_add(batch, symbol_query(file->requests, i)->address, i);
	if (!(file->source.path ? symbol_name_fds(batch, &file->source)
				: symbol_name_kernel(batch, SYMBOL_KALLSYMS)))
		return NULL;
	/* Naming does not keep their order. */
	for (size_t i = 0; i < batch->queries->len; i++)
		symbol_query(file->requests, symbol_query(batch, i)->id)->lines =
			g_steal_pointer(&symbol_query(batch, i)->lines);
	file->requests->problem = batch->problem ?: file->requests->problem;
	return g_steal_pointer(&batch);
}

static void answer(struct name_cache *file, FILE *out)
{
	g_autoptr(symbol_batch) found = look_up(file);

	putc(found != NULL, out);
	if (found)
		symbol_send_names(out, file->requests, file->answered, file->asked);
}

static G_NORETURN void answer_all(const struct namer *namer, pid_t parent)
{
	g_autoptr(GArray) kept = g_array_new(FALSE, FALSE, sizeof(int));
	int answers = fileno(namer->answers);

	g_array_append_val(kept, answers);
	for (size_t i = 0; i < namer->round->len; i++) {
		const struct symbol_source *source =
			&((struct name_cache *)namer->round->pdata[i])->source;

		g_array_append_vals(
			kept, (int[]){ source->fd, source->debug_fd, source->supplement_fd }, 3);
	}
	worker_begin(parent, kept);
	stash_enter();
	for (size_t i = 0; i < namer->round->len; i++) {
		answer(namer->round->pdata[i], namer->answers);
		/* The next file may be the end of us. */
		fflush(namer->answers);
		drop_source(namer->round->pdata[i]);
	}
	_exit(ferror(namer->answers));
}

static void start_round(struct namer *namer)
{
	pid_t parent = getpid();

	for (size_t i = 0; i < namer->waiting->len; i++) {
		struct name_cache *file = namer->waiting->pdata[i];

		file->asked = name_cache_requests(file);
		g_ptr_array_add(namer->round, name_cache_ref(file));
	}
	g_ptr_array_set_size(namer->waiting, 0);
	namer->is_urgent = false;
	namer->started_us = g_get_monotonic_time();
	stash_prepare();
	namer->answers = fdopen(memfd_create("names", MFD_CLOEXEC), "w+");
	namer->child = namer->answers ? fork() : -1;
	if (!namer->child)
		answer_all(namer, parent);
	for (size_t i = 0; i < namer->round->len; i++)
		drop_source(namer->round->pdata[i]);
}

/* The files that a child did not get to, because it died or never ran, count as unreadable. */
static void end_round(struct namer *namer)
{
	int64_t now = g_get_monotonic_time();
	bool sound = namer->answers && !fseek(namer->answers, 0, SEEK_SET);

	for (size_t i = 0; i < namer->round->len; i++) {
		struct name_cache *file = namer->round->pdata[i];
		bool readable = sound && getc(namer->answers) > 0;

		if (readable)
			sound = symbol_receive_names(namer->answers, file->requests, file->answered,
						     file->asked);
		file->has_failed |= !readable || !sound;
		file->answered = file->asked;
	}
	g_ptr_array_set_size(namer->round, 0);
	g_clear_pointer(&namer->answers, fclose);
	namer->child = 0;
	namer->rested_us = now + MIN(REST_FACTOR * (now - namer->started_us), LONGEST_REST_US);
}

static bool round_is_over(const struct namer *namer)
{
	return namer->child < 0 || (namer->child && waitpid(namer->child, NULL, WNOHANG));
}

bool namer_work(struct namer *namer, enum namer_pace pace)
{
	bool news = round_is_over(namer);

	if (news)
		end_round(namer);
	if (!namer->child && namer->waiting->len &&
	    (pace == NAMER_PROMPT || namer->is_urgent ||
	     g_get_monotonic_time() >= namer->rested_us))
		start_round(namer);
	return news;
}

void namer_block(struct namer *namer)
{
	kill_child(namer);
	if (namer->child)
		end_round(namer);
	namer->blocks = true;
}

bool namer_blocks(const struct namer *namer)
{
	return namer->blocks;
}

void namer_end_requests(struct namer *namer)
{
	while (namer->blocks && namer->waiting->len) {
		struct name_cache *file = namer->waiting->pdata[0];
		struct symbol_batch *found;

		file->asked = name_cache_requests(file);
		found = file->has_failed ? NULL : look_up(file);
		if (found)
			file->found_here = g_slist_prepend(file->found_here, found);
		file->has_failed = !found;
		file->answered = file->asked;
		drop_source(file);
		g_ptr_array_remove_index_fast(namer->waiting, 0);
	}
}

pid_t namer_child(const struct namer *namer)
{
	return namer ? MAX(namer->child, 0) : 0;
}

struct name_cache *namer_kernel(struct namer *namer)
{
	namer->kernel_changed = symbol_kernel_code_changed();
	if (namer->kernel_changed ||
	    (namer->kernel && name_cache_requests(namer->kernel) > MAX_KERNEL_ADDRESSES))
		g_clear_pointer(&namer->kernel, name_cache_unref);
	if (!namer->kernel)
		namer->kernel = name_cache_new();
	return namer->kernel;
}

/*
 * A module or BPF program that came during a segment is not named in it, but is in the next. So
 * the requests so far must have gone to a child, which keeps the old note, before a new one is
 * made.
 */
void namer_begin_segment(struct namer *namer)
{
	if (!namer->kernel_changed || namer->child || namer->blocks)
		return;
	if (namer->waiting->len)
		start_round(namer);
	symbol_note_kernel_code(SYMBOL_MODULES);
	g_clear_pointer(&namer->kernel, name_cache_unref);
	namer->kernel_changed = false;
}
