// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * turnover STOP-FILE
 * Until that file exists, nothing repeats: each child has its own label `request` and its own
 * stacks, and every sixteenth runs from a new copy of this program. Prints "ready" at the start.
 */
#include <err.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/wait.h>
#include <unistd.h>

#include "label_writer.h"
#include "work.h"

#define DEPTH 24
#define REQUESTS_A_CHILD 10
#define CHILDREN_A_COPY 16

static void descend(uint64_t path, int depth);

static DISTINCT void left(uint64_t path, int depth)
{
	descend(path, depth);
	KEEP_FRAME();
}

static DISTINCT void right(uint64_t path, int depth)
{
	descend(path, depth);
	KEEP_FRAME();
}

static void descend(uint64_t path, int depth)
{
	if (depth)
		(path >> 63 ? left : right)(path << 1, depth - 1);
	else
		burn_for(2);
}

static int serve(void)
{
	uint64_t random = getpid();
	char request[256];

	for (int i = 0; i < REQUESTS_A_CHILD; i++) {
		random = next_random(next_random(random));
		snprintf(request, sizeof(request), "%-200llx", (unsigned long long)random);
		label_put("request", request);
		descend(random, DEPTH);
		label_remove("request");
	}
	return 0;
}

static void run_copy(void)
{
	int copy = memfd_create("turnover", MFD_CLOEXEC);

	sendfile(copy, open("/proc/self/exe", O_RDONLY | O_CLOEXEC), NULL, INT_MAX);
	fexecve(copy, (char *[]){ "turnover", NULL }, environ);
	err(1, "cannot run a copy");
}

int main(int argc, char **argv)
{
	int status = 0;

	if (argc < 2)
		return serve();
	puts("ready");
	fflush(stdout);
	for (unsigned int i = 1; !status && access(argv[1], F_OK); i++) {
		if (fork()) {
			wait(&status);
			continue;
		}
		if (i % CHILDREN_A_COPY == 0)
			run_copy();
		return serve();
	}
	return status != 0;
}
