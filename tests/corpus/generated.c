// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * generated MILLISECONDS STEP...: calls through code that it generates. A step is one of
 *   framed, frameless   write that kind of code, always at the same address
 *   threaded            write code that enters its callee by a jump, as an interpreter may
 *   first, second       call it, from the function of that name
 *   name=TEXT           add a line for it to the perf map
 *   buffer=TEXT         the same, but the line stays in a buffer until `flush`
 *   load=TEXT           add a record for it to a jitdump; `ticks` first, to use the CPU's counter
 *   sh=COMMAND          run that, with the map's path in $MAP
 *   exec                go on in a new program image
 */
#include <err.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "../jit/dump.h"
#include "corpus.h"

#define ADDRESS ((char *)0x20000000)
#define SIZE 4096

#ifdef __x86_64__
/* push %rbp; mov %rsp,%rbp; push %rbx; push %rbx; call *%rdi; leave; pop %rcx; jmp *%rcx */
static const uint8_t framed[] = { 0x55, 0x48, 0x89, 0xe5, 0x53, 0x53,
				  0xff, 0xd7, 0xc9, 0x59, 0xff, 0xe1 };
/* sub $8,%rsp; call *%rdi; add $8,%rsp; ret */
static const uint8_t frameless[] = { 0x48, 0x83, 0xec, 8, 0xff, 0xd7, 0x48, 0x83, 0xc4, 8, 0xc3 };
/* push %rbp; mov %rsp,%rbp; lea 1f(%rip),%rax; push %rax; jmp framed; 1: leave; pop %rcx; jmp *%rcx
 */
static const uint8_t threaded[] = { 0x55, 0x48, 0x89, 0xe5, 0x48, 0x8d, 0x05, 3,    0,
				    0,	  0,	0x50, 0xeb, 4,	  0xc9, 0x59, 0xff, 0xe1 };
#else
/* stp x29,x30,[sp,#-32]!; mov x29,sp; blr x0; ldp x29,x1,[sp],#32; ret x1 */
static const uint32_t framed[] = { 0xa9be7bfd, 0x910003fd, 0xd63f0000, 0xa8c207fd, 0xd65f0020 };
/* str x30,[sp,#-16]!; blr x0; ldr x30,[sp],#16; ret */
static const uint32_t frameless[] = { 0xf81f0ffe, 0xd63f0000, 0xf84107fe, 0xd65f03c0 };
/* stp x29,x30,[sp,#-16]!; mov x29,sp; adr x30,1f; b framed; 1: ldp x29,x1,[sp],#16; ret x1 */
static const uint32_t threaded[] = { 0xa9bf7bfd, 0x910003fd, 0x1000005e,
				     0x14000003, 0xa8c107fd, 0xd65f0020 };
#endif

static void (*const code)(void (*callee)(void)) = (void *)ADDRESS;
static char map_path[64];
static bool in_ticks;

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

/* Through a child, since a program that is seen with its map open is taken to buffer its lines. */
static void add_name(const char *name)
{
	pid_t child = fork();
	int status;

	if (!child) {
		FILE *map = fopen(map_path, "a");

		_exit(!map || fprintf(map, "%p 40 %s\n", ADDRESS, name) < 0 || fclose(map));
	}
	if (waitpid(child, &status, 0) != child || status)
		errx(1, "cannot write %s", map_path);
}

static void buffer_name(const char *name)
{
	static FILE *map;

	if (!map && !(map = fopen(map_path, "a")))
		err(1, "%s", map_path);
	fprintf(map, "%p 40 %s\n", ADDRESS, name);
}

static uint64_t stamp(void)
{
	struct timespec now;
	uint64_t ticks;

#ifdef __x86_64__
	ticks = __builtin_ia32_rdtsc();
#else
	__asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
#endif
	clock_gettime(CLOCK_MONOTONIC, &now);
	return in_ticks ? ticks : now.tv_sec * UINT64_C(1000000000) + now.tv_nsec;
}

static void add_load(const char *name)
{
	static FILE *dump;
	char path[32];

	if (!dump) {
		snprintf(path, sizeof(path), "jit-%d.dump", getpid());
		dump = fopen(path, "w+");
		if (!dump || mmap(NULL, SIZE, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(dump),
				  0) == MAP_FAILED)
			err(1, "%s", path);
		dump_header(dump, in_ticks, 0);
	}
	dump_code(dump, stamp(), (uintptr_t)ADDRESS, ADDRESS, 0x40, name);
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
		} else if (!strcmp(argv[i], "threaded")) {
			generate(threaded, sizeof(threaded));
			memcpy(ADDRESS + sizeof(threaded), framed, sizeof(framed));
			__builtin___clear_cache(ADDRESS, ADDRESS + SIZE);
		} else if (!strcmp(argv[i], "first")) {
			first();
		} else if (!strcmp(argv[i], "second")) {
			second();
		} else if (!strncmp(argv[i], "name=", 5)) {
			add_name(argv[i] + 5);
		} else if (!strncmp(argv[i], "buffer=", 7)) {
			buffer_name(argv[i] + 7);
		} else if (!strncmp(argv[i], "load=", 5)) {
			add_load(argv[i] + 5);
		} else if (!strcmp(argv[i], "ticks")) {
			in_ticks = true;
		} else if (!strcmp(argv[i], "flush")) {
			fflush(NULL);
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
