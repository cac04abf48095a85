// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "names.h"

#include <dirent.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef __x86_64__
#define MULTIARCH "x86_64-linux-gnu"
#else
#define MULTIARCH "aarch64-linux-gnu"
#endif

#define LIBRARY_FOLDERS \
	"/lib/" MULTIARCH ":/usr/lib/" MULTIARCH ":/lib64:/usr/lib64:/lib:/usr/lib:/usr/local/lib"

bool sp_path_has_name(const char *path, const char *name)
{
	const char *base = basename(path);
	size_t length = strlen(name);

	return !strncmp(base, name, length) && strchr(".-", base[length]);
}

static void search(const char *folders, const char *name,
		   void (*visit)(void *data, const char *path), void *data)
{
	while (folders && *folders) {
		int length = (int)strcspn(folders, ":");
		const struct dirent *entry;
		char path[PATH_MAX];
		DIR *folder;

		snprintf(path, sizeof(path), "%.*s", length, folders);
		folder = opendir(path);
		while (folder && (entry = readdir(folder))) {
			if (!sp_path_has_name(entry->d_name, name))
				continue;
			snprintf(path, sizeof(path), "%.*s/%s", length, folders, entry->d_name);
			visit(data, path);
		}
		if (folder)
			closedir(folder);
		folders += length + (folders[length] == ':');
	}
}

void sp_each_path_with_name(const char *name, void (*visit)(void *data, const char *path),
			    void *data)
{
	search(".", name, visit, data);
	search(LIBRARY_FOLDERS, name, visit, data);
	search(secure_getenv("LD_LIBRARY_PATH"), name, visit, data);
	search(secure_getenv("PATH"), name, visit, data);
}
