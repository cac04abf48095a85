// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Prints a running process's labelled samples until it exits: labelled_samples PID */
#include <ctype.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#include <stackpulse/stackpulse.h>

/* Labels and names are any bytes that the target chose. */
static void print_escaped(const char *bytes, size_t size)
{
	for (size_t i = 0; i < size; i++)
		printf(isgraph((unsigned char)bytes[i]) ? "%c" : "\\x%02x",
		       (unsigned char)bytes[i]);
}

static void print_sample(const struct stackpulse_sample *sample)
{
	printf("%llu cpu=%u tid=%u", sample->record->header.time, sample->record->cpu,
	       sample->record->tid);
	for (size_t i = 0; i < sample->label_count; i++) {
		putchar(' ');
		print_escaped(sample->labels[i].key, sample->labels[i].key_size);
		putchar('=');
		print_escaped(sample->labels[i].value, sample->labels[i].value_size);
	}
	putchar('\n');
}

static int follow(struct stackpulse *capture, int pid, struct stackpulse_error *error)
{
	struct pollfd ready = { .fd = stackpulse_fd(capture), .events = POLLIN };
	const struct stackpulse_sample *sample;
	int running, result;

	do {
		poll(&ready, 1, -1);
		running = kill(pid, 0) == 0;
		while ((result = stackpulse_next(capture, &sample, error)) > 0)
			if (sample->label_count)
				print_sample(sample);
		fflush(stdout);
	} while (running && result == 0);
	return result;
}

int main(int argc, char **argv)
{
	struct stackpulse_error error;
	struct stackpulse *capture;
	int pid = argc == 2 ? atoi(argv[1]) : 0;
	int failed;

	if (pid <= 0) {
		fprintf(stderr, "usage: %s PID\n", argv[0]);
		return 2;
	}
	failed = stackpulse_open(NULL, &capture, &error) ||
		 stackpulse_attach(capture, pid, STACKPULSE_ATTACH_CHILDREN, &error) ||
		 stackpulse_start(capture, &error) || follow(capture, pid, &error);
	if (failed)
		fprintf(stderr, "%s\n", error.message);
	stackpulse_close(capture);
	return failed;
}
