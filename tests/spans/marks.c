// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Usage: marks SCENE... Marks spans whose counts are known. */
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stackpulse/trace.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "spin.h"

SPINNER(in_outer)
SPINNER(in_inner)
SPINNER(in_nothing)

static void on_threads(void *(*work)(void *), int count)
{
	pthread_t threads[4];

	for (int i = 0; i < count; i++)
		pthread_create(&threads[i], NULL, work, NULL);
	for (int i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
}

static void nest_once(int i)
{
	{
		STACKPULSE_SCOPE("outer", i);

		in_outer(10000);
		STACKPULSE_SCOPE("inner");
		in_inner(10000);
	}
	in_nothing(5000);
}

static void *nest(void *unused)
{
	for (int i = 0; i < 10000; i++)
		nest_once(i);
	return unused;
}

static void threads(void)
{
	on_threads(nest, 4);
}

static int request;

static void *complete(void *unused)
{
	in_nothing(1000000);
	STACKPULSE_REQUEST_EVENT("read", &request, 7);
	STACKPULSE_REQUEST_FREE("reply", &request);
	return unused;
}

static void requests(void)
{
	for (int i = 0; i < 3; i++) {
		STACKPULSE_SCOPE("serve");

		STACKPULSE_POINT("parameters", 4000000000U, UINT64_MAX);
		STACKPULSE_REQUEST_NEW("query", &request);
		on_threads(complete, 1);
	}
	STACKPULSE_POINT("\033[2J\n(none)");
}

static void descend(int levels)
{
	STACKPULSE_SCOPE("level");

	if (levels > 1)
		descend(levels - 1);
}

static void deep(void)
{
	descend(64);
	descend(100);
	STACKPULSE_POINT("surfaced");
}

static void jump(void)
{
	static jmp_buf place;
	stackpulse_trace_scope outer = STACKPULSE_BEGIN("catcher");

	if (!setjmp(place)) {
		STACKPULSE_SCOPE("thrower");

		longjmp(place, 1);
	}
	STACKPULSE_END(outer);
	STACKPULSE_END(outer);
}

static void crash(void)
{
	STACKPULSE_SCOPE("doomed");

	for (int i = 0; i < 1000; i++)
		STACKPULSE_POINT("before the crash");
	(void)raise(SIGKILL);
}

static void brief(void)
{
	STACKPULSE_POINT("brief");
}

static void family(void)
{
	STACKPULSE_SCOPE("parent");

	for (int i = 0; i < 20; i++) {
		if (fork())
			continue;
		STACKPULSE_POINT("child");
		/* This one leaves its parent's scope. */
		if (i == 0)
			return;
		execl("/proc/self/exe", "marks", "brief", NULL);
		_exit(1);
	}
	while (wait(NULL) > 0)
		;
}

static void flood(void)
{
	for (int i = 0; i < 200000; i++) {
		STACKPULSE_SCOPE("wave");
		STACKPULSE_SCOPE("drop");
	}
}

static volatile sig_atomic_t interruptions;

static void interrupt(int signal)
{
	STACKPULSE_SCOPE("handler", signal);

	interruptions++;
}

/* Prints how many scopes it ran. */
static void signals(void)
{
	long scopes = 0;

	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = interrupt }, NULL);
	setitimer(ITIMER_REAL, &(struct itimerval){ { 0, 500 }, { 0, 500 } }, NULL);
	for (; interruptions < 100; scopes++) {
		STACKPULSE_SCOPE("interrupted");
	}
	(void)signal(SIGALRM, SIG_IGN);
	printf("%ld %d\n", scopes, interruptions);
}

/* For each recording, marks 2,000 scopes and forks. It says when each has begun and ended. */
static void serve(void)
{
	for (int round = 1; printf("ready %d\n", round) && !fflush(stdout); round++) {
		/* The spool gets its name once sampling has begun too. */
		while (!stackpulse_trace_is_recording() || access("stackpulse.spool", F_OK))
			usleep(1000);
		for (int i = 0; i < 2000; i++)
			nest_once(i);
		if (!fork()) {
			STACKPULSE_POINT("child");
			_exit(0);
		}
		wait(NULL);
		printf("done %d\n", round);
		(void)fflush(stdout);
		while (stackpulse_trace_is_recording()) {
			STACKPULSE_POINT("idle");
			usleep(1000);
		}
	}
}

/* Gives up after 20 s of CPU time. */
static void await(void)
{
	while (!stackpulse_trace_is_recording() && clock() < 20 * CLOCKS_PER_SEC)
		in_nothing(1000000);
}

static void limited(void)
{
	STACKPULSE_POINT("before the limit");
	setrlimit(RLIMIT_FSIZE, &(struct rlimit){ 4096, RLIM_INFINITY });
	on_threads(complete, 1);
	setrlimit(RLIMIT_FSIZE, &(struct rlimit){ RLIM_INFINITY, RLIM_INFINITY });
	on_threads(complete, 1);
}

#define SCENE(name)         \
	{                   \
#name, name \
	}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*play)(void);
	} scenes[] = { SCENE(threads), SCENE(requests), SCENE(deep),	SCENE(jump),
		       SCENE(crash),   SCENE(brief),	SCENE(family),	SCENE(flood),
		       SCENE(signals), SCENE(serve),	SCENE(limited), SCENE(await) };
	pid_t pid = getpid();

	for (int i = 1; i < argc && getpid() == pid; i++)
		for (size_t j = 0; j < sizeof(scenes) / sizeof(*scenes); j++)
			if (!strcmp(argv[i], scenes[j].name))
				scenes[j].play();
	return 0;
}
