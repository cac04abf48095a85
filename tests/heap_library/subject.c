// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Usage: subject SCENE [PLUGIN]. Allocates under the heap library, and checks what it announces. */
#include <dlfcn.h>
#include <malloc.h>
#include <math.h>
#include <pthread.h>
#include <stdbool.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "listener.h"

#define THREADS 4
#define SLOTS 64

static volatile size_t too_much = SIZE_MAX / 2;
static const char *plugin_path;

static void *aligned_by_posix(size_t size)
{
	void *block;

	return posix_memalign(&block, 256, size) ? NULL : block;
}

/* With an interval of 1, a block of this size is sure to be sampled. */
#define CHECK_CALL(call, bytes)                                                               \
	do {                                                                                  \
		struct heard before = heard;                                                  \
		void *block = (call);                                                         \
		uintptr_t address = (uintptr_t)block;                                         \
                                                                                              \
		CHECK(block &&malloc_usable_size(block) >= (bytes));                          \
		CHECK(heard.allocations == before.allocations + 1 && heard.block == address); \
		CHECK(heard.size == (bytes) && heard.weight == (bytes));                      \
		free(block);                                                                  \
		CHECK(heard.frees == before.frees + 1 && heard.freed == address);             \
	} while (0)

static void reallocations(void)
{
	char *block = strdup("a text that is long enough to be sure of its being sampled"), *grown;
	struct heard before = heard;

	grown = realloc(block, 1 << 20);
	CHECK(!strncmp(grown, "a text", 6) && heard.freed == before.block);
	CHECK(heard.block == (uintptr_t)grown && heard.size == 1 << 20);
	CHECK(!realloc(grown, too_much));
	CHECK(!reallocarray(grown, too_much, 4));
	CHECK(heard.allocations - heard.frees == before.allocations - before.frees);
	free(grown);
	CHECK(heard.allocations - heard.frees == before.allocations - before.frees - 1);
}

static void calls(void)
{
	uint64_t allocations;

	CHECK_CALL(malloc(100), 100);
	CHECK_CALL(malloc(64 << 20), 64 << 20);
	CHECK_CALL(calloc(10, 20), 200);
	CHECK_CALL(realloc(NULL, 300), 300);
	CHECK_CALL(reallocarray(NULL, 4, 100), 400);
	CHECK_CALL(aligned_alloc(64, 512), 512);
	CHECK_CALL(memalign(128, 600), 600);
	CHECK_CALL(aligned_by_posix(700), 700);
	CHECK_CALL(valloc(800), 800);
	reallocations();

	allocations = heard.allocations;
	free(NULL);
	free(malloc(0)); /* NOLINT(clang-analyzer-optin.portability.UnixAPI) */
	CHECK(!malloc(too_much) && !calloc(too_much, 4) && !aligned_by_posix(too_much));
	CHECK(heard.allocations == allocations);
	CHECK_CALL(malloc(100), 100);
	CHECK(!heard.unknown_frees);
}

/* Within five standard errors. @count blocks of @size bytes were allocated since @before. */
static void check_estimate(uint64_t before, double count, double size, double interval)
{
	double chance = -expm1(-size / interval);
	double error = size * sqrt(count * (1 - chance) / chance);

	CHECK(fabs((double)(heard.weighted_bytes - before) - count * size) <= 5 * error + count);
}

static void weights(void)
{
	const double interval = 4096;

	for (size_t size = 16; size <= 64 << 20; size *= 4) {
		size_t count = size < 4096	? (size_t)4096 * 2000 / size
			       : size < 1 << 20 ? 2000
						: 10;
		uint64_t before = heard.weighted_bytes;

		for (size_t i = 0; i < count; i++)
			free(i % 2 ? malloc(size) : calloc(1, size));
		check_estimate(before, (double)count, (double)size, interval);
		CHECK(fabs((double)heard.weight + (double)size / expm1(-(double)size / interval)) <
		      0.51);
	}
}

/* A fixed distance would always end in the same one of the two. */
static void rhythm(void)
{
	uint64_t small = 0;

	for (int i = 0; i < 4000; i++) {
		uint64_t before = heard.weighted_bytes;

		free(malloc(1024));
		small += heard.weighted_bytes - before;
		free(malloc(3072));
	}
	check_estimate(heard.weighted_bytes - small, 4000, 1024, 4096);
}

