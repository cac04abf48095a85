// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Many short or idle tasks.
 *   crowd forks COUNT MS      children, two at a time, that each burn that long
 *   crowd execs COUNT MS      the same, but each execs this program first
 *   crowd births COUNT 0      threads, one after another, that do nothing
 *   crowd threads COUNT STEPS prints "ready" once the threads exist. After each line on standard
 *                             input they share that work, and it prints the nanoseconds taken.
 */
#include <err.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "work.h"

#define AT_ONCE 2
/* The same for any number of threads, so that as much of the work is switching. */
#define TURNS 10000
#define THREAD_STACK (128 << 10)

static sem_t turn, done;

static DISTINCT void live_briefly(const char *milliseconds)
{
	burn_for(strtoull(milliseconds, NULL, 10));
	_exit(0);
}

static void reap(void)
{
	int status;

	if (wait(&status) < 0 || status)
		errx(1, "a child failed");
}

static DISTINCT void start_children(long count, char **argv)
{
	for (long i = 0; i < count + AT_ONCE; i++) {
		if (i >= AT_ONCE)
			reap();
		if (i >= count || fork())
			continue;
		if (!strcmp(argv[1], "forks"))
			live_briefly(argv[3]);
		execl(argv[0], argv[0], "child", "1", argv[3], NULL);
		err(1, "%s", argv[0]);
	}
}

static void *do_nothing(void *nothing)
{
	return nothing;
}

static void start_threads(long count)
{
	pthread_t thread;

	for (long i = 0; i < count; i++)
		if (pthread_create(&thread, NULL, do_nothing, NULL) || pthread_join(thread, NULL))
			errx(1, "cannot start thread %ld", i);
}

static void *take_turns(void *steps)
{
	while (!sem_post(&done) && !sem_wait(&turn))
		burn((uintptr_t)steps);
	return NULL;
}

static void share_work(long count, uint64_t steps)
{
	pthread_attr_t small;
	pthread_t thread;

	sem_init(&turn, 0, 0);
	sem_init(&done, 0, 0);
	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, THREAD_STACK);
	for (long i = 0; i < count; i++) {
		if (pthread_create(&thread, &small, take_turns, (void *)(steps / TURNS)))
			errx(1, "cannot start thread %ld", i);
		sem_wait(&done);
	}
	puts("ready");
	fflush(stdout);
	while (getchar() == '\n') {
		uint64_t start = clock_ns(CLOCK_MONOTONIC);

		for (long i = 0; i < TURNS; i++) {
			sem_post(&turn);
			sem_wait(&done);
		}
		printf("%llu\n", (unsigned long long)(clock_ns(CLOCK_MONOTONIC) - start));
		fflush(stdout);
	}
}

int main(int argc, char **argv)
{
	if (argc != 4)
		errx(2, "usage: crowd forks|execs|births|threads COUNT AMOUNT");
	if (!strcmp(argv[1], "child"))
		live_briefly(argv[3]);
	else if (!strcmp(argv[1], "births"))
		start_threads(strtol(argv[2], NULL, 10));
	else if (!strcmp(argv[1], "threads"))
		share_work(strtol(argv[2], NULL, 10), strtoull(argv[3], NULL, 10));
	else
		start_children(strtol(argv[2], NULL, 10), argv);
	return 0;
}
