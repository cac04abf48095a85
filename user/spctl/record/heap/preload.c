// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "preload.h"

#include <inttypes.h>

#include "base/companion.h"
#include "common/host/procfs.h"
#include "heap.h"
#include "heap/contract.h"

#define MAX_DESCENDANTS 256

bool preload_library(uint64_t interval, GError **error)
{
	g_autofree char *library = companion_path(SP_HEAP_LIBRARY), *list = NULL;
	g_autofree char *bytes = g_strdup_printf("%" PRIu64, interval);
	const char *others = g_getenv("LD_PRELOAD");

	if (!library)
		return spool_error(error, "--heap needs stackpulse/" SP_HEAP_LIBRARY
					  ", which is in no library "
					  "folder of spctl's prefix; run `make install` again");
	if (strpbrk(library, " :"))
		return spool_error(
			error,
			"LD_PRELOAD cannot name %s, for its space or colon; install spctl elsewhere",
			library);
	/* First, so that it is in front of an allocator that is preloaded too. */
	list = g_strjoin(":", library, others && *others ? others : NULL, NULL);
	if (!others || !strstr(others, SP_HEAP_LIBRARY))
		g_setenv("LD_PRELOAD", list, TRUE);
	if (interval)
		g_setenv(SP_HEAP_INTERVAL_VARIABLE, bytes, TRUE);
	return true;
}

void preload_expect(struct stackpulse *capture)
{
	g_autofree char *library = companion_path(SP_HEAP_LIBRARY);
	struct stackpulse_error ignored;

	if (library)
		sp_capture_probe_file(capture, library, &ignored);
}

char *preload_advice(void)
{
	g_autofree char *library = companion_path(SP_HEAP_LIBRARY);

	return g_strdup_printf(
		"start it with LD_PRELOAD=%s in its environment, or with `spctl record "
		"--heap`; `-e page-faults` needs no restart, but sees no frees",
		library ?: SP_HEAP_LIBRARY);
}

static void add_process(void *list, uint32_t pid)
{
	g_array_append_val(list, pid);
}

static void add_children(void *list, uint32_t tid)
{
	sp_procfs_each_child(tid, add_process, list);
}

bool preload_is_in(struct stackpulse *capture, uint32_t pid)
{
	g_autoptr(GArray) family = g_array_new(FALSE, FALSE, sizeof(pid));

	add_process(family, pid);
	for (size_t i = 0; i < family->len; i++) {
		int answer;

		pid = g_array_index(family, uint32_t, i);
		answer = sp_capture_process_has_probe(capture, pid, HEAP_PROBE_ALLOC);
		if (answer > 0 || (answer < 0 && !i) || i == MAX_DESCENDANTS)
			return true;
		sp_procfs_each_thread(pid, add_children, family);
	}
	return false;
}
