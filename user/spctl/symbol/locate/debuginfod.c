// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Fetches files with debuginfod-find: its library would load libcurl at every start. */
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "symbol/internal.h"
#include "symbol/survey.h"

#define STALL_SECONDS 10
#define TOTAL_SECONDS 120
#define ANSWERS_MAX 4096
#define LOG_MAX (16 << 10)

struct answer {
	struct symbol_build_id id;
	char path[512]; /* "" if there is no file */
};

/* Of the whole command. Its namers are children, which run one at a time. */
static struct {
	int64_t waited_us;
	bool given_up;
	char problem[256]; /* the first */
	bool has_problem;
	size_t answer_count;
	struct answer answers[ANSWERS_MAX];
} * shared;

static bool has_told;

bool symbol_prepare_servers(void)
{
	const char *urls = getenv("DEBUGINFOD_URLS");
	void *memory;

	if (!urls || !urls[strspn(urls, " ")])
		return false;
	if (shared)
		return true;
	memory = mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1,
		      0);
	shared = memory == MAP_FAILED ? NULL : memory;
	return shared;
}

const char *symbol_take_server_problem(void)
{
	if (!shared || has_told || !__atomic_load_n(&shared->has_problem, __ATOMIC_ACQUIRE))
		return NULL;
	has_told = true;
	return shared->problem;
}

static void note_problem(const char *problem)
{
	if (shared->has_problem)
		return;
	g_strlcpy(shared->problem, problem, sizeof(shared->problem));
	__atomic_store_n(&shared->has_problem, true, __ATOMIC_RELEASE);
}

static void give_up(const char *problem)
{
	shared->given_up = true;
	note_problem(problem);
}

static int64_t setting_us(const char *name, int64_t default_seconds)
{
	int64_t seconds = g_ascii_strtoll(getenv(name) ? getenv(name) : "", NULL, 10);

	return (seconds > 0 ? MIN(seconds, INT_MAX / 1000) : default_seconds) * G_USEC_PER_SEC;
}

/* Reads both pipes to their ends. Returns false at the deadline. */
static bool read_until(const int fds[2], int64_t deadline, GString *const texts[2])
{
	struct pollfd watched[] = { { fds[0], POLLIN, 0 }, { fds[1], POLLIN, 0 } };
	char block[PATH_MAX];
	int64_t left;

	while (watched[0].fd >= 0 || watched[1].fd >= 0) {
		left = deadline - g_get_monotonic_time();
		if (left <= 0)
			return false;
		if (poll(watched, 2, left / 1000 + 1) <= 0)
			continue;
		for (int i = 0; i < 2; i++) {
			ssize_t size;

			if (!watched[i].revents)
				continue;
			size = read(fds[i], block, sizeof(block));
			if (size <= 0)
				watched[i].fd = -1;
			else
				g_string_append_len(texts[i], block, size);
			g_string_erase(texts[i], 0, MAX(texts[i]->len, LOG_MAX) - LOG_MAX);
		}
	}
	return true;
}

/* Returns false if it cannot be run. @path stays empty if there is no file. */
static bool run_client(const char **arguments, int64_t deadline, GString *path, GString *log)
{
	g_auto(GStrv) environment = g_get_environ();
	GPid child;
	int fds[2];

	environment = g_environ_setenv(environment, "DEBUGINFOD_TIMEOUT",
				       G_STRINGIFY(STALL_SECONDS), FALSE);
	environment = g_environ_setenv(environment, "DEBUGINFOD_RETRY_LIMIT", "0", FALSE);
	/* Its exit status does not tell a file that is absent from a server that is. */
	environment = g_environ_setenv(environment, "DEBUGINFOD_VERBOSE", "1", TRUE);
	environment = g_environ_setenv(environment, "LC_ALL", "C", TRUE);
	if (!g_spawn_async_with_pipes(NULL, (char **)arguments, environment,
				      G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD, NULL, NULL,
				      &child, NULL, &fds[0], &fds[1], NULL))
		return false;
	if (!read_until(fds, deadline, (GString *const[]){ path, log }))
		kill(child, SIGKILL);
	close(fds[0]);
	close(fds[1]);
	TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
	return true;
}

