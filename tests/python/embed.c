// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Runs a Python program from a library that it opens late, after it has used up the first keys. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

#define KEYS_IN_THREAD 32

int main(int argc, char **argv)
{
	void *library = dlopen(argv[1], RTLD_NOW | RTLD_GLOBAL);
	int (*run)(int, char **) = library ? dlsym(library, "Py_BytesMain") : NULL;
	pthread_key_t key;

	if (!run) {
		fprintf(stderr, "%s\n", dlerror());
		return 1;
	}
	for (int i = 0; i < KEYS_IN_THREAD; i++)
		pthread_key_create(&key, NULL);
	usleep(400000);
	return run(argc - 1, argv + 1);
}
