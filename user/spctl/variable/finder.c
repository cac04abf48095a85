// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "variable/finder.h"

#include <poll.h>

#include "base/message.h"
#include "variable/lookup.h"

/* These two are for the files of one owner. */
#define MAX_WAITING 1024
#define PLAN_BYTES (1 << 20)
#define RETRY_US G_USEC_PER_SEC
#define MAX_WARNINGS 64
/* After a minute of lookups, one user's files get a twentieth of the time. */
#define DEBT_FACTOR 20
#define MAX_DEBT_US (60LL * DEBT_FACTOR * G_USEC_PER_SEC)

struct owner {
	int64_t paid_us; /* when its lookups so far will have been paid for */
	unsigned int waiting;
	size_t room; /* in the catalog */
};

struct asked_file {
	struct sp_file_variables public;
	struct finder *finder;
	struct lookup *lookup; /* NULL once it is answered */
	struct owner *owner;
	int64_t retry_us;
	bool is_executable;
};

struct finder {
	struct sp_variable_client client;
	const struct wanted *wanted;
	struct catalog *catalog;
	GPtrArray *waiting;
	GHashTable *owners;
	struct asked_file *running;
	int running_fd;
	int64_t started_us;
	bool has_stopped, has_searched;

	uint32_t explained;		/* keys that were found, or warned of */
	char *absence[WANTED_MAX_KEYS]; /* why the latest program lacked each */
	unsigned int warnings;
	void (*warn)(void *data, const char *text);
	void *data;
};

static G_GNUC_PRINTF(2, 3) void warn(struct finder *finder, const char *format, ...)
{
	g_autofree char *text = NULL;
	const char *detail;
	va_list arguments;

	if (finder->warnings++ >= MAX_WARNINGS)
		return;
	va_start(arguments, format);
	text = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	detail = message_cut_detail(text);
	finder->warn(finder->data, text);
	msg_add_detail(detail);
}

static void warn_of_key(struct finder *finder, const char *path, unsigned int key,
			const char *problem)
{
	finder->explained |= 1U << key;
	warn(finder, "cannot read the label '%s' in %s: %s", wanted_key(finder->wanted, key), path,
	     problem);
}

static void report(void *finder, const struct stackpulse_file *file, unsigned int key,
		   const char *problem)
{
	warn_of_key(finder, file->path, key, problem);
}

static void end_lookup(struct asked_file *file)
{
	struct finder *finder = file->finder;
	int64_t now = g_get_monotonic_time();

	if (finder->running == file) {
		file->owner->paid_us =
			MAX(file->owner->paid_us, now) + DEBT_FACTOR * (now - finder->started_us);
		finder->running = NULL;
	} else if (file->lookup) {
		g_ptr_array_remove(finder->waiting, file);
	}
	file->owner->waiting -= file->lookup != NULL;
	g_clear_pointer(&file->lookup, lookup_free);
}

static void release(struct sp_file_variables *variables)
{
	end_lookup((struct asked_file *)variables);
	g_free(variables->variables);
	g_free(variables);
}

static struct owner *owner_of(struct finder *finder, const struct lookup *lookup)
{
	void *id = GUINT_TO_POINTER(MIN(lookup_owner(lookup), FIRST_SUBORDINATE_ID));
	struct owner *owner = g_hash_table_lookup(finder->owners, id);

	if (!owner) {
		owner = g_new0(struct owner, 1);
		owner->room = PLAN_BYTES;
		g_hash_table_insert(finder->owners, id, owner);
	}
	return owner;
}

static void consider(struct sp_file_variables *variables, const struct stackpulse_file *source,
		     uint32_t pid)
{
	struct asked_file *file = (struct asked_file *)variables;
	int64_t now = g_get_monotonic_time();
	struct lookup *lookup;

	if (now < file->retry_us)
		return;
	lookup = lookup_new(source->fd, source->path, file->is_executable, pid);
	file->owner = owner_of(file->finder, lookup);
	if (file->owner->waiting == MAX_WAITING ||
	    (variables->state == SP_VARIABLES_KNOWN && !lookup_has_root(lookup))) {
		file->retry_us = variables->state == SP_VARIABLES_KNOWN ? 0 : now + RETRY_US;
		lookup_free(lookup);
		return;
	}
	file->lookup = lookup;
	file->owner->waiting++;
	variables->state = SP_VARIABLES_ASKED;
	variables->reconsider = NULL;
	g_ptr_array_add(file->finder->waiting, file);
}

static struct sp_file_variables *ask(void *finder, const struct stackpulse_file *source,
				     bool is_executable, uint32_t pid)
{
	struct asked_file *file = g_new(struct asked_file, 1);

	*file = (struct asked_file){
		.public = { .state = SP_VARIABLES_FAILED,
			    .reconsider = consider,
			    .release = release },
		.finder = finder,
		.is_executable = is_executable,
	};
	consider(&file->public, source, pid);
	return &file->public;
}

struct finder *finder_new(const struct wanted *wanted,
			  void (*warn_user)(void *data, const char *text), void *data)
{
	struct finder *finder = g_new0(struct finder, 1);

	finder->client =
		(struct sp_variable_client){ wanted_key_count(wanted), ask, report, finder };
	finder->wanted = wanted;
	finder->catalog = catalog_new(wanted);
	finder->waiting = g_ptr_array_new();
	finder->owners = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	finder->warn = warn_user;
	finder->data = data;
	return finder;
}