/* NULL if all that the log says is that no server has the file. */
static char *find_cause(const char *log)
{
	static const char *const patterns[] = {
		"^Server query failed: (?!No such file)([ -~]{1,80})",
		"^server response (?!HTTP response code said|No error|Couldn't read a file|"
		"Could not read a file)([ -~]{1,80})",
		"returned error: ((?!404)[0-9]{3})",
	};

	for (size_t i = 0; i < G_N_ELEMENTS(patterns); i++) {
		g_autoptr(GRegex) pattern =
			g_regex_new(patterns[i], G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
		g_autoptr(GMatchInfo) match = NULL;
		g_autofree char *cause = NULL;

		if (!g_regex_match(pattern, log, 0, &match))
			continue;
		cause = g_match_info_fetch(match, 1);
		return g_strconcat(g_ascii_isdigit(*cause) ? "HTTP status " : "", cause, NULL);
	}
	return NULL;
}

/* Another server, or the client's cache, may still have the next file. */
static void note_failure(const char *log)
{
	g_autofree char *cause = find_cause(log), *problem = NULL;

	if (!cause)
		return;
	problem = g_strdup_printf("a debuginfod server is down or cannot be reached (%s); check "
				  "DEBUGINFOD_URLS, and run `spctl report` once it is back",
				  cause);
	note_problem(problem);
}

/* @source is NULL unless the @kind is "source". */
static void fetch(const char *kind, const struct symbol_build_id *id, const char *source,
		  GString *path)
{
	int64_t total = setting_us("DEBUGINFOD_MAXTIME", TOTAL_SECONDS);
	int64_t start = g_get_monotonic_time(), took;
	g_autofree char *hex = symbol_build_id_text(id);
	const char *arguments[] = { "debuginfod-find", kind, hex, source, NULL };
	g_autoptr(GString) log = g_string_new(NULL);

	if (!run_client(arguments, start + total - shared->waited_us, path, log))
		give_up("DEBUGINFOD_URLS is set, but debuginfod-find cannot be run; "
			"install the package debuginfod");
	took = g_get_monotonic_time() - start;
	shared->waited_us += took;
	if (shared->waited_us >= total ||
	    (!path->len && took >= setting_us("DEBUGINFOD_TIMEOUT", STALL_SECONDS) * 9 / 10))
		give_up("the debuginfod server is too slow; raise DEBUGINFOD_TIMEOUT and "
			"DEBUGINFOD_MAXTIME, or unset DEBUGINFOD_URLS");
	else if (!path->len)
		note_failure(log->str);
	g_strchomp(path->str);
}

static const struct answer *recall(const struct symbol_build_id *id)
{
	for (size_t i = 0; i < MIN(shared->answer_count, ANSWERS_MAX); i++)
		if (shared->answers[i].id.size == id->size &&
		    !memcmp(shared->answers[i].id.bytes, id->bytes, id->size))
			return &shared->answers[i];
	return NULL;
}

static void remember(const struct symbol_build_id *id, const char *path)
{
	struct answer *answer = &shared->answers[shared->answer_count % ANSWERS_MAX];

	if (strlen(path) >= sizeof(answer->path))
		return;
	answer->id = *id;
	g_strlcpy(answer->path, path, sizeof(answer->path));
	shared->answer_count++;
}

struct located locate_on_servers(const struct symbol_build_id *id, const char **problem)
{
	g_autoptr(GString) path = g_string_new(NULL);
	const struct answer *known;
	bool had_problem;

	if (!id->size || !symbol_prepare_servers())
		return NOT_LOCATED;
	known = recall(id);
	if (known || shared->given_up)
		return known ? locate_file(AS_OPERATOR, known->path, id) : NOT_LOCATED;
	had_problem = shared->has_problem;
	fetch("debuginfo", id, NULL, path);
	remember(id, path->str);
	if (shared->has_problem && !had_problem)
		*problem = shared->problem;
	return locate_file(AS_OPERATOR, path->str, id);
}

static char *fetch_path(const char *kind, const struct symbol_build_id *id, const char *source)
{
	GString *path = g_string_new(NULL);

	if (id->size && symbol_prepare_servers() && !shared->given_up)
		fetch(kind, id, source, path);
	return g_string_free(path, !path->len);
}

struct located locate_binary_on_servers(const struct symbol_build_id *id)
{
	g_autofree char *path = fetch_path("executable", id, NULL);

	return path ? locate_file(AS_OPERATOR, path, id) : NOT_LOCATED;
}

/* A recording chooses @path, so no ".." in it may reach the client's URL or its cache. */
char *symbol_fetch_source(const struct symbol_build_id *id, const char *path)
{
	g_autofree char *absolute = g_canonicalize_filename(path, "/");

	return fetch_path("source", id, absolute);
}
