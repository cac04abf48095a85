// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * waits [life | pool | stuck | ping-pong ROUNDS STEPS]...
 * Ways to wait, one after another. Each prints, as NAME NANOSECONDS, what it measured of itself.
 */
#include <pthread.h>
#include <semaphore.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "label_writer.h"
#include "work.h"

#define IDLE_THREADS 16
#define TENANTS 3
#define REQUESTS 60
#define REQUESTS_PER_HOLD 15
#define HOLD_US 40000

static uint64_t now(void)
{
	return clock_ns(CLOCK_MONOTONIC);
}

static void tell(const char *name, uint64_t value)
{
	printf("%s %llu\n", name, (unsigned long long)value);
	fflush(stdout);
}

static pthread_t start(void *(*body)(void *), void *argument)
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, body, argument))
		exit(1);
	return thread;
}

/* Labels are registered a moment after exec. The test says when it has seen that. */
static void await_recorder(void)
{
	const char *path = getenv("WAITS_GO");

	tell("ready", getpid());
	while (path && access(path, F_OK))
		usleep(10000);
}

static DISTINCT void nap(void)
{
	usleep(300000);
	KEEP_FRAME();
}

/*
 * Computes for 100 ticks of a 1 kHz timer. An emulator that is short of CPU drops timer interrupts,
 * the profiler's too, so this returns the CPU time that had none.
 */
static DISTINCT uint64_t compute(int timer)
{
	const struct itimerspec each_ms = { { 0, 1000000 }, { 0, 1000000 } }, never = { 0 };
	uint64_t begin = clock_ns(CLOCK_THREAD_CPUTIME_ID), used, expiries;

	timerfd_settime(timer, 0, &each_ms, NULL);
	for (int ticks = 0; ticks<100; ticks += read(timer, &expiries, sizeof(expiries))> 0)
		burn(5000);
	timerfd_settime(timer, 0, &never, NULL);
	used = clock_ns(CLOCK_THREAD_CPUTIME_ID) - begin;
	return used > 100000000 ? used - 100000000 : 0;
}

static void *live(void *unused)
{
	int timer = timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK);
	uint64_t birth, woken, done, unseen;

	if (timer < 0)
		exit(1);
	prctl(PR_SET_NAME, "life");
	label_put("phase", "sleep");
	birth = now();
	nap();
	woken = now();
	label_put("phase", "compute");
	unseen = compute(timer);
	done = now();
	label_remove("phase");
	prctl(PR_SET_NAME, "waits");
	tell("sleep", woken - birth);
	tell("compute", done - woken - unseen);
	tell("life", done - birth - unseen);
	tell("unseen", unseen);
	return unused;
}

static pthread_mutex_t ledger = PTHREAD_MUTEX_INITIALIZER;
static sem_t no_work;

static DISTINCT void *wait_for_work(void *unused)
{
	sem_wait(&no_work);
	KEEP_FRAME();
	return unused;
}

static DISTINCT void lock_ledger(void)
{
	pthread_mutex_lock(&ledger);
	KEEP_FRAME();
}

static DISTINCT void export_ledger(void)
{
	usleep(HOLD_US);
	KEEP_FRAME();
}

static void *serve(void *tenant)
{
	for (int i = 1; i <= REQUESTS; i++) {
		char id[32];

		snprintf(id, sizeof(id), "%s-%d", (char *)tenant, i);
		label_put("tenant", tenant);
		label_put("request", id);
		burn(50000);
		lock_ledger();
		if (!strcmp(tenant, "initech") && i % REQUESTS_PER_HOLD == REQUESTS_PER_HOLD / 2)
			export_ledger();
		pthread_mutex_unlock(&ledger);
		label_remove("request");
		label_remove("tenant");
		usleep(5000);
	}
	return NULL;
}

static void pool(void)
{
	static char names[TENANTS][8] = { "acme", "globex", "initech" };
	pthread_t servers[TENANTS];
	int count = 0;

	for (int i = 0; i < IDLE_THREADS; i++)
		start(wait_for_work, NULL);
	for (int i = 0; i < TENANTS; i++)
		servers[count++] = start(serve, names[i]);
	while (count--)
		pthread_join(servers[count], NULL);
}

static DISTINCT void deadlock(void)
{
	label_put("phase", "stuck");
	lock_ledger();
	tell("stuck", getpid());
	lock_ledger();
	KEEP_FRAME();
}

static int table[2][2];
static uint64_t rounds, steps;

/* Returns the time that it spent off the CPU. */
static DISTINCT void *play(void *side)
{
	uint64_t begin = now() - clock_ns(CLOCK_THREAD_CPUTIME_ID);
	bool serves = side;
	char ball = 0;

	label_put("side", serves ? "ping" : "pong");
	for (uint64_t i = 0; i < rounds; i++) {
		if (serves && write(table[0][1], &ball, 1) != 1)
			exit(1);
		if (read(table[serves][0], &ball, 1) != 1)
			exit(1);
		burn(steps);
		if (!serves && write(table[1][1], &ball, 1) != 1)
			exit(1);
	}
	label_remove("side");
	return (void *)(uintptr_t)(now() - clock_ns(CLOCK_THREAD_CPUTIME_ID) - begin);
}

static void ping_pong(void)
{
	uint64_t begin = now();
	pthread_t ping, pong;
	void *waited[2];

	if (pipe(table[0]) || pipe(table[1]))
		exit(1);
	ping = start(play, table);
	pong = start(play, NULL);
	pthread_join(ping, &waited[0]);
	pthread_join(pong, &waited[1]);
	tell("elapsed", now() - begin);
	tell("waited", (uintptr_t)waited[0] + (uintptr_t)waited[1]);
}

int main(int argc, char **argv)
{
	sem_init(&no_work, 0, 0);
	await_recorder();
	for (int i = 1; i < argc; i++) {
		if (!strcmp(argv[i], "life")) {
			pthread_join(start(live, NULL), NULL);
		} else if (!strcmp(argv[i], "pool")) {
			pool();
		} else if (!strcmp(argv[i], "stuck")) {
			deadlock();
		} else if (!strcmp(argv[i], "ping-pong") && i + 2 < argc) {
			rounds = strtoull(argv[++i], NULL, 10);
			steps = strtoull(argv[++i], NULL, 10);
			ping_pong();
		} else {
			return 2;
		}
	}
	return 0;
}
