// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Names a batch in a child process. libelf, libdw and the demangler read other people's files, and
 * a crash, a loop or a huge allocation in them must not take the recording with it.
 *
 * For each query the child sends a count and that many lines, field by field. A string is an
 * index, followed by its bytes the first time.
 */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "symbol/budget.h"

/* A query's own array, and its place among the wishes. */
#define QUERY_MEMORY 160
/* A text is hashed for each use, and written into each spool, while the rings wait. */
#define COMMON_LENGTH 1024
#define COST_PER_EXCESS_BYTE 8
#define WORKER_SECONDS 120
#define NO_ROOM                                                                       \
	"its names, or those of its owner's files together, are over the recorder's " \
	"budget; record it alone, without --rotate"

static void put_number(FILE *out, uint32_t number)
{
	fwrite_unlocked(&number, sizeof(number), 1, out);
}

static void put_string(FILE *out, GHashTable *indexes, const char *string)
{
	uint32_t next = g_hash_table_size(indexes);
	void *index;

	if (g_hash_table_lookup_extended(indexes, string, NULL, &index)) {
		put_number(out, GPOINTER_TO_UINT(index));
		return;
	}
	g_hash_table_insert(indexes, (void *)string, GUINT_TO_POINTER(next));
	put_number(out, next);
	fputs_unlocked(string, out);
	putc_unlocked('\0', out);
}

static void put_line(FILE *out, GHashTable *indexes, const struct symbol_line *line)
{
	put_string(out, indexes, line->function);
	put_string(out, indexes, line->file);
	put_number(out, line->number);
	put_string(out, indexes, line->identity.signature ?: "");
	put_string(out, indexes, line->identity.source ?: "");
	put_number(out, line->identity.ordinal);
	put_number(out, line->identity.flags);
}

void symbol_send_names(FILE *out, const struct symbol_batch *batch, size_t first, size_t end)
{
	g_autoptr(GHashTable) indexes = g_hash_table_new(NULL, NULL);

	for (size_t i = first; i < end; i++) {
		const struct symbol_query *query = symbol_query(batch, i);
		uint32_t count = query->lines ? query->lines->len : 0;

		put_number(out, count);
		for (uint32_t j = 0; j < count; j++)
			put_line(out, indexes, symbol_line(query, j));
	}
	put_string(out, indexes, batch->problem ? batch->problem : "");
	fflush(out);
}

struct receiver {
	FILE *in;
	struct symbol_batch *batch;
	GPtrArray *strings;
	bool is_full; /* the rest is read, but not kept */
};

static bool has_room(struct receiver *receiver, size_t size)
{
	receiver->is_full = receiver->is_full || !sp_claim_grow(&receiver->batch->claim, size);
	return !receiver->is_full;
}

static bool take_number(struct receiver *receiver, uint32_t *number)
{
	return fread_unlocked(number, sizeof(*number), 1, receiver->in) == 1;
}

static bool take_string(struct receiver *receiver, const char **string)
{
	g_autofree char *text = NULL;
	size_t capacity = 0;
	uint32_t index;

	if (!take_number(receiver, &index) || index > receiver->strings->len)
		return false;
	if (index == receiver->strings->len) {
		if (getdelim(&text, &capacity, '\0', receiver->in) <= 0 || feof(receiver->in))
			return false;
		g_ptr_array_add(receiver->strings,
				has_room(receiver, 2 * (strlen(text) + 1))
					? g_string_chunk_insert(receiver->batch->strings, text)
					: "");
	}
	*string = receiver->strings->pdata[index];
	if (!receiver->is_full && strlen(*string) > COMMON_LENGTH)
		has_room(receiver, COST_PER_EXCESS_BYTE * (strlen(*string) - COMMON_LENGTH));
	return true;
}

static bool take_optional(struct receiver *receiver, const char **string)
{
	if (!take_string(receiver, string))
		return false;
	if (!**string)
		*string = NULL;
	return true;
}

static bool take_line(struct receiver *receiver, struct symbol_line *line)
{
	return take_string(receiver, &line->function) && take_string(receiver, &line->file) &&
	       take_number(receiver, &line->number) &&
	       take_optional(receiver, &line->identity.signature) &&
	       take_optional(receiver, &line->identity.source) &&
	       take_number(receiver, &line->identity.ordinal) &&
	       take_number(receiver, &line->identity.flags);
}

