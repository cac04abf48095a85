// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * server MILLISECONDS
 * Two threads each serve alice and bob for that much CPU time. Bob's requests cost twice alice's.
 * Prints "ready" at the start, and the CPU time used at the end.
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "label_writer.h"
#include "work.h"

#define THREADS 2

static uint64_t budget_ms;

static DISTINCT void render_for_alice(uint64_t size)
{
	burn(size);
	KEEP_FRAME();
}

static DISTINCT void search_for_bob(uint64_t size)
{
	burn(2 * size);
	KEEP_FRAME();
}

static DISTINCT void handle_request(const char *username, void (*work)(uint64_t), uint64_t size)
{
	label_put("username", username);
	work(size);
	label_remove("username");
}

static void *serve(void *name)
{
	uint64_t random = 1;

	label_put("worker", name);
	while (thread_cpu_ms() < budget_ms) {
		/* Sizes vary, so that requests cannot keep step with the sampling period. */
		uint64_t size = 200000 + ((random = next_random(random)) >> 45);

		handle_request("alice", render_for_alice, size);
		handle_request("bob", search_for_bob, size);
	}
	return NULL;
}

int main(int argc, char **argv)
{
	static char names[THREADS][8] = { "first", "second" };
	pthread_t threads[THREADS];

	budget_ms = argc > 1 ? strtoull(argv[1], NULL, 10) : 1000;
	for (int i = 0; i < THREADS; i++)
		if (pthread_create(&threads[i], NULL, serve, names[i]))
			return 1;
	puts("ready");
	fflush(stdout);
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
	printf("cpu_ns %llu\n", (unsigned long long)clock_ns(CLOCK_PROCESS_CPUTIME_ID));
	return 0;
}
