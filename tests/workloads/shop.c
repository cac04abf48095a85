// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * A server that publishes no labels, and keeps its request in ordinary variables. Each tenant's
 * work is in a function of its own, so that a stack shows what its label must be.
 *
 * Usage: shop serve|churn|family|handover|cost-in-main|cost-in-worker, or shop plugins LIBRARY...
 */
#include <dlfcn.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "work.h"

#define PUBLISH(variable, value) __atomic_store_n(&(variable), value, __ATOMIC_SEQ_CST)

struct account {
	long id;
	char *name;
};

struct request {
	enum {
		BROWSE,
		PAY
	} kind;
	struct account *account;
	char query[64];
};

static __thread struct request *current;
static __thread bool is_main;
static struct request *latest; /* of the main thread, but read in all */
const char *phase;

static pthread_mutex_t till = PTHREAD_MUTEX_INITIALIZER;

static DISTINCT void for_acme(uint64_t steps)
{
	burn(steps);
	KEEP_FRAME();
}

static DISTINCT void for_globex_international(uint64_t steps)
{
	burn(steps);
	KEEP_FRAME();
}

static const struct tenant {
	const char *name;
	void (*work)(uint64_t steps);
} tenants[] = { { "acme", for_acme }, { "globex_international", for_globex_international } };

static struct request *new_request(unsigned int tenant)
{
	struct request *request = malloc(sizeof(*request));

	request->kind = tenant ? PAY : BROWSE;
	request->account = malloc(sizeof(*request->account));
	*request->account = (struct account){ tenant + 1, strdup(tenants[tenant].name) };
	strcpy(request->query, "SELECT * FROM t WHERE card = 'hush-hush'");
	return request;
}

static DISTINCT void poison_and_free(void *object, size_t size)
{
	memset(object, '!', size);
	KEEP_FRAME();
	free(object);
}

static void free_request(struct request *request)
{
	poison_and_free(request->account->name, strlen(request->account->name));
	poison_and_free(request->account, sizeof(*request->account));
	poison_and_free(request, sizeof(*request));
}

static void serve(unsigned int tenant, uint64_t steps)
{
	struct request *request = new_request(tenant);

	PUBLISH(current, request);
	if (is_main)
		PUBLISH(latest, request);
	tenants[tenant].work(steps);
	if (is_main)
		PUBLISH(latest, NULL);
	PUBLISH(current, NULL);
	free_request(request);
}

static void *churn(void *seed)
{
	for (uint64_t state = (uintptr_t)seed;; state = next_random(state))
		serve(state >> 63, 2000 + (state >> 32) % 4000);
	return NULL;
}

/* In slices, since a stalled emulator uses up CPU time without samples. */
static void serve_for(uint64_t milliseconds)
{
	for (uint64_t slice = 0; slice < milliseconds / SLICE_MS; slice++)
		for (uint64_t end = thread_cpu_ms() + SLICE_MS; thread_cpu_ms() < end;)
			serve(slice % 2, 200000);
}

/* The child names its phase with a literal whose page it never touches. */
static void run_family(char *self)
{
	static const char untouched[1 << 17] = { [1 << 16] = 'f', 'o', 'r', 'k', 'e', 'd' };

	if (!fork()) {
		PUBLISH(phase, untouched + (1 << 16));
		serve_for(300);
		exit(0);
	}
	wait(NULL);
	if (!fork()) {
		execl(self, self, "serve", NULL);
		exit(1);
	}
	wait(NULL);
	PUBLISH(phase, (char *)16);
	serve_for(200);
	execlp("sh", "sh", "-c", "i=0; while [ $i -lt 20000 ]; do i=$((i + 1)); done", NULL);
}

static DISTINCT void *wait_for_till(void *unused)
{
	PUBLISH(current, new_request(1));
	pthread_mutex_lock(&till);
	KEEP_FRAME();
	return unused;
}

static void hand_over(void)
{
	pthread_t thread;

	PUBLISH(current, new_request(0));
	pthread_mutex_lock(&till);
	pthread_create(&thread, NULL, wait_for_till, NULL);
	usleep(1000000);
	pthread_mutex_unlock(&till);
	pthread_join(thread, NULL);
}

static DISTINCT void after_closing(void)
{
	burn_for(300);
	KEEP_FRAME();
}

/* What takes a closed library's place looks like text wherever it is read. */
static void run_plugin(const char *path)
{
	void *library = dlopen(path, RTLD_NOW);
	void (*work)(void) = dlsym(library, "plugin_work");
	const size_t page = getpagesize();
	char *other = dlsym(library, "plugin_global");

	if (!work || !other)
		exit(1);
	work();
	dlclose(library);
	other = mmap(other - (uintptr_t)other % page - page, 2 * page, PROT_READ | PROT_WRITE,
		     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	memset(other, '!', 2 * page);
	after_closing();
	munmap(other, 2 * page);
}

/*
 * Each object is on a page of its own, as in a real heap. Works for as many steps as each line of
 * its input says, and prints the ns that they took.
 */
static void *measure(void *unused)
{
	const size_t page = getpagesize();
	struct request *request = aligned_alloc(page, page);
	char line[32];

	request->account = aligned_alloc(page, page);
	request->account->name = aligned_alloc(page, page);
	snprintf(request->account->name, page, "tenant-%06d", 42);
	PUBLISH(current, request);
	while (fgets(line, sizeof(line), stdin)) {
		uint64_t start = clock_ns(CLOCK_MONOTONIC);

		burn(strtoull(line, NULL, 10));
		printf("%llu\n", (unsigned long long)(clock_ns(CLOCK_MONOTONIC) - start));
		fflush(stdout);
	}
	return unused;
}

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "";
	pthread_t thread;

	is_main = true;
	if (!strcmp(mode, "churn")) {
		pthread_create(&thread, NULL, churn, (void *)1);
		puts("ready");
		fflush(stdout);
		churn(NULL);
	} else if (!strcmp(mode, "serve")) {
		PUBLISH(phase, "serving");
		serve_for(600);
	} else if (!strcmp(mode, "family")) {
		run_family(argv[0]);
	} else if (!strcmp(mode, "handover")) {
		hand_over();
	} else if (!strcmp(mode, "plugins")) {
		for (int i = 2; i < argc; i++)
			run_plugin(argv[i]);
	} else if (!strcmp(mode, "cost-in-main")) {
		measure(NULL);
	} else if (!strcmp(mode, "cost-in-worker")) {
		pthread_create(&thread, NULL, measure, NULL);
		pthread_join(thread, NULL);
	} else {
		return 2;
	}
	return 0;
}
