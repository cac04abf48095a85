// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Spins in LEAF for a tenth of a second of CPU time, and so does its child. */
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#ifndef LEAF
#define LEAF first
#endif

static void LEAF(void)
{
	for (volatile int i = 0; i < 1000000; i++)
		;
}

static void outer(void)
{
	while (clock() < CLOCKS_PER_SEC / 10)
		LEAF();
}

int main(void)
{
	pid_t child;

	if (getenv("STOP"))
		raise(SIGSTOP);
	child = fork();
	outer();
	return child && wait(NULL) != child;
}
