// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * mappings MILLISECONDS RECORDER-PID: puts different code at one address in each way that there is,
 * and prints the chains. The current folder has a.so, b.so and next-a.so, next-b.so to use up.
 */
#include <dlfcn.h>
#include <err.h>
#include <fcntl.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "corpus.h"

#define ROUNDS 4
#define MAPPED_SIZE 8192

typedef void plugin_fn(void (*callee)(void));

static uint64_t milliseconds;
static const char *recorder;

#define CALLER(name)                                 \
	static DISTINCT void name(plugin_fn *plugin) \
	{                                            \
		allow(milliseconds / ROUNDS + 1);    \
		plugin(spin);                        \
		KEEP_FRAME();                        \
	}
CALLER(opened_a)
CALLER(opened_b)
CALLER(fixed_a)
CALLER(protected_b)
CALLER(replaced_a)
CALLER(deleted_b)
CALLER(after_exec_b)

static plugin_fn *load(const char *path, const char *name, void **library)
{
	*library = dlopen(path, RTLD_NOW);
	if (!*library)
		errx(1, "%s", dlerror());
	return (plugin_fn *)dlsym(*library, name);
}

/* Returns the function's offset in either library. */
static size_t open_in_turn(void)
{
	plugin_fn *a = NULL, *b = NULL;
	void *library;
	Dl_info place;

	for (int i = 0; i < ROUNDS; i++) {
		a = load("./a.so", "plugin_a", &library);
		dladdr((void *)a, &place);
		opened_a(a);
		dlclose(library);
		b = load("./b.so", "plugin_b", &library);
		opened_b(b);
		dlclose(library);
	}
	if (a != b)
		errx(1, "the libraries were loaded at different addresses");
	return (char *)a - (char *)place.dli_fbase;
}

static char *map(char *address, const char *path, int protection)
{
	int fd = open(path, O_RDONLY);

	address = mmap(address, MAPPED_SIZE, protection, MAP_PRIVATE | (address ? MAP_FIXED : 0),
		       fd, 0);
	if (address == MAP_FAILED)
		err(1, "%s", path);
	close(fd);
	return address;
}

static void map_in_turn(size_t offset)
{
	char *address = NULL;

	for (int i = 0; i < ROUNDS; i++) {
		address = map(address, "a.so", PROT_READ | PROT_EXEC);
		fixed_a((plugin_fn *)(address + offset));
		map(address, "b.so", PROT_READ);
		mprotect(address, MAPPED_SIZE, PROT_READ | PROT_EXEC);
		protected_b((plugin_fn *)(address + offset));
	}
}

static bool recorder_holds(ino_t inode)
{
	struct stat status;
	bool found = false;
	char pattern[64];
	glob_t fds;

	snprintf(pattern, sizeof(pattern), "/proc/%s/fd/*", recorder);
	if (glob(pattern, 0, NULL, &fds))
		errx(1, "cannot list %s", pattern);
	for (size_t i = 0; i < fds.gl_pathc; i++)
		found |= !stat(fds.gl_pathv[i], &status) && status.st_ino == inode;
	globfree(&fds);
	return found;
}

/* A file with no name can be reached only while it is mapped. */
static void wait_for_recorder(ino_t inode)
{
	for (int i = 0; !recorder_holds(inode); i++) {
		if (i == 1000)
			errx(1, "the recorder never opened a deleted library");
		usleep(30000);
	}
}

static void replace_and_delete(void)
{
	struct stat first, second;
	plugin_fn *a, *b;
	void *library;

	if (stat("next-a.so", &first) || stat("next-b.so", &second))
		err(1, "the spare libraries");
	a = load("./next-a.so", "plugin_a", &library);
	b = load("./next-b.so", "plugin_b", &library);
	if (rename("next-b.so", "next-a.so"))
		err(1, "rename");
	for (int i = 0; i < ROUNDS; i++)
		replaced_a(a);
	unlink("next-a.so");
	for (int i = 0; i < ROUNDS; i++)
		deleted_b(b);
	wait_for_recorder(first.st_ino);
	wait_for_recorder(second.st_ino);
}

int main(int argc, char **argv)
{
	void *library;

	if (argc < 2)
		errx(2, "usage: mappings MILLISECONDS RECORDER-PID");
	milliseconds = strtoull(argv[1], NULL, 10);
	if (argc == 2) {
		for (int i = 0; i < ROUNDS; i++)
			after_exec_b(load("./b.so", "plugin_b", &library));
		return 0;
	}
	recorder = argv[2];
	puts("main;*;opened_a;plugin_a;spin\nmain;*;opened_b;plugin_b;spin\n"
	     "main;*;fixed_a;plugin_a;spin\nmain;*;protected_b;plugin_b;spin\n"
	     "main;*;replaced_a;plugin_a;spin\nmain;*;deleted_b;plugin_b;spin\n"
	     "main;after_exec_b;plugin_b;spin");
	fflush(stdout);
	map_in_turn(open_in_turn());
	replace_and_delete();
	execl(argv[0], argv[0], argv[1], NULL);
	err(1, "%s", argv[0]);
}
