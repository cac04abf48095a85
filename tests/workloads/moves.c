// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Usage: moves SCENE A B [SLICES | wait], where A and B are builds of movable.c.
 * Moves or copies code in a way that perf does not report, and then runs it; with `wait`, until it
 * is killed. Each caller is named for the code that it calls.
 */
#include <dlfcn.h>
#include <err.h>
#include <link.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "label_writer.h"
#include "work.h"

/* Nothing but the size of its code then tells of a move. */
#ifdef RAW_MREMAP
#define mremap(...) ((void *)syscall(SYS_mremap, __VA_ARGS__))
#endif

#define PAGE 4096UL
#define CHILDREN 8
#define BRIEF_SLICES 10

typedef uint64_t loop_fn(uint64_t steps);

struct text {
	char *start;
	size_t size;
};

struct library {
	struct text text;
	loop_fn *first, *second;
};

static struct library a, b;
static int slices = 75;
static bool waits;

#define CALLER(name)                                                                            \
	static DISTINCT void name(loop_fn *loop, int count)                                     \
	{                                                                                       \
		while (count--)                                                                 \
			for (uint64_t end = thread_cpu_ms() + SLICE_MS; thread_cpu_ms() < end;) \
				loop(200000);                                                   \
	}
CALLER(before_a)
CALLER(calls_a)
CALLER(calls_a_second)
CALLER(calls_b)
CALLER(calls_other)

/* @data is a text whose start is any address in it. */
static int widen_text(struct dl_phdr_info *file, size_t size, void *data)
{
	struct text *text = data;

	(void)size;
	for (int i = 0; i < file->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &file->dlpi_phdr[i];
		uintptr_t start = file->dlpi_addr + segment->p_vaddr;

		if (segment->p_type != PT_LOAD ||
		    (uintptr_t)text->start - start >= segment->p_memsz)
			continue;
		text->start = (char *)(start & -PAGE);
		text->size = (start % PAGE + segment->p_memsz + PAGE - 1) & -PAGE;
		return 1;
	}
	return 0;
}

static struct text text_around(void *address)
{
	struct text text = { address, 0 };

	dl_iterate_phdr(widen_text, &text);
	return text;
}

static struct library load(const char *path, const char *first, const char *second)
{
	void *handle = dlopen(path, RTLD_NOW);

	if (!handle)
		errx(1, "%s", dlerror());
	return (struct library){ text_around(dlsym(handle, first)), (loop_fn *)dlsym(handle, first),
				 (loop_fn *)dlsym(handle, second) };
}

static char *map(char *address, size_t size, int protection, int flags, int fd)
{
	address = mmap(address, size, protection, flags | (address ? MAP_FIXED : 0), fd, 0);
	if (address == MAP_FAILED)
		err(1, "mmap");
	return address;
}

static char *allocate(char *address, size_t size)
{
	return map(address, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1);
}

/* Fills @to with @text's bytes, and makes it code. */
static struct text fill(char *to, struct text text)
{
	madvise(to, text.size, MADV_HUGEPAGE);
	memcpy(to, text.start, text.size);
	__builtin___clear_cache(to, to + text.size);
	mprotect(to, text.size, PROT_READ | PROT_EXEC);
	return (struct text){ to, text.size };
}

static struct text copy_of(struct text text)
{
	return fill(allocate(NULL, text.size), text);
}

static void move(struct text text, char *to)
{
	if (mremap(text.start, text.size, text.size, MREMAP_MAYMOVE | MREMAP_FIXED, to) != to)
		err(1, "mremap");
}

static void cover_with_memfd(struct text text)
{
	int fd = memfd_create("text", 0);

	if (write(fd, text.start, text.size) != (ssize_t)text.size)
		err(1, "memfd");
	map(text.start, text.size, PROT_READ | PROT_EXEC, MAP_SHARED, fd);
	close(fd);
}

static struct text page_of(loop_fn *loop)
{
	return (struct text){ (char *)loop, PAGE };
}

/* @second may be NULL. */
static void run(void (*caller)(loop_fn *, int), void (*second)(loop_fn *, int))
{
	if (waits) {
		puts("ready");
		fflush(stdout);
	}
	do {
		caller(a.first, slices);
		if (second)
			second(a.second, slices);
	} while (waits);
}

