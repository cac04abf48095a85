// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "maze.h"

#include <pthread.h>

#include "machine.h"
#include "process.h"

char *fenced_pages(size_t count)
{
	char *start = mmap(NULL, (count + 2) * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	assert_int_equal(mprotect(start + PAGE, count * PAGE, PROT_READ | PROT_WRITE), 0);
	return memset(start + PAGE, 'x', count * PAGE);
}

uint64_t random_pointer(uint64_t *generator, const char *maze, uint64_t kernel)
{
	const uint64_t near = (uintptr_t)maze + random_next(generator) % (MAZE_PAGES * PAGE);
	const uint64_t choices[] = {
		near, near,   near,  near & -8ULL,	near & -8ULL,
		0,    kernel, -1ULL, near ^ 1ULL << 63, random_next(generator)
	};

	return RANDOM_OF(generator, choices);
}

/* Rewires its pointers and drops its pages, while the first thread is sampled. */
static void *rewire(void *argument)
{
	struct maze *maze = argument;

	for (unsigned int round = 0;; round++) {
		uint64_t *page = (uint64_t *)(maze->pages + round % MAZE_PAGES * PAGE);

		madvise(page, PAGE, MADV_DONTNEED);
		for (size_t i = 0; i < PAGE / sizeof(*page); i++)
			page[i] = random_pointer(&maze->generator, maze->pages, maze->kernel);
	}
	return NULL;
}

void spin_in_maze(void *maze)
{
	pthread_t thread;

	assert_int_equal(pthread_create(&thread, NULL, rewire, maze), 0);
	spin(NULL);
}
