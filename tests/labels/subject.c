// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * subject STEPS [wait|brief]
 * Works with and without a label in its main thread (M), an early thread (E), a late one (L) and a
 * forked child (F). Under -DPLUGIN its writer is the library PROGRAM.so, which it opens between
 * starting those threads. With `wait` it then prints its pid, and waits for SIGUSR1. With `brief`
 * it only works with a label, in its main thread.
 */
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "publish.h"

static pthread_barrier_t start;
static publisher *set_label;
static uint64_t steps;

static publisher *find_writer(const char *program)
{
#ifdef PLUGIN
	char path[4096];
	void *library;

	snprintf(path, sizeof(path), "%s.so", program);
	library = dlopen(path, RTLD_LAZY);
	if (!library) {
		fprintf(stderr, "%s\n", dlerror());
		exit(1);
	}
	return dlsym(library, "publish");
#else
	(void)program;
	return publish;
#endif
}

/* At first, the thread has not touched the writer's TLS. */
static void *run(void *letter)
{
	pthread_barrier_wait(&start);
	work_as('-', *(char *)letter, steps / 2);
	set_label(*(char *)letter);
	work_as('=', *(char *)letter, steps);
	set_label(0);
	work_as('-', *(char *)letter, steps / 2);
	return NULL;
}

static void await_signal(const sigset_t *go)
{
	int signal;

	printf("%d\n", getpid());
	fflush(stdout);
	sigwait(go, &signal);
}

int main(int argc, char **argv)
{
	const char *mode = argc > 2 ? argv[2] : "";
	pthread_t early, late;
	sigset_t go;

	steps = argc > 1 ? strtoull(argv[1], NULL, 10) : 0;
	if (!strcmp(mode, "brief")) {
		find_writer(argv[0])('M');
		work_as('=', 'M', steps);
		return 0;
	}
	sigemptyset(&go);
	sigaddset(&go, SIGUSR1);
	sigprocmask(SIG_BLOCK, &go, NULL);
	pthread_barrier_init(&start, NULL, 3);
	pthread_create(&early, NULL, run, "E");
	set_label = find_writer(argv[0]);
	pthread_create(&late, NULL, run, "L");
	if (!strcmp(mode, "wait"))
		await_signal(&go);
	run("M");
	pthread_join(early, NULL);
	pthread_join(late, NULL);

	set_label('F');
	if (!fork()) {
		work_as('=', 'F', steps);
		_exit(0);
	}
	wait(NULL);
	return 0;
}