/* The libraries' destructors may have moved. */
static _Noreturn void finish(void)
{
	/* What runs after the recorder's last look has no names. */
	if (slices > BRIEF_SLICES)
		usleep(300000);
	_exit(0);
}

static void run_in_children(void (*caller)(loop_fn *, int))
{
	slices /= CHILDREN;
	for (int i = 0; i < CHILDREN; i++) {
		if (fork()) {
			usleep(slices * SLICE_MS * 1000);
			continue;
		}
		caller(a.first, slices);
		finish();
	}
	while (wait(NULL) > 0)
		continue;
}

static void onto(void)
{
	before_a(a.first, 75);
	move(b.text, a.text.start);
	run(calls_b, NULL);
}

static void into_hole(void)
{
	map(a.text.start, a.text.size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1);
	calls_b(b.first, 50);
	move(b.text, a.text.start);
	run(calls_b, NULL);
}

/* The total size of the code stays the same. */
static void swap(void)
{
	struct text aside = { allocate(NULL, a.text.size), a.text.size };

	before_a(a.first, 75);
	move(a.text, aside.start);
	move(b.text, a.text.start);
	move(aside, b.text.start);
	run(calls_b, NULL);
	calls_a(b.first, slices);
}

static void onto_then_fork(void)
{
	move(b.text, a.text.start);
	run_in_children(calls_b);
}

static void other_page(void)
{
	move(copy_of(page_of(b.first)), (char *)a.first);
	run(calls_other, calls_a_second);
}

/* The recorder has seen the page as code before it moves. */
static void other_page_later(void)
{
	struct text page = copy_of(page_of(b.first));

	before_a(a.first, 75);
	move(page, (char *)a.first);
	run(calls_other, NULL);
}

static void copies_moved(void)
{
	struct text own = text_around((void *)copies_moved);

	move(copy_of(own), own.start);
	move(copy_of(a.text), a.text.start);
	run(calls_a, calls_a_second);
}

static void copy_in_place(void)
{
	struct text saved = copy_of(a.text);

	fill(allocate(a.text.start, a.text.size), saved);
	run(calls_a, calls_a_second);
}

static void copies_in_memfd(void)
{
	cover_with_memfd(text_around((void *)copies_in_memfd));
	cover_with_memfd(a.text);
	run(calls_a, calls_a_second);
}

static void page_copied(void)
{
	move(copy_of(page_of(a.second)), (char *)a.second);
	run(calls_a, calls_a_second);
}

static void copy_then_fork(void)
{
	cover_with_memfd(text_around((void *)copy_then_fork));
	move(copy_of(a.text), a.text.start);
	run_in_children(calls_a);
}

static void copy_then_rewrite(void)
{
	move(copy_of(a.text), a.text.start);
	before_a(a.first, 75);
	mprotect((void *)a.first, PAGE, PROT_READ | PROT_WRITE);
	fill((char *)a.first, page_of(b.first));
	run(calls_other, calls_a_second);
}

static void unmoved(void)
{
	run(calls_a, calls_a_second);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*play)(void);
	} scenes[] = {
#define SCENE(name) { #name, name }
		SCENE(onto),
		SCENE(into_hole),
		SCENE(swap),
		SCENE(onto_then_fork),
		SCENE(other_page),
		SCENE(copies_moved),
		SCENE(copy_in_place),
		SCENE(copies_in_memfd),
		SCENE(page_copied),
		SCENE(copy_then_fork),
		SCENE(copy_then_rewrite),
		SCENE(unmoved),
		SCENE(other_page_later),
	};

	if (argc < 4)
		errx(2, "usage: moves SCENE A B [SLICES | wait]");
	label_put("role", "mover");
	a = load(argv[2], "movable_a", "movable_a_second");
	b = load(argv[3], "movable_b", "movable_b_second");
	waits = argc > 4 && !strcmp(argv[4], "wait");
	if (argc > 4)
		slices = waits ? 1 : (int)strtol(argv[4], NULL, 10);
	for (size_t i = 0; i < sizeof(scenes) / sizeof(*scenes); i++) {
		if (strcmp(argv[1], scenes[i].name) != 0)
			continue;
		scenes[i].play();
		finish();
	}
	errx(2, "there is no scene %s", argv[1]);
}
