// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * storm MILLISECONDS
 * Keeps entering and leaving the kernel. Two threads yield to each other, and a third faults pages
 * in, and forks children that exec and exit. Each has one name as its thread name, its label
 * role=NAME and its function.
 */
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "label_writer.h"
#include "work.h"

#define FAULT_BYTES (1 << 20)

static volatile int done;

static void take_role(const char *name)
{
	pthread_setname_np(pthread_self(), name);
	label_put("role", name);
}

#define YIELDER(name)                            \
	static DISTINCT void *name(void *unused) \
	{                                        \
		take_role(#name);                \
		while (!done)                    \
			sched_yield();           \
		return unused;                   \
	}

YIELDER(ping)
YIELDER(pong)

static DISTINCT void *spawner(void *unused)
{
	take_role("spawner");
	while (!done) {
		char *pages = mmap(NULL, FAULT_BYTES, PROT_READ | PROT_WRITE,
				   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

		for (int i = 0; i < FAULT_BYTES; i += getpagesize())
			pages[i] = 1;
		munmap(pages, FAULT_BYTES);
		if (!fork()) {
			execl("/bin/true", "true", NULL);
			_exit(1);
		}
		wait(NULL);
		/* A yield gives way to any other work, so leave the yielders some time alone. */
		usleep(100000);
	}
	return unused;
}

int main(int argc, char **argv)
{
	void *(*roles[])(void *) = { ping, pong, spawner };
	pthread_t threads[3];

	for (int i = 0; i < 3; i++)
		if (argc != 2 || pthread_create(&threads[i], NULL, roles[i], NULL))
			return 1;
	usleep(atoi(argv[1]) * 1000);
	done = 1;
	for (int i = 0; i < 3; i++)
		pthread_join(threads[i], NULL);
	return 0;
}