bool symbol_receive_names(FILE *in, struct symbol_batch *batch, size_t first, size_t end)
{
	g_autoptr(GPtrArray) strings = g_ptr_array_new();
	struct receiver receiver = { in, batch, strings, false };
	struct symbol_line line;
	const char *problem;
	uint32_t count;

	for (size_t i = first; i < end; i++) {
		if (!take_number(&receiver, &count))
			return false;
		has_room(&receiver, QUERY_MEMORY + count * sizeof(line));
		while (count--) {
			if (!take_line(&receiver, &line))
				return false;
			if (!receiver.is_full)
				batch_append(batch, i, &line);
		}
		if (receiver.is_full)
			g_clear_pointer(&symbol_query(batch, i)->lines, g_array_unref);
	}
	if (!take_string(&receiver, &problem))
		return false;
	if (receiver.is_full || *problem)
		batch->problem = receiver.is_full ? NO_ROOM : problem;
	return true;
}

/* What RLIMIT_DATA counts. The rings and the libraries would add much that is not ours to use. */
static uint64_t data_in_use(void)
{
	static const char field[] = "\nVmData:";
	g_autofree char *status = NULL;

	if (!g_file_get_contents("/proc/self/status", &status, NULL, NULL) ||
	    !strstr(status, field))
		return 0;
	return strtoull(strstr(status, field) + strlen(field), NULL, 10) << 10;
}

/* Fails, rightly, where the user's own limit is lower. */
static void lower_limit(int resource, uint64_t value)
{
	setrlimit(resource, &(struct rlimit){ value, value });
}

static void confine(const struct limits *limits, pid_t parent)
{
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (getppid() != parent)
		_exit(1);
	lower_limit(RLIMIT_CORE, 0);
	lower_limit(RLIMIT_CPU, limits->seconds);
	lower_limit(RLIMIT_DATA, data_in_use() + limits->bytes);
	budget_enter_child(limits);
	/* The libraries' last words would mean nothing to the user. */
	dup2(open("/dev/null", O_WRONLY), STDERR_FILENO);
}

void symbol_confine_child(int fd, pid_t parent)
{
	struct limits limits = { WORKER_SECONDS,
				 sysconf(_SC_PHYS_PAGES) * (uint64_t)getpagesize() / 2, 0 };

	budget_begin_file(fd);
	budget_limit(&limits, true);
	confine(&limits, parent);
}

bool run_in_child(const struct limits *limits, void (*send)(FILE *out, void *context),
		  bool (*receive)(FILE *in, void *context), void *context)
{
	pid_t parent = getpid(), child;
	bool received;
	int ends[2];
	FILE *pipe_end;

	if (pipe2(ends, O_CLOEXEC))
		return false;
	child = fork();
	if (!child) {
		close(ends[0]);
		confine(limits, parent);
		pipe_end = fdopen(ends[1], "w");
		send(pipe_end, context);
		fflush(pipe_end);
		_exit(0);
	}
	close(ends[1]);
	pipe_end = fdopen(ends[0], "r");
	received = receive(pipe_end, context);
	fclose(pipe_end);
	if (child > 0)
		TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
	return received;
}

struct naming_job {
	struct symbol_batch *batch;
	void (*name)(struct symbol_batch *batch, const void *context);
	const void *context;
};

static void name_and_send(FILE *out, void *context)
{
	const struct naming_job *job = context;

	job->name(job->batch, job->context);
	symbol_send_names(out, job->batch, 0, job->batch->queries->len);
}

static bool receive_all(FILE *in, void *context)
{
	const struct naming_job *job = context;

	return symbol_receive_names(in, job->batch, 0, job->batch->queries->len);
}

bool name_in_child(struct symbol_batch *batch, const struct limits *limits,
		   void (*name)(struct symbol_batch *batch, const void *context),
		   const void *context)
{
	if (run_in_child(limits, name_and_send, receive_all,
			 &(struct naming_job){ batch, name, context }))
		return true;
	batch_forget_names(batch);
	return false;
}
