// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * actor STEP...: does each step in turn. One program plays all the parts of a test, since starting
 * programs is what takes an emulator longest.
 *   work=ROLE     burns CPU for a while, under the label role=ROLE
 *   spin=ROLE     the same for ever, with short rests
 *   faults=COUNT  touches that many new pages, under role=COUNT
 *   naps=COUNT    sleeps that often
 *   name=NAME, title=TEXT, cgroup=FOLDER   renames itself, or moves there, making the folder
 *   rmdir=FOLDER, touch=FILE, await=FILE   the last waits until the file exists
 *   child=N, thread=N   a new one does the next N steps, and this one skips them
 *   pid=PID       gives the next child that pid, which must be free
 *   wait          for all children and the last thread
 *   exec          goes on in a new image
 *   ready         prints that, and its thread's id
 */
#include <err.h>
#include <fcntl.h>
#include <linux/sched.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "label_writer.h"
#include "work.h"

#define SLICES 40
#define REST_US 10000

static char *program, *title;
static size_t title_size;
static pid_t next_pid;
static __thread pthread_t last_thread;

static void *act(void *steps);

static DISTINCT void work(const char *role)
{
	label_put("role", role);
	for (int i = 0; i < SLICES; i++)
		burn_for(SLICE_MS);
	label_remove("role");
}

static DISTINCT void spin(const char *role)
{
	label_put("role", role);
	for (;;) {
		burn_for(REST_US / 1000);
		usleep(REST_US);
	}
}

static DISTINCT void touch_pages(volatile char *pages, size_t count, size_t page_size)
{
	for (size_t i = 0; i < count; i++)
		pages[i * page_size] = 1;
}

static void faults(const char *count)
{
	size_t page_size = getpagesize(), size = strtoul(count, NULL, 10) * page_size;
	char *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	madvise(pages, size, MADV_NOHUGEPAGE);
	label_put("role", count);
	touch_pages(pages, size / page_size, page_size);
	label_remove("role");
}

static DISTINCT void naps(const char *count)
{
	for (long left = strtol(count, NULL, 10); left; left--)
		usleep(REST_US);
}

static void name(const char *text)
{
	prctl(PR_SET_NAME, text);
}

/* As PostgreSQL does it. */
static void set_title(const char *text)
{
	strncpy(title, text, title_size - 1);
}

static void enter_cgroup(const char *folder)
{
	char path[4096];
	int fd;

	mkdir(folder, 0755);
	snprintf(path, sizeof(path), "%s/cgroup.procs", folder);
	fd = open(path, O_WRONLY);
	if (write(fd, "0", 1) < 0)
		err(1, "%s", path);
	close(fd);
}

static void remove_folder(const char *folder)
{
	if (rmdir(folder))
		err(1, "%s", folder);
}

static void touch(const char *path)
{
	close(creat(path, 0644));
}

static void await(const char *path)
{
	while (access(path, F_OK))
		usleep(5 * REST_US);
}

static void set_next_pid(const char *pid)
{
	next_pid = strtol(pid, NULL, 10);
}

static void wait_for_all(const char *unused)
{
	int status;

	(void)unused;
	while (wait(&status) > 0)
		if (status)
			errx(1, "a child failed");
	if (last_thread)
		pthread_join(last_thread, NULL);
	last_thread = 0;
}

static void ready(const char *unused)
{
	(void)unused;
	dprintf(STDOUT_FILENO, "ready %d\n", gettid());
}

static const struct step {
	const char *prefix;
	void (*run)(const char *value);
} simple_steps[] = {
	{ "work=", work },	     { "spin=", spin },		  { "faults=", faults },
	{ "naps=", naps },	     { "name=", name },		  { "title=", set_title },
	{ "cgroup=", enter_cgroup }, { "rmdir=", remove_folder }, { "touch=", touch },
	{ "await=", await },	     { "pid=", set_next_pid },	  { "wait", wait_for_all },
	{ "ready", ready },
};

static const char *after(const char *word, const char *prefix)
{
	return strncmp(word, prefix, strlen(prefix)) ? NULL : word + strlen(prefix);
}

static void run_simple(const char *word)
{
	for (size_t i = 0; i < sizeof(simple_steps) / sizeof(*simple_steps); i++) {
		if (after(word, simple_steps[i].prefix)) {
			simple_steps[i].run(after(word, simple_steps[i].prefix));
			return;
		}
	}
	errx(2, "no step '%s'", word);
}

static char **copy_of(char **words, size_t count)
{
	char **copy = calloc(count + 1, sizeof(*copy));

	while (count--)
		copy[count] = strdup(words[count]);
	return copy;
}

/* Unlike ns_last_pid, clone3 has no race, and every kernel has it. */
static pid_t fork_as_next_pid(void)
{
	struct clone_args arguments = { .exit_signal = SIGCHLD,
					.set_tid = (uintptr_t)&next_pid,
					.set_tid_size = 1 };
	pid_t child = next_pid ? syscall(SYS_clone3, &arguments, sizeof(arguments)) : fork();

	if (child < 0)
		err(1, "cannot start a child");
	next_pid = 0;
	return child;
}

/* Returns how many steps it has handed over. */
static size_t delegate(char **step)
{
	size_t count = strtoul(strchr(*step, '=') + 1, NULL, 10);

	if (after(*step, "thread=")) {
		if (pthread_create(&last_thread, NULL, act, copy_of(step + 1, count)))
			errx(1, "cannot start a thread");
	} else if (!fork_as_next_pid()) {
		last_thread = 0;
		step[count + 1] = NULL;
		act(step + 1);
		_exit(0);
	}
	return count;
}

static DISTINCT void *act(void *steps)
{
	for (char **step = steps; *step; step++) {
		if (after(*step, "child=") || after(*step, "thread=")) {
			step += delegate(step);
		} else if (!strcmp(*step, "exec")) {
			*step = program;
			execv(program, step);
			err(1, "%s", program);
		} else {
			run_simple(*step);
		}
	}
	return NULL;
}

int main(int argc, char **argv)
{
	static char **words;

	words = copy_of(argv, argc);
	program = words[0];
	title = argv[0];
	title_size = strchr(argv[argc - 1], '\0') + 1 - title;
	act(words + 1);
	return 0;
}
