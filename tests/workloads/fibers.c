// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Tasks as libstackpulse-labels shows them: sets of labels that one thread swaps. Each is away for
 * a known time, which is printed, and so is the time of all its life.
 */
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include <stackpulse/labels.h>

#define AWAY_US 100000

static long long now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000LL + now.tv_nsec;
}

static struct stackpulse_labelset *with(struct stackpulse_labelset *set, const char *key,
					const char *value)
{
	stackpulse_labelset_set(set, key, strlen(key), value, strlen(value));
	return set;
}

static struct stackpulse_labelset *task(const char *name)
{
	return with(stackpulse_labelset_new(), "task", name);
}

static void take_turn(struct stackpulse_labelset *set)
{
	stackpulse_labelset_swap(set);
	stackpulse_labelset_swap(NULL);
}

static void stay_away(const char *name)
{
	long long start_ns = now_ns();

	usleep(AWAY_US);
	printf("%s %lld\n", name, now_ns() - start_ns);
}

/* One is suspended while the other has the thread, and sleeps on it. */
static void switch_directly(void)
{
	struct stackpulse_labelset *first = task("direct"), *second = task("sleeper");

	stackpulse_labelset_swap(first);
	stackpulse_labelset_swap(second);
	stay_away("direct");
	take_turn(first);
	stackpulse_labelset_free(first);
	stackpulse_labelset_free(second);
}

/* Both are away at once, and the time is the inner one's alone. */
static void nest(void)
{
	struct stackpulse_labelset *outer = task("nested"), *inner;

	stackpulse_labelset_swap(outer);
	inner = with(stackpulse_labelset_clone(), "step", "inner");
	take_turn(inner);
	stay_away("nested");
	stackpulse_labelset_swap(outer);
	stackpulse_labelset_swap(inner);
	take_turn(outer);
	stackpulse_labelset_free(inner);
	stackpulse_labelset_free(outer);
}

/* Neither is away: the next task only has the same address and labels, or the same set. */
static void follow_one_another(void)
{
	struct stackpulse_labelset *pooled = task("pooled");

	for (int i = 0; i < 2; i++) {
		struct stackpulse_labelset *set = task("freed");

		take_turn(set);
		stackpulse_labelset_free(set);
		take_turn(pooled);
		with(pooled, "task", "reused");
		usleep(AWAY_US);
	}
	stackpulse_labelset_free(pooled);
}

static void run_timed(const char *name, void (*run)(void))
{
	long long start_ns = now_ns();

	run();
	printf("all-%s %lld\n", name, now_ns() - start_ns);
}

int main(void)
{
	run_timed("direct", switch_directly);
	run_timed("nested", nest);
	follow_one_another();
	take_turn(task("abandoned"));
	return 0;
}
