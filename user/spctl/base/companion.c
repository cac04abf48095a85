// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "base/companion.h"

#include <glib.h>
#include <unistd.h>

#ifdef __x86_64__
#define HOST_TRIPLET "x86_64-linux-gnu"
#else
#define HOST_TRIPLET "aarch64-linux-gnu"
#endif

/* Beside a spctl that is not installed, or in a library folder of its prefix. */
char *companion_path(const char *name)
{
	static const char *const folders[] = { ".", "../lib", "../lib64", "../lib/" HOST_TRIPLET };
	g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
	g_autofree char *home = g_path_get_dirname(program ?: "/usr/bin/spctl");

	for (size_t i = 0; i < G_N_ELEMENTS(folders); i++) {
		g_autofree char *path = g_build_filename(folders[i], "stackpulse", name, NULL);
		g_autofree char *whole = g_canonicalize_filename(path, home);

		if (!access(whole, R_OK))
			return g_steal_pointer(&whole);
	}
	return NULL;
}
