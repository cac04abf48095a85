// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "threads.h"

#include <glib.h>
#include <string.h>

#define COLLECTOR "[JVM collector]"
#define COMPILER "[JVM compiler]"
#define OPERATIONS "[JVM operations]"

/* The kernel keeps 15 bytes of a name. */
static const struct {
	const char *prefix, *marker;
} threads[] = {
	{ "C1 CompilerThre", COMPILER },
	{ "C2 CompilerThre", COMPILER },
	{ "JVMCI", COMPILER },
	{ "Sweeper thread", COMPILER },
	{ "GC Thread#", COLLECTOR },
	{ "G1 Conc#", COLLECTOR },
	{ "G1 Main Marker", COLLECTOR },
	{ "G1 Refine#", COLLECTOR },
	{ "G1 Service", COLLECTOR },
	{ "G1 Young RemSet", COLLECTOR },
	{ "ParGC Thread#", COLLECTOR },
	{ "CMS Main Thread", COLLECTOR },
	{ "CMS Thread#", COLLECTOR },
	{ "Shenandoah ", COLLECTOR },
	{ "ZWorker", COLLECTOR },
	{ "ZDriver", COLLECTOR },
	{ "ZDirector", COLLECTOR },
	{ "ZStat", COLLECTOR },
	{ "ZUn", COLLECTOR },
	{ "XWorker", COLLECTOR },
	{ "XDriver", COLLECTOR },
	{ "XDirector", COLLECTOR },
	{ "XStat", COLLECTOR },
	{ "XUn", COLLECTOR },
	{ "VM Thread", OPERATIONS },
	{ "VM Periodic Tas", OPERATIONS },
};

const char *jvm_thread_marker(const char *comm)
{
	for (size_t i = 0; i < G_N_ELEMENTS(threads); i++)
		if (*comm == *threads[i].prefix && g_str_has_prefix(comm, threads[i].prefix))
			return threads[i].marker;
	return NULL;
}
