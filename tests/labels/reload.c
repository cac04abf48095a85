// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * reload STEPS LIBRARY DECOY
 * Opens a label library and closes it with a label still set, lets a decoy take its place, and then
 * opens it again. A second thread keeps a stale block of the first opening meanwhile.
 */
#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>

#include "publish.h"

static pthread_barrier_t turn;
static publisher *set_label;
static uint64_t steps;

static void *open_library(const char *path)
{
	void *library = dlopen(path, RTLD_NOW);

	if (!library)
		abort();
	set_label = dlsym(library, "publish");
	return library;
}

static void *keep_stale_block(void *unused)
{
	set_label('Z');
	pthread_barrier_wait(&turn);
	pthread_barrier_wait(&turn);
	work_as('-', 'S', steps);
	return unused;
}

int main(int argc, char **argv)
{
	pthread_t thread;
	void *library;

	if (argc != 4)
		return 2;
	steps = strtoull(argv[1], NULL, 10);
	pthread_barrier_init(&turn, NULL, 2);
	library = open_library(argv[2]);
	pthread_create(&thread, NULL, keep_stale_block, NULL);
	pthread_barrier_wait(&turn);
	set_label('A');
	work_as('=', 'A', steps);
	dlclose(library);
	work_as('-', 'C', steps);

	library = open_library(argv[2]);
	set_label('B');
	work_as('=', 'B', steps);
	pthread_barrier_wait(&turn);
	pthread_join(thread, NULL);
	dlclose(library);
	open_library(argv[3]);
	work_as('-', 'D', steps);
	return 0;
}
