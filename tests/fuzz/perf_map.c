// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* A perf map. The first byte gives the size of its rounds. */
#include <string.h>

#include "fuzz.h"
#include "symbol/jit_map.h"

/* Each line that the map accepts must name both of its ends. */
static void check_line(void *data, uint64_t start, uint64_t end, char *name)
{
	struct jit_map *const *map = data;
	g_autofree char *function = NULL, *file = NULL;
	bool doubtful;

	g_assert_true(start < end && *name && strlen(name) <= JIT_MAP_MAX_LINE);
	g_assert_true(jit_map_find(*map, start, &doubtful) == name && !doubtful);
	g_assert_true(jit_map_find(*map, end - 1, &doubtful) == name && !doubtful);
	jit_map_split_name(name, &function, &file);
	g_assert_true(*function);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct jit_map *map = jit_map_new(2048, check_line, &map);

	for (size_t done = 1; done < size; done += data[0] + 1) {
		jit_map_begin_round(map);
		jit_map_feed(map, (const char *)data + done, MIN(size - done, data[0] + 1U));
	}
	jit_map_free(map);
	return 0;
}
