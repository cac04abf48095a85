// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Usage: busy_tasks MILLISECONDS
 * One thread gives turns to tasks as fast as it can. One kind is always ready, and the others nap
 * for 5 to 10 ms or for 200 to 400 ms. It prints how long each kind was suspended, and its turns.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include <stackpulse/labels.h>

#define TASKS_OF_A_KIND 100
#define TASKS (3 * TASKS_OF_A_KIND)
#define TURN_NS 1000

static struct kind {
	const char *name;
	long long nap_ns, away_ns;
} kinds[] = { { "ready", 0, 0 }, { "short", 5000000, 0 }, { "long", 200000000, 0 } };

static struct task {
	struct stackpulse_labelset *labels;
	struct kind *kind;
	long long left_ns, due_ns;
} tasks[TASKS];

static long long now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000LL + now.tv_nsec;
}

/* Returns the time after it. */
static long long take_turn(struct task *task)
{
	struct kind *kind = task->kind;
	long long start_ns;

	stackpulse_labelset_swap(task->labels);
	start_ns = now_ns();
	if (task->left_ns)
		kind->away_ns += start_ns - task->left_ns;
	while ((task->left_ns = now_ns()) < start_ns + TURN_NS)
		continue;
	stackpulse_labelset_swap(NULL);
	task->due_ns = task->left_ns + kind->nap_ns + lrand48() % (kind->nap_ns + 1);
	return task->left_ns;
}

int main(int argc, char **argv)
{
	long long time_ns = now_ns(), turns = 0;
	long long end_ns = time_ns + 1000000 * (argc > 1 ? strtoll(argv[1], NULL, 10) : 0);

	for (int i = 0; i < TASKS; i++) {
		struct kind *kind = &kinds[i % 3];

		tasks[i] = (struct task){ stackpulse_labelset_new(), kind, 0, 0 };
		stackpulse_labelset_set(tasks[i].labels, "waits", strlen("waits"), kind->name,
					strlen(kind->name));
	}
	for (int i = 0; time_ns < end_ns; i = (i + 1) % TASKS) {
		if (tasks[i].due_ns <= time_ns) {
			time_ns = take_turn(&tasks[i]);
			turns++;
		}
	}
	for (int i = 0; i < 3; i++)
		printf("%s %lld\n", kinds[i].name, kinds[i].away_ns);
	printf("turns %lld\n", turns);
	return 0;
}
