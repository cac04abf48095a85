// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * The server of `make demo`: two workers answer made-up requests for six seconds, with labels and
 * spans. Halfway through, bob starts searching.
 */
#define _REGEX_NELTS(count) /* sparse cannot read the array length in regexec()'s prototype */

#include <pthread.h>
#include <regex.h>
#include <stackpulse/labels.h>
#include <stackpulse/trace.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <time.h>
#include <unistd.h>

#define SECONDS 6
#define WORKERS 2
#define ITEMS 4000
#define COUNT(array) (sizeof(array) / sizeof(*(array)))
#define STEP __attribute__((noinline))

struct item {
	char name[40];
	double price;
};

struct request {
	const char *username;
	const char *endpoint;
	size_t (*answer)(struct item *items);
};

static struct item catalogue[ITEMS];
static struct timespec start;

static STEP struct item *load_items(void)
{
	struct item *items = malloc(sizeof(catalogue));

	if (!items)
		abort();
	return memcpy(items, catalogue, sizeof(catalogue));
}

static int by_name(const void *left, const void *right)
{
	return strcmp(((const struct item *)left)->name, ((const struct item *)right)->name);
}

static STEP size_t render(const struct item *items, size_t count)
{
	STACKPULSE_SCOPE("render");
	char row[128];
	size_t size = 0;

	for (size_t i = 0; i < count; i++)
		size += snprintf(row, sizeof(row), "<li>%s: %.2f", items[i].name, items[i].price);
	return size;
}

static STEP size_t keep_matches(struct item *items, const char *pattern)
{
	STACKPULSE_SCOPE("match");
	regex_t regex;
	size_t kept = 0;

	if (regcomp(&regex, pattern, REG_EXTENDED | REG_ICASE | REG_NOSUB))
		return 0;
	for (size_t i = 0; i < ITEMS; i++)
		if (!regexec(&regex, items[i].name, 0, NULL, 0))
			items[kept++] = items[i];
	regfree(&regex);
	return kept;
}

static STEP size_t sign_order(void)
{
	STACKPULSE_SCOPE("sign");
	char nonce[32768];
	ssize_t size = getrandom(nonce, sizeof(nonce), 0);

	return size < 0 ? 0 : size / 1024;
}

static size_t browse(struct item *items)
{
	qsort(items, ITEMS / 8, sizeof(*items), by_name);
	return render(items, 100) + 1;
}

static size_t search(struct item *items)
{
	return render(items, keep_matches(items, "(red|teal) .*(lamp|desk) .*7$")) + 1;
}

static size_t checkout(struct item *items)
{
	return sign_order() + render(items, 40);
}

static STEP size_t handle_request(const struct request *request)
{
	STACKPULSE_LABEL_SCOPE("username", request->username);
	STACKPULSE_LABEL_SCOPE("endpoint", request->endpoint);
	STACKPULSE_SCOPE("request");
	struct item *items = load_items();
	size_t size = request->answer(items);

	free(items);
	return size;
}

static double elapsed(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec - start.tv_sec + (now.tv_nsec - start.tv_nsec) / 1e9;
}

static const struct request *next_request(unsigned int *seed)
{
	static const struct request usual[] = {
		{ "alice", "/browse", browse },	    { "alice", "/browse", browse },
		{ "alice", "/checkout", checkout }, { "carol", "/browse", browse },
		{ "carol", "/checkout", checkout }, { "bob", "/checkout", checkout },
	};
	static const struct request costly = { "bob", "/search", search };

	if (elapsed() > SECONDS / 2.0 && rand_r(seed) % 3 == 0)
		return &costly;
	return &usual[rand_r(seed) % COUNT(usual)];
}

static void *serve(void *seed)
{
	double rest = 0;

	while (elapsed() < SECONDS) {
		const struct request *request = next_request(seed);
		double before = elapsed();

		handle_request(request);
		/* The same light load on any machine, until the searches come. */
		if (request->answer != search)
			rest += elapsed() - before;
		if (rest > 0.005) {
			usleep(rest * 1e6);
			rest = 0;
		}
	}
	return NULL;
}

int main(void)
{
	static const char *const colours[] = { "red", "green", "teal", "black", "white" };
	static const char *const things[] = {
		"lamp", "desk", "chair", "shelf", "rug", "mug", "bed"
	};
	unsigned int seeds[WORKERS];
	pthread_t workers[WORKERS];

	for (int i = 0; i < ITEMS; i++) {
		snprintf(catalogue[i].name, sizeof(catalogue[i].name), "%s oak %s no. %d",
			 colours[i % COUNT(colours)], things[i % COUNT(things)], i * 7919 % 10007);
		catalogue[i].price = i * 37 % 1000 + 0.99;
	}
	clock_gettime(CLOCK_MONOTONIC, &start);
	for (int i = 0; i < WORKERS; i++) {
		seeds[i] = i;
		if (pthread_create(&workers[i], NULL, serve, &seeds[i]))
			return 1;
	}
	for (int i = 0; i < WORKERS; i++)
		pthread_join(workers[i], NULL);
	return 0;
}
