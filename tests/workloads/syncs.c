// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Once the file `go` exists, calls fsync() 30 times for alice and 10 times for bob. */
#include <stdio.h>
#include <unistd.h>

#include "label_writer.h"

int commit(const char *tenant, int times);

__attribute__((noinline)) int commit(const char *tenant, int times)
{
	int failures = 0;

	label_put("tenant", tenant);
	while (times--)
		failures += !!fsync(STDOUT_FILENO);
	return failures;
}

int main(void)
{
	puts("ready");
	fflush(stdout);
	while (access("go", F_OK))
		usleep(10000);
	return commit("alice", 30) + commit("bob", 10);
}