void finder_free(struct finder *finder)
{
	if (!finder)
		return;
	for (size_t key = 0; key < WANTED_MAX_KEYS; key++)
		g_free(finder->absence[key]);
	g_hash_table_unref(finder->owners);
	g_ptr_array_unref(finder->waiting);
	catalog_free(finder->catalog);
	g_free(finder);
}

const struct sp_variable_client *finder_client(const struct finder *finder)
{
	return &finder->client;
}

const struct catalog *finder_catalog(const struct finder *finder)
{
	return finder->catalog;
}

/* Returns NULL, or the problem. */
static const char *take_finding(struct asked_file *file, unsigned int key, struct finding *finding)
{
	struct finder *finder = file->finder;
	const char *path = lookup_path(file->lookup);

	file->public.mistaken |= (uint32_t)(finding->search == SEARCH_MISTAKE) << key;
	if (finding->search == SEARCH_MISTAKE && finding->problem)
		warn_of_key(finder, path, key, finding->problem);
	if (finding->search == SEARCH_ABSENT && finding->problem && file->is_executable) {
		g_free(finder->absence[key]);
		finder->absence[key] = g_strdup_printf("in %s, %s", path, finding->problem);
	}
	if (finding->search != SEARCH_FOUND)
		return NULL;
	if (!file->public.variables)
		file->public.variables = g_new0(struct sp_variable, finder->client.key_count);
	if (!catalog_add(finder->catalog, finding, &file->owner->room,
			 &file->public.variables[key]))
		return "its owner's files have too many different types; start the recording again";
	file->public.keys |= 1U << key;
	finder->explained |= 1U << key;
	return NULL;
}

static void collect(struct asked_file *file)
{
	struct finder *finder = file->finder;
	struct finding findings[WANTED_MAX_KEYS];
	const char *problem = lookup_finish(file->lookup, finder->wanted, findings);

	for (unsigned int key = 0; key < finder->client.key_count; key++) {
		problem = problem ?: take_finding(file, key, &findings[key]);
		finding_clear(&findings[key]);
	}
	if (problem)
		warn(finder, "cannot read the variables of %s: %s", lookup_path(file->lookup),
		     problem);
	file->public.state = problem ? SP_VARIABLES_FAILED : SP_VARIABLES_KNOWN;
	if (finder->running_fd < 0)
		file->retry_us = g_get_monotonic_time() + RETRY_US;
	if (finder->running_fd < 0 ||
	    (!problem && !file->public.keys && !lookup_has_root(file->lookup)))
		file->public.reconsider = consider;
	finder->has_searched = true;
	end_lookup(file);
}

/* The oldest of the owner who has had the least time, so that nobody's files starve another's. */
static void start_next(struct finder *finder)
{
	int64_t now = g_get_monotonic_time(), least = now + MAX_DEBT_US;

	for (size_t i = 0; i < finder->waiting->len; i++) {
		struct asked_file *file = finder->waiting->pdata[i];

		if (MAX(file->owner->paid_us, now) < least) {
			least = MAX(file->owner->paid_us, now);
			finder->running = file;
		}
	}
	if (!finder->running)
		return;
	g_ptr_array_remove(finder->waiting, finder->running);
	finder->started_us = now;
	finder->running_fd = lookup_start(finder->running->lookup, finder->wanted);
}

static bool is_over(const struct finder *finder)
{
	return finder->running &&
	       (finder->running_fd < 0 ||
		g_get_monotonic_time() - finder->started_us >
			LOOKUP_SECONDS * (int64_t)G_USEC_PER_SEC ||
		poll(&(struct pollfd){ finder->running_fd, POLLIN, 0 }, 1, 0) > 0);
}

bool finder_work(struct finder *finder)
{
	bool news = is_over(finder);

	if (news)
		collect(finder->running);
	if (!finder->running && !finder->has_stopped)
		start_next(finder);
	return news;
}

int finder_fd(const struct finder *finder)
{
	return finder && finder->running ? finder->running_fd : -1;
}

const char *finder_path(const struct finder *finder)
{
	return lookup_path(finder->running->lookup);
}

void finder_warn_of_missing(struct finder *finder)
{
	g_autoptr(GString) others = g_string_new(NULL);

	if (!finder->has_searched || finder->running || finder->waiting->len)
		return;
	for (unsigned int key = 0; key < finder->client.key_count; key++) {
		const char *name = wanted_key(finder->wanted, key);

		if (finder->explained & 1U << key)
			continue;
		if (finder->absence[key])
			warn(finder, "no target has the variable for the label '%s' so far; %s",
			     name, finder->absence[key]);
		else
			g_string_append_printf(others, "%s%s", others->len ? ", " : "", name);
	}
	if (others->len)
		warn(finder,
		     "no target has the variables for these labels so far: %s; try `spctl doctor "
		     "--pid PID` with the same labels",
		     others->str);
	finder->explained = UINT32_MAX;
}

void finder_stop(struct finder *finder)
{
	if (!finder)
		return;
	finder_warn_of_missing(finder);
	if (finder->running) {
		warn(finder,
		     "the recording ended while %s was being searched for variables; record for longer",
		     finder_path(finder));
		end_lookup(finder->running);
	}
	finder->has_stopped = true;
}
