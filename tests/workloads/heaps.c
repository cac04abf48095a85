// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Uses the heap under the label tenant.
 *
 *	heaps count INTERVAL   prints, for each tenant and metric, the truth and its standard error
 *	heaps leak             serves three tenants for 3 s, and leaks for one of them
 *	heaps STEP...          see run_step()
 */
#include <math.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "label_writer.h"
#include "work.h"

#define MIB ((size_t)1 << 20)
#define MAX_BLOCKS (1 << 19)

struct sum {
	double bytes, bytes_variance;
	double objects, objects_variance;
};

static struct block {
	void *address;
	size_t size;
} blocks[MAX_BLOCKS];
static volatile size_t block_count;
static struct sum allocated, live;
static double interval = 512 << 10;

static void add(struct sum *sum, size_t size, int sign)
{
	static size_t known_size;
	static double odds;

	if (size != known_size)
		odds = 1 / expm1((double)size / interval);
	known_size = size;
	sum->bytes += sign * (double)size;
	sum->bytes_variance += sign * odds * (double)size * (double)size;
	sum->objects += sign;
	/* The second term is for the rounding to whole objects. */
	sum->objects_variance += sign * (odds + 0.25 / (1 + odds));
}

static void note(struct block *block, void *address, size_t size)
{
	if (!address)
		abort();
	if (block->address)
		add(&live, block->size, -1);
	*block = (struct block){ address, size };
	add(&allocated, size, 1);
	add(&live, size, 1);
}

static DISTINCT void obtain(size_t size)
{
	blocks[block_count].address = NULL;
	note(&blocks[block_count++], malloc(size), size);
}

/* All but one in @kept, or all for 0. */
static void *release(void *kept)
{
	label_put("tenant", "janitor");
	for (size_t i = 0; i < block_count; i++) {
		if (kept && i % (size_t)kept == 0)
			continue;
		free(blocks[i].address);
		add(&live, blocks[i].size, -1);
	}
	block_count = 0;
	return NULL;
}

static void begin(const char *tenant)
{
	allocated = live = (struct sum){ 0 };
	block_count = 0;
	label_put("tenant", tenant);
}

static void print_sum(const char *tenant, const char *metric, const struct sum *sum)
{
	printf("%s %s %.0f %.0f\n", tenant, metric, sum->bytes, sqrt(fabs(sum->bytes_variance)));
	printf("%s %s-objects %.0f %.0f\n", tenant, metric, sum->objects,
	       sqrt(fabs(sum->objects_variance)));
}

static void end(const char *tenant)
{
	label_remove("tenant");
	print_sum(tenant, "allocated", &allocated);
	print_sum(tenant, "live", &live);
	fflush(stdout);
}

static void count_size(size_t size, size_t count)
{
	static char tenant[32];

	snprintf(tenant, sizeof(tenant), "size%zu", size);
	begin(tenant);
	while (count--)
		obtain(size);
	release((void *)3);
	end(tenant);
}

static void count_handed_over(void)
{
	pthread_t thread;

	begin("handed");
	for (size_t i = 0; i < 4000; i++)
		obtain(16 << i % 11);
	pthread_create(&thread, NULL, release, (void *)4);
	pthread_join(thread, NULL);
	end("handed");
}

static void count_grown(void)
{
	begin("grown");
	for (size_t i = 0; i < 60; i++) {
		obtain(16);
		for (size_t size = 48; size < 200000; size *= 3)
			note(&blocks[i], realloc(blocks[i].address, size), size);
	}
	end("grown");
}

/* What a child frees is still its parent's, and what it keeps goes with it. */
static void count_forked(const char *tenant, bool execs)
{
	if (fork()) {
		wait(NULL);
		return;
	}
	release(NULL);
	begin(tenant);
	for (size_t i = 0; i < 2000; i++)
		obtain(5000);
	live = (struct sum){ 0 };
	end(tenant);
	if (execs)
		execlp("true", "true", NULL);
	_exit(0);
}

static void count(void)
{
	count_size(16, 500000);
	count_size(1000, 12000);
	count_size(64 << 10, 300);
	count_size(MIB, 60);
	count_size(64 * MIB, 4);
	count_handed_over();
	count_grown();
	count_forked("exits", false);
	count_forked("execs", true);
}

static void *fill(size_t size)
{
	return memset(malloc(size), 1, size);
}

static DISTINCT void *parse_request(void)
{
	return fill(200000);
}

static DISTINCT void remember_page(size_t request)
{
	static void *cache[12];

	free(cache[request % 12]);
	cache[request % 12] = fill(300000);
}

static DISTINCT void *open_session(void)
{
	return fill(400000);
}

static DISTINCT void serve(size_t request)
{
	static const char *const tenants[] = { "acme", "globex", "initech" };
	void *parsed, *session;

	label_put("tenant", tenants[request % 3]);
	parsed = parse_request();
	session = open_session();
	remember_page(request);
	if (request % 3 == 1)
		blocks[block_count++].address = session;
	else
		free(session);
	free(parsed);
	label_remove("tenant");
}

static DISTINCT void churn(size_t count)
{
	while (count--) {
		void *volatile block = malloc(32 * MIB);

		free(block);
	}
}

static void run_step(char *value)
{
	const char *name = strsep(&value, "=");

	if (!strcmp(name, "tenant")) {
		label_put("tenant", value);
	} else if (!strcmp(name, "take")) { /* so many, each sure to be sampled */
		for (int i = atoi(value); i; i--)
			obtain(32 * MIB);
	} else if (!strcmp(name, "drop")) { /* the newest */
		for (int i = atoi(value); i; i--)
			free(blocks[--block_count].address);
	} else if (!strcmp(name, "churn")) {
		churn(atoi(value));
	} else if (!strcmp(name, "hog")) {
		for (;;)
			blocks[block_count++].address = fill(4 * MIB);
	} else if (!strcmp(name, "say")) {
		puts(value);
		fflush(stdout);
	} else if (!strcmp(name, "await")) {
		while (access(value, F_OK))
			usleep(10000);
	} else {
		abort();
	}
}

int main(int argc, char **argv)
{
	if (argc == 3 && !strcmp(argv[1], "count")) {
		interval = atof(argv[2]);
		count();
	} else if (argc == 2 && !strcmp(argv[1], "leak")) {
		for (size_t request = 0; request < 600; request++) {
			serve(request);
			usleep(5000);
		}
	} else {
		while (*++argv)
			run_step(*argv);
	}
	return 0;
}
