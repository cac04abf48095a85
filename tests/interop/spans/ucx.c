// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Records every type of location through libucs, on two threads. */
#include <pthread.h>

#include "../../spans/spin.h"
#include "../../spans/ucs.h"

SPINNER(work)

static void *serve(void *unused)
{
	for (uint64_t i = 1; i <= 150; i++) {
		UCS_RECORD(UCS_BEGIN, "", 0);
		UCS_RECORD(UCS_NEW, "query", i);
		for (int j = 0; j < 3; j++) {
			UCS_RECORD(UCS_BEGIN, "", 0);
			work(20000);
			UCS_RECORD(UCS_END, "inner", 0);
		}
		UCS_RECORD(UCS_SAMPLE, "tick", 0);
		UCS_RECORD(UCS_EVENT, "progress", i);
		UCS_RECORD(UCS_FREE, "", i);
		UCS_RECORD(UCS_END, "outer", 0);
	}
	return unused;
}

int main(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, serve, NULL);
	serve(NULL);
	return pthread_join(thread, NULL);
}
