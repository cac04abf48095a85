// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * The pointer is in a pthread key, or from 3.15 on in a thread-local variable. Neither is exported,
 * and each C library keeps keys in its own way. So this takes a thread state from the interpreter's
 * list, and looks for where that thread has it.
 */
#include "thread_state.h"

#include "common/host/thread_pointer.h"
#include "common/host/tls.h"
#include "common/limits/quota.h"

#define IN_THREAD_LOCALS_FROM 15
#define MAX_STATES 64
/* These cover glibc's record of a thread, and a block of keys of either library. */
#define THREAD_WORDS 200
#define KEY_WORDS 128
#define THREAD_LOCAL_WORDS 512
#define SMALLEST_PAGE 4096

struct search {
	const struct sp_interpreter_site *site;
	uint64_t state, handle, thread_pointer;
};

static uint64_t word_at(const struct sp_interpreter_site *site, uint64_t address)
{
	uint64_t word;

	return sp_read_target(site->tid, &word, address, sizeof(word)) ? word : 0;
}

/* Returns how many it could: the next page may not be there. */
static size_t read_words(const struct sp_interpreter_site *site, uint64_t *words, uint64_t address,
			 size_t count)
{
	if (sp_read_target(site->tid, words, address, count * sizeof(*words)))
		return count;
	count = MIN(count, (SMALLEST_PAGE - address % SMALLEST_PAGE) / sizeof(*words));
	return sp_read_target(site->tid, words, address, count * sizeof(*words)) ? count : 0;
}

static size_t index_of(uint64_t wanted, const uint64_t *words, size_t from, size_t count)
{
	while (from < count && words[from] != wanted)
		from++;
	return from;
}

static struct stackpulse_recipe way_from_thread(const struct search *search, size_t word)
{
	struct stackpulse_recipe way = { .root = search->site->globals };

	way.root.access = STACKPULSE_ACCESS_STATIC_TLS;
	way.root.offset =
		(int64_t)(search->handle - search->thread_pointer + word * sizeof(uint64_t));
	return way;
}

/* glibc has its first keys in the thread's record. The others, and musl's, are in a block. */
static unsigned int search_keys(const struct search *search, struct stackpulse_recipe *way)
{
	uint64_t words[THREAD_WORDS], keys[KEY_WORDS];
	size_t count = read_words(search->site, words, search->handle, THREAD_WORDS);
	size_t found = index_of(search->state, words, 0, count);

	if (found < count) {
		*way = way_from_thread(search, found);
		return 1;
	}
	/* The blocks that come before the keys' in a record may be followed by theirs in memory. */
	found = KEY_WORDS;
	for (size_t i = 0; i < count; i++) {
		size_t size = words[i] < SMALLEST_PAGE || words[i] % sizeof(uint64_t)
				      ? 0
				      : read_words(search->site, keys, words[i], found);
		size_t key = index_of(search->state, keys, 0, size);

		if (key == size)
			continue;
		found = key;
		*way = way_from_thread(search, i);
		way->offsets[way->load_count++] = (int32_t)(key * sizeof(uint64_t));
	}
	return found < KEY_WORDS;
}

static unsigned int search_thread_locals(const struct search *search, uint64_t size,
					 struct stackpulse_recipe *ways)
{
	const struct sp_interpreter_site *site = search->site;
	uint64_t words[THREAD_LOCAL_WORDS], block;
	unsigned int found = 0;
	size_t count;

	if (!site->thread_locals.access ||
	    !sp_thread_find_root(site->tid, search->thread_pointer, &site->thread_locals, &block))
		return 0;
	count = read_words(site, words, block, MIN(size / sizeof(*words), THREAD_LOCAL_WORDS));
	for (size_t i = 0;
	     found < PYTHON_MAX_WAYS && (i = index_of(search->state, words, i, count)) < count;
	     i++) {
		ways[found] = (struct stackpulse_recipe){ .root = site->thread_locals };
		ways[found++].root.offset += (int64_t)(i * sizeof(*words));
	}
	return found;
}

unsigned int python_find_state(const struct python_build *build,
			       const struct sp_interpreter_site *site,
			       struct stackpulse_recipe ways[PYTHON_MAX_WAYS])
{
	const struct python_threads *threads = &build->layout.threads;
	uint64_t interpreter =
		word_at(site, site->bias + build->runtime.start + threads->interpreter);
	uint64_t state = interpreter ? word_at(site, interpreter + threads->first) : 0;
	uint64_t states[MAX_STATES];
	unsigned int found = 0;
	size_t count = 0;

	for (; state && count < MAX_STATES; state = word_at(site, state + threads->next))
		states[count++] = state;
	/* The oldest is the likeliest to stay, and not to have the pointer as its argument too. */
	while (!found && count-- && sp_work_allowed()) {
		struct search search = { site, states[count],
					 word_at(site, states[count] + threads->handle), 0 };

		search.thread_pointer = sp_thread_pointer_of(site->tid, search.handle);
		if (search.thread_pointer)
			found = build->layout.minor >= IN_THREAD_LOCALS_FROM
					? search_thread_locals(&search, build->thread_locals_size,
							       ways)
					: search_keys(&search, ways);
	}
	return found;
}
