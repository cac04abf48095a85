// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Counts the instructions that a scoped label adds to a function, by single-stepping a child. */
#include <err.h>
#include <signal.h>
#include <stackpulse/labels.h>
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

static const char *volatile request = "0123456789abcdef";
static const char *volatile sink;

static void bare(void)
{
	sink = request;
}

static void labelled(void)
{
	const char *value = request;
	STACKPULSE_LABEL_SCOPE_BYTES("username", 8, value, 16);

	sink = value;
}

/* The first round binds symbols and allocates. The second lies between two stops. */
static void run_twice(void (*volatile function)(void))
{
	if (ptrace(PTRACE_TRACEME, 0, NULL, NULL))
		err(1, "ptrace");
	function();
	kill(getpid(), SIGSTOP);
	function();
	kill(getpid(), SIGSTOP);
	_exit(0);
}

static int next_stop(pid_t child)
{
	int status;

	if (waitpid(child, &status, 0) != child || !WIFSTOPPED(status))
		errx(1, "the child ended early");
	return WSTOPSIG(status);
}

static long count_steps(void (*function)(void))
{
	pid_t child = fork();
	long steps = 0;

	if (child < 0)
		err(1, "fork");
	if (!child)
		run_twice(function);
	next_stop(child);
	do {
		if (ptrace(PTRACE_SINGLESTEP, child, NULL, NULL))
			err(1, "ptrace");
		steps++;
	} while (next_stop(child) == SIGTRAP);
	kill(child, SIGKILL);
	waitpid(child, NULL, 0);
	return steps;
}

static void measure(const char *situation)
{
	printf("%ld\t%s\n", count_steps(labelled) - count_steps(bare), situation);
}

int main(void)
{
	measure("the thread's only label");
	stackpulse_labels_set("service", 7, "shop", 4);
	stackpulse_labels_set("region", 6, "north", 5);
	stackpulse_labels_set("plan", 4, "paid", 4);
	measure("beside three others");
	stackpulse_labels_set("username", 8, "nobody", 6);
	measure("beside three others, hiding an earlier value");
	return 0;
}