static void *slots[SLOTS];

/* Frees what other threads have allocated. */
static void *swap_blocks(void *unused)
{
	for (size_t i = 0; i < 500; i++) {
		void *block = i % 3 ? malloc(100) : realloc(malloc(50), 2000);

		free(__atomic_exchange_n(&slots[i * 7 % SLOTS], block, __ATOMIC_ACQ_REL));
	}
	return unused;
}

static void run_threads(bool with_fork)
{
	pthread_t threads[THREADS];
	int status;

	for (int i = 0; i < THREADS; i++)
		CHECK(!pthread_create(&threads[i], NULL, swap_blocks, NULL));
	if (with_fork && !fork()) {
		swap_blocks(NULL);
		_exit(0);
	}
	CHECK(!with_fork || (wait(&status) > 0 && !status));
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
	for (int i = 0; i < SLOTS; i++)
		free(__atomic_exchange_n(&slots[i], NULL, __ATOMIC_ACQ_REL));
}

static void threads(void)
{
	for (int round = 0; round < 20; round++)
		run_threads(round % 2);
	/* The C library keeps a few blocks of its own for each thread's stack. */
	CHECK(heard.allocations > 3000 && heard.allocations - heard.frees <= 4 * THREADS);
	CHECK(!heard.unknown_frees);
}

static void *allocate_little(void *unused)
{
	free(malloc(1024));
	return unused;
}

/* Neither a thread's first distance nor a child's may be one that is the same for all. */
static void short_lives(void)
{
	uint64_t children = 0, threads = 0;
	pthread_t thread;
	int status;

	for (int i = 0; i < 200; i++) {
		uint64_t before = heard.allocations;

		if (!fork()) {
			allocate_little(NULL);
			_exit(heard.allocations > before);
		}
		CHECK(wait(&status) > 0 && WIFEXITED(status));
		children += WEXITSTATUS(status);
	}
	for (int i = 0; i < 200; i++) {
		heard.size = 0;
		CHECK(!pthread_create(&thread, NULL, allocate_little, NULL));
		pthread_join(thread, NULL);
		threads += heard.size == 1024;
	}
	/* 44 are expected, with a deviation of 6. */
	CHECK(children > 12 && children < 80 && threads > 12 && threads < 80);
}

static void attachments(void)
{
	void *first = malloc(100), *second = malloc(100), *unseen;

	listener_detach();
	free(first);
	unseen = malloc(100);
	listener_attach();
	CHECK(heard.allocations == 2 && !heard.frees);
	free(unseen);
	CHECK(!heard.unknown_frees);
	free(second);
	CHECK(heard.unknown_frees == 1);
	CHECK_CALL(malloc(100), 100);
}

static void plugin(void)
{
	for (int i = 0; i < 2; i++) {
		void *library = dlopen(plugin_path, RTLD_NOW | RTLD_LOCAL);

		CHECK(library);
		((void (*)(void))dlsym(library, "check_operators"))();
		dlclose(library);
	}
}

/* Prints the weight of a small block, which is the interval. */
static void interval(void)
{
	while (!heard.allocations)
		free(malloc(1));
	printf("%llu\n", (unsigned long long)heard.weight & ~1ULL);
}

int main(int argc, char **argv)
{
#define SCENE(name)         \
	{                   \
#name, name \
	}
	static const struct {
		const char *name;
		void (*play)(void);
	} scenes[] = { SCENE(calls),	   SCENE(weights),     SCENE(rhythm), SCENE(threads),
		       SCENE(short_lives), SCENE(attachments), SCENE(plugin), SCENE(interval) };

	alarm(60);
	plugin_path = argc > 2 ? argv[2] : NULL;
	for (size_t i = 0; argc > 1 && i < sizeof(scenes) / sizeof(*scenes); i++) {
		if (strcmp(argv[1], scenes[i].name) != 0)
			continue;
		listener_attach();
		scenes[i].play();
		return 0;
	}
	return 2;
}
