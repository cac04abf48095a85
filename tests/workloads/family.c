// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * A process with a thread and a child from the start, which adds another of each when a line
 * arrives on standard input. Each burns CPU in a function named for it, under the label role=NAME.
 * With an argument, the main thread exits before that. Any signal but SIGCHLD is fatal.
 */
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "label_writer.h"
#include "work.h"

#define SLICES 60
#define EXIT_SIGNALLED 3

static int gate[2];

#define MEMBER(name)                                     \
	static DISTINCT void *name(void *unused)         \
	{                                                \
		char go;                                 \
                                                         \
		label_put("role", #name);                \
		if (read(gate[0], &go, 1) == 1)          \
			for (int i = 0; i < SLICES; i++) \
				burn_for(SLICE_MS);      \
		return unused;                           \
	}

MEMBER(early_thread)
MEMBER(early_child)
MEMBER(late_thread)
MEMBER(late_child)

static pthread_t start_thread(void *(*member)(void *))
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, member, NULL))
		abort();
	return thread;
}

static void start_child(void *(*member)(void *))
{
	if (!fork()) {
		member(NULL);
		_exit(0);
	}
}

static void *direct(void *unused)
{
	pthread_t early, late;

	start_child(early_child);
	early = start_thread(early_thread);
	puts("ready");
	fflush(stdout);
	getchar();
	start_child(late_child);
	late = start_thread(late_thread);
	if (write(gate[1], "four", 4) != 4)
		abort();
	pthread_join(early, NULL);
	pthread_join(late, NULL);
	while (wait(NULL) > 0)
		continue;
	return unused;
}

static void on_signal(int signal)
{
	(void)signal;
	_exit(EXIT_SIGNALLED);
}

int main(int argc, char **argv)
{
	(void)argv;
	/* A stop cannot be caught, but the SIGCONT after it can. */
	for (int number = 1; number < SIGRTMIN; number++)
		if (number != SIGCHLD)
			signal(number, on_signal);
	if (pipe(gate))
		return 1;
	if (argc > 1) {
		start_thread(direct);
		pthread_exit(NULL);
	}
	direct(NULL);
	return 0;
}
