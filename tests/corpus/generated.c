// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * generated MILLISECONDS STEP...: calls through code that it generates. A step is one of
 *   framed, frameless   write that kind of code, always at the same address
 *   first, second       call it, from the function of that name
 *   name=TEXT           add a line for it to the perf map
 *   sh=COMMAND          run that, with the map's path in $MAP
 *   exec                go on in a new program image
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "corpus.h"

#define ADDRESS ((char *)0x20000000)
#define SIZE 4096

#ifdef __x86_64__
/* push %rbp; mov %rsp,%rbp; push %rbx; push %rbx; call *%rdi; leave; pop %rcx; jmp *%rcx */
static const uint8_t framed[] = { 0x55, 0x48, 0x89, 0xe5, 0x53, 0x53,
				  0xff, 0xd7, 0xc9, 0x59, 0xff, 0xe1 };
/* sub $8,%rsp; call *%rdi; add $8,%rsp; ret */
static const uint8_t frameless[] = { 0x48, 0x83, 0xec, 8, 0xff, 0xd7, 0x48, 0x83, 0xc4, 8, 0xc3 };
#else
/* stp x29,x30,[sp,#-32]!; mov x29,sp; blr x0; ldp x29,x1,[sp],#32; ret x1 */
static const uint32_t framed[] = { 0xa9be7bfd, 0x910003fd, 0xd63f0000, 0xa8c207fd, 0xd65f0020 };
/* str x30,[sp,#-16]!; blr x0; ldr x30,[sp],#16; ret */
static const uint32_t frameless[] = { 0xf81f0ffe, 0xd63f0000, 0xf84107fe, 0xd65f03c0 };
#endif

static void (*const code)(void (*callee)(void)) = (void *)ADDRESS;
static char map_path[64];

static DISTINCT void first(void)
{
	code(spin);
	KEEP_FRAME();
}

static DISTINCT void second(void)
{
	code(spin);
	KEEP_FRAME();
}

static void generate(const void *bytes, size_t size)
{
	memcpy(ADDRESS, bytes, size);
	__builtin___clear_cache(ADDRESS, ADDRESS + size);
}

static void add_name(const char *name)
{
	FILE *map = fopen(map_path, "a");

	if (!map)
		err(1, "%s", map_path);
	fprintf(map, "%p 40 %s\n", ADDRESS, name);
	fclose(map);
}

int main(int argc, char **argv)
{
	if (mmap(ADDRESS, SIZE, PROT_READ | PROT_WRITE | PROT_EXEC,
		 MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0) != ADDRESS)
		err(1, "mmap");
	snprintf(map_path, sizeof(map_path), "/tmp/perf-%d.map", getpid());
	setenv("MAP", map_path, 1);

	for (int i = 2; i < argc; i++) {
		allow(strtoull(argv[1], NULL, 10));
		if (!strcmp(argv[i], "framed")) {
			generate(framed, sizeof(framed));
		} else if (!strcmp(argv[i], "frameless")) {
			generate(frameless, sizeof(frameless));
		} else if (!strcmp(argv[i], "first")) {
			first();
		} else if (!strcmp(argv[i], "second")) {
			second();
		} else if (!strncmp(argv[i], "name=", 5)) {
			add_name(argv[i] + 5);
		} else if (!strcmp(argv[i], "exec")) {
			argv[i - 1] = argv[0];
			argv[i] = argv[1];
			execv("/proc/self/exe", argv + i - 1);
			err(1, "exec");
		} else if (strncmp(argv[i], "sh=", 3) != 0 || system(argv[i] + 3)) {
			errx(1, "the step '%s' failed", argv[i]);
		}
	}
	return 0;
}
