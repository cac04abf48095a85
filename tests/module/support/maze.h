/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Memory for recipes to go astray in. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define AT(object) .root = { .access = STACKPULSE_ACCESS_ADDRESS, .offset = (intptr_t)(object) }
#define SHAPE(name, bytes) .shape = STACKPULSE_SHAPE_##name, .size = (bytes)

#define MAZE_PAGES 8

struct maze {
	char *pages;
	uint64_t generator, kernel;
};

/* Pages that a target inherits, between two that it cannot read. */
char *fenced_pages(size_t count);

uint64_t random_pointer(uint64_t *generator, const char *maze, uint64_t kernel);

/* A target's body. Another thread keeps changing the struct maze. */
void spin_in_maze(void *maze);
