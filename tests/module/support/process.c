// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "process.h"

#include <pthread.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "labels.h"
#include "request.h"

#define BYSTANDER_MARK 0xb5

volatile struct board *board;

static pid_t children[256];
static size_t child_count;
static pid_t ended[8];

pid_t fork_child(void)
{
	pid_t child = fork();

	assert_return_code(child, errno);
	if (child)
		return child;
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	/* cmocka's handlers would go on to the next test. */
	signal(SIGSEGV, SIG_DFL);
	signal(SIGBUS, SIG_DFL);
	signal(SIGILL, SIG_DFL);
	abort_on_failure();
	child_count = 0;
	memset(ended, 0, sizeof(ended));
	return 0;
}

pid_t spawn(void (*body)(void *), void *argument)
{
	pid_t child;

	if (!board)
		board = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	*board = (struct board){ 0 };
	assert_true(child_count < ARRAY_SIZE(children));
	fflush(NULL);
	child = fork_child();
	/* From both sides, since either may run first. */
	setpgid(child, child);
	if (!child) {
		disconnect();
		body(argument);
		_exit(0);
	}
	children[child_count++] = child;
	return child;
}

pid_t spawn_ready(void (*body)(void *), void *argument)
{
	pid_t child = spawn(body, argument);

	while (!board->ready) {
		assert_int_equal(waitpid(child, NULL, WNOHANG), 0);
		usleep(1000);
	}
	return child;
}

bool was_ended(pid_t child)
{
	for (size_t i = 0; i < ARRAY_SIZE(ended); i++)
		if (child && ended[i] == child)
			return true;
	return false;
}

static void forget(pid_t child)
{
	memmove(ended + 1, ended, sizeof(ended) - sizeof(*ended));
	ended[0] = child;
	for (size_t i = 0; i < child_count; i++)
		if (children[i] == child)
			children[i] = children[--child_count];
}

void await_success(pid_t child)
{
	int status;

	assert_int_equal(waitpid(child, &status, 0), child);
	forget(child);
	assert_int_equal(status, 0);
}

void run_in_child(void (*body)(void *), void *argument)
{
	await_success(spawn(body, argument));
}

void end_child(pid_t child)
{
	kill(-child, SIGKILL);
	while (waitpid(-child, NULL, 0) > 0)
		;
	forget(child);
}

void end_all_children(void)
{
	for (size_t i = 0; i < child_count; i++)
		kill(-children[i], SIGKILL);
	while (child_count)
		end_child(children[0]);
}

__attribute__((noinline)) void spin(void *unused UNUSED)
{
	board->ready = true;
	for (;;)
		;
}

void doze(void *unused UNUSED)
{
	board->ready = true;
	for (;;)
		pause();
}

void await_go(void)
{
	board->ready = true;
	WAIT_UNTIL(board->go);
}

static void *run_body(void *body)
{
	((void (*)(void *))body)(NULL);
	return NULL;
}

void continue_in_thread(void (*body)(void *))
{
	pthread_t thread;

	assert_int_equal(pthread_create(&thread, NULL, run_body, body), 0);
	for (;;)
		pause();
}

static void stand_by(void *unused UNUSED)
{
	char marked[64 * KIB];

	memset(marked, BYSTANDER_MARK, sizeof(marked));
	__asm__ volatile("" : : "r"(marked) : "memory");
	labels_reset();
	label_put(&set_v0, "bystander", "secret");
	memset(label_bytes, BYSTANDER_MARK, sizeof(label_bytes));
	spin(marked);
}

pid_t spawn_bystander(void)
{
	return spawn_ready(stand_by, NULL);
}
