// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "runtime.h"

#include <fnmatch.h>

#include "tasks.h"

#define RUNTIME(name) &runtime_##name,
const struct runtime *const runtime_table[] = {
#include "list.h"
	NULL
};

const struct runtime *runtime_of_file(const char *path)
{
	const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;

	for (const struct runtime *const *runtime = runtime_table; *runtime; runtime++)
		for (const char *const *pattern = (*runtime)->files; *pattern; pattern++)
			if (!fnmatch(*pattern, name, 0))
				return *runtime;
	return NULL;
}

const struct runtime_tables *runtime_open_tables(const struct elf_image *image, void **tables)
{
	for (const struct runtime *const *runtime = runtime_table; *runtime; runtime++) {
		*tables = (*runtime)->tables ? (*runtime)->tables->open(image) : NULL;
		if (*tables)
			return (*runtime)->tables;
	}
	return NULL;
}

const struct runtime *runtime_of_frames(const char *path)
{
	for (const struct runtime *const *runtime = runtime_table; *runtime; runtime++)
		if (!g_strcmp0((*runtime)->frames_file, path))
			return *runtime;
	return NULL;
}

bool runtime_schedules_in(const char *function)
{
	for (const struct runtime *const *runtime = runtime_table; *runtime; runtime++)
		for (size_t i = 0; (*runtime)->tasks && (*runtime)->tasks->own_prefixes[i]; i++)
			if (g_str_has_prefix(function, (*runtime)->tasks->own_prefixes[i]))
				return true;
	return false;
}

static void *examine(int fd)
{
	struct interpreter_build *build = NULL;

	for (const struct runtime *const *runtime = runtime_table; *runtime && !build; runtime++)
		if ((*runtime)->interpreter)
			build = (*runtime)->interpreter->examine(fd);
	return build;
}

static bool find_recipes(const void *described, const struct sp_interpreter_site *site,
			 struct sp_recipes *recipes)
{
	const struct interpreter_build *build = described;

	return *build->problem || build->runtime->interpreter->find_recipes(build, site, recipes);
}

const struct sp_interpreter_client runtime_interpreters = { examine, find_recipes };
