/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What the Java and Node tests need in C, to tell which labels a thread really has. */
#pragma once

#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct label {
	size_t key_size;
	const char *key;
	size_t value_size;
	const char *value;
};

struct label_set {
	const struct label *labels;
	size_t count;
};

static inline int find_writer(struct dl_phdr_info *object, size_t size, void *found)
{
	if (!strstr(object->dlpi_name, "/libstackpulse-java.so") &&
	    !strstr(object->dlpi_name, "/stackpulse.node"))
		return 0;
	*(const char **)found = object->dlpi_name;
	return 1;
}

/*
 * Reads the labels as a profiler does: by the ABI, from the exported variable. Returns KEY=VALUE
 * and a newline for each, in memory that the caller frees.
 */
static inline char *read_published(size_t *size)
{
	const struct label_set *set = NULL;
	const char *path;
	char *text;
	FILE *out = open_memstream(&text, size);

	if (dl_iterate_phdr(find_writer, &path)) {
		void *writer = dlopen(path, RTLD_LAZY | RTLD_NOLOAD);

		/* dlsym() gives the calling thread's copy. */
		set = *(struct label_set **)dlsym(writer, "custom_labels_current_set");
		dlclose(writer);
	}
	for (size_t i = 0; set && i < set->count; i++) {
		fwrite(set->labels[i].key, 1, set->labels[i].key_size, out);
		fputc('=', out);
		fwrite(set->labels[i].value, 1, set->labels[i].value_size, out);
		fputc('\n', out);
	}
	fclose(out);
	return text;
}

/* Work whose samples have the caller as their leaf. */
static inline __attribute__((always_inline)) void spin(unsigned int rounds)
{
	for (volatile unsigned int left = rounds; left; left--)
		;
}
