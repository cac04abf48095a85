// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * churn SAMPLES
 * Profiles two processes, of two threads each, that change their labels as fast as they can, and
 * fails at the first label that is torn, stale or another thread's. Each value names its thread and
 * its round and has a checksum. The round in progress is on the stack, which the sample has too.
 */
#include <err.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <stackpulse/labels.h>
#include <stackpulse/stackpulse.h>

#include "../workloads/work.h"

#define MARK 0x5eed0fa11abe15ULL
#define MAX_FILLER 12

struct value {
	uint64_t checksum;
	uint64_t tid;
	uint64_t round;
	uint64_t key;
	uint64_t filler[MAX_FILLER];
};

struct progress {
	uint64_t mark;
	uint64_t round;
};

static size_t size_in(uint64_t round)
{
	return offsetof(struct value, filler) + round * 7 % (MAX_FILLER + 1) * sizeof(uint64_t);
}

static struct value value_of(uint64_t tid, uint64_t round, char key)
{
	struct value value = { .tid = tid, .round = round, .key = key };

	value.checksum = next_random(next_random(tid ^ key) ^ round);
	for (int i = 0; i < MAX_FILLER; i++)
		value.filler[i] = value.checksum + i;
	return value;
}

static void set(uint64_t tid, uint64_t round, char key)
{
	struct value value = value_of(tid, round, key);

	stackpulse_labels_set(&key, 1, &value, size_in(round));
}

/* Each round overwrites `a`, adds and deletes `b`, and holds `c` in a scope. */
static _Noreturn void *churn(void *unused)
{
	volatile struct progress progress = { MARK, 0 };
	uint64_t tid = gettid();

	(void)unused;
	for (uint64_t round = 1;; round++) {
		struct value scoped = value_of(tid, round, 'c');

		progress.round = round;
		set(tid, round, 'b');
		STACKPULSE_LABEL_SCOPE_BYTES("c", 1, &scoped, size_in(round));
		set(tid, round, 'a');
		stackpulse_labels_delete("b", 1);
		(void)progress.mark;
	}
}

static pid_t start_target(void)
{
	pid_t pid = fork();
	pthread_t thread;

	if (pid)
		return pid;
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	pthread_create(&thread, NULL, churn, NULL);
	churn(NULL);
}

/* 0 if the thread has not begun. */
static uint64_t round_of(const struct stackpulse_sample *sample)
{
	for (size_t i = 0; i < sample->segment_count; i++) {
		const uint64_t *words = (const void *)sample->stack[i].bytes;

		for (size_t j = 0; j + 1 < sample->stack[i].size / sizeof(*words); j++)
			if (words[j] == MARK)
				return words[j + 1];
	}
	return 0;
}

/* Returns whether the sample was of a thread in its loop. */
static bool check(const struct stackpulse_sample *sample)
{
	uint64_t round = round_of(sample), tid = sample->record->tid;
	bool has_a = false;

	if (round < 2 || sample->label_state == STACKPULSE_LABELS_UNREADABLE)
		return false;
	for (size_t i = 0; i < sample->label_count; i++) {
		const struct stackpulse_label *label = &sample->labels[i];
		struct value found = { 0 }, expected;

		if (label->key_size != 1 || label->value_size > sizeof(found))
			errx(1, "a label has a wrong size in round %lu", round);
		memcpy(&found, label->value, label->value_size);
		expected = value_of(found.tid, found.round, label->key[0]);
		if (label->value_size != size_in(found.round) ||
		    memcmp(&found, &expected, label->value_size) != 0)
			errx(1, "a label is torn in round %lu", round);
		if (found.tid != tid)
			errx(1, "thread %lu has a label of thread %lu", tid, found.tid);
		if (found.round != round && (label->key[0] != 'a' || found.round != round - 1))
			errx(1, "round %lu has a label of round %lu", round, found.round);
		has_a |= label->key[0] == 'a';
	}
	if (!has_a)
		errx(1, "round %lu lacks the label that is always set", round);
	return true;
}

int main(int argc, char **argv)
{
	const struct stackpulse_options options = { .size = sizeof(options),
						    .event = "cpu-clock",
						    .frequency = 4999 };
	unsigned long wanted = argc > 1 ? strtoul(argv[1], NULL, 10) : 0, checked = 0, others = 0;
	pid_t first = start_target(), second = start_target();
	const struct stackpulse_sample *sample;
	struct stackpulse_error error;
	struct stackpulse *capture;

	if (stackpulse_open(&options, &capture, &error) ||
	    stackpulse_attach(capture, first, 0, &error) ||
	    stackpulse_attach(capture, second, 0, &error) || stackpulse_start(capture, &error))
		errx(1, "%s", error.message);
	while (checked < wanted) {
		int result = stackpulse_next(capture, &sample, &error);

		if (result < 0)
			errx(1, "%s", error.message);
		if (!result)
			poll(&(struct pollfd){ stackpulse_fd(capture), POLLIN, 0 }, 1, -1);
		else if (check(sample))
			checked++;
		else if (++others > 100 + wanted / 100)
			errx(1, "%lu samples could not be checked", others);
	}
	printf("%lu samples are right, and %lu could not be checked\n", checked, others);
	stackpulse_close(capture);
	return 0;
}
