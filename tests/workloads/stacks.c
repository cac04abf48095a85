// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* stacks SHAPE MILLISECONDS [DEPTH]: burns CPU under a stack whose true shape the tests know. */
#include <alloca.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

#include "work.h"

static uint64_t milliseconds;
static int depth;

static DISTINCT void recurse(int left)
{
	if (left > 1)
		recurse(left - 1);
	else
		burn_for(milliseconds);
	KEEP_FRAME();
}

static void run_recursion(void)
{
	recurse(depth);
	KEEP_FRAME();
}

static void *in_thread(void *unused)
{
	recurse(depth);
	return unused;
}

static void run_thread(void)
{
	pthread_t thread;

	if (!pthread_create(&thread, NULL, in_thread, NULL))
		pthread_join(thread, NULL);
}

/* The array's pages are never touched, so the live stack has a hole. */
static DISTINCT void run_hole(void)
{
	char untouched[100000];

	__asm__ volatile("" : : "r"(untouched) : "memory");
	burn_for(milliseconds);
	KEEP_FRAME();
}

/* Realigning and growing the frame takes a CFA expression on x86-64. */
static DISTINCT void run_realigned(void)
{
	char aligned[64] __attribute__((aligned(256)));
	char *grown = alloca(milliseconds % 64 + 1);

	__asm__ volatile("" : : "r"(aligned), "r"(grown) : "memory");
	burn_for(milliseconds);
	KEEP_FRAME();
}

static DISTINCT void in_handler(int signal)
{
	(void)signal;
	burn_for(milliseconds);
	KEEP_FRAME();
}

static DISTINCT void run_signal(void)
{
	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = in_handler, .sa_flags = SA_ONSTACK },
		  NULL);
	raise(SIGUSR1);
	KEEP_FRAME();
}

static void run_altstack(void)
{
	static char stack[1 << 17];

	sigaltstack(&(stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) }, NULL);
	run_signal();
	KEEP_FRAME();
}

static DISTINCT void run_syscalls(void)
{
	static char buffer[1 << 16];
	uint64_t end = thread_cpu_ms() + milliseconds;

	while (thread_cpu_ms() < end)
		if (getrandom(buffer, sizeof(buffer), 0) < 0)
			abort();
}

static inline __attribute__((always_inline)) void inlined_caller(void)
{
	burn_for(milliseconds);
	KEEP_FRAME();
}

static DISTINCT void run_inlined(void)
{
	inlined_caller();
	KEEP_FRAME();
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} shapes[] = {
		{ "recursion", run_recursion }, { "thread", run_thread },
		{ "hole", run_hole },		{ "realigned", run_realigned },
		{ "signal", run_signal },	{ "altstack", run_altstack },
		{ "syscalls", run_syscalls },	{ "inlined", run_inlined },
	};

	for (size_t i = 0; argc > 2 && i < sizeof(shapes) / sizeof(*shapes); i++) {
		if (!strcmp(argv[1], shapes[i].name)) {
			milliseconds = strtoull(argv[2], NULL, 10);
			depth = argc > 3 ? atoi(argv[3]) : 1;
			shapes[i].run();
			return 0;
		}
	}
	fprintf(stderr, "usage: stacks SHAPE MILLISECONDS [DEPTH]\n");
	return 2;
}
