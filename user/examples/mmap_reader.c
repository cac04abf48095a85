// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Prints a running process's labelled samples until it exits: mmap_reader PID
 * Needs abi.h and libc alone: spctl steers the capture, and this program reads its rings in place.
 */
#define _GNU_SOURCE 1
#include <ctype.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <stackpulse/abi.h>

#define ROUND_UP(size, unit) (((size) + (unit)-1) / (unit) * (unit))

struct ring {
	const struct stackpulse_ring_status *status;
	struct stackpulse_ring_reader *reader;
	const char *data;
};

/* Returns spctl's standard output once the capture runs. */
static int start_spctl(int device, const char *pid)
{
	char descriptor[16], line[8];
	int output[2];
	pid_t child;

	snprintf(descriptor, sizeof(descriptor), "%d", device);
	if (pipe2(output, O_CLOEXEC) || (child = fork()) < 0)
		err(1, "cannot start spctl");
	if (child == 0) {
		dup2(output[1], STDOUT_FILENO);
		execlp("spctl", "spctl", "attach", "--device-fd", descriptor, "--pid", pid, NULL);
		err(1, "cannot run spctl");
	}
	close(output[1]);
	/* Without "ready", spctl has said what went wrong. */
	if (read(output[0], line, sizeof(line)) <= 0)
		exit(1);
	return output[0];
}

static void *map_region(int device, int cpu, enum stackpulse_region region, size_t size)
{
	int protection = PROT_READ | (region == STACKPULSE_REGION_READER ? PROT_WRITE : 0);

	return mmap(NULL, size, protection, MAP_SHARED, device,
		    STACKPULSE_MMAP_OFFSET(cpu, region));
}

static struct ring *map_rings(int device, size_t *count)
{
	struct ring *rings = NULL, ring;

	for (int cpu = 0;; cpu++) {
		ring.status = map_region(device, cpu, STACKPULSE_REGION_STATUS, getpagesize());
		if (ring.status == MAP_FAILED && errno == ERANGE)
			return rings;
		if (ring.status == MAP_FAILED && errno == ENXIO)
			continue;
		if (ring.status == MAP_FAILED)
			err(1, "cannot map the status of CPU %d", cpu);
		ring.reader = map_region(device, cpu, STACKPULSE_REGION_READER, getpagesize());
		ring.data =
			map_region(device, cpu, STACKPULSE_REGION_DATA, 2 * ring.status->data_size);
		rings = reallocarray(rings, *count + 1, sizeof(ring));
		if (ring.reader == MAP_FAILED || ring.data == MAP_FAILED || !rings)
			err(1, "cannot map the ring of CPU %d", cpu);
		rings[(*count)++] = ring;
	}
}

/* Labels are any bytes that the target chose. */
static void print_escaped(char separator, const char *bytes, size_t size)
{
	putchar(separator);
	for (size_t i = 0; i < size; i++)
		printf(isgraph((unsigned char)bytes[i]) ? "%c" : "\\x%02x",
		       (unsigned char)bytes[i]);
}

static void print_labels(const char *at, const char *end)
{
	while (at < end) {
		const struct stackpulse_label_entry *label = (const void *)at;
		const char *key = at + sizeof(*label);

		print_escaped(' ', key, label->key_size);
		print_escaped('=', key + label->key_size, label->value_size);
		at = key + ROUND_UP(label->key_size + label->value_size, 4);
	}
}

static void print_sample(const struct stackpulse_sample_record *sample)
{
	const char *at = (const char *)sample + sample->sections;

	while (at < (const char *)sample + sample->header.size) {
		const struct stackpulse_section *section = (const void *)at;
		const char *body = at + sizeof(*section);

		if (section->type == STACKPULSE_SECTION_LABELS && section->size) {
			printf("%llu cpu=%u tid=%u", sample->header.time, sample->cpu, sample->tid);
			print_labels(body, body + section->size);
			putchar('\n');
		}
		at = body + ROUND_UP(section->size, 8);
	}
}

static void drain(const struct ring *ring)
{
	__u64 head = __atomic_load_n(&ring->status->head, __ATOMIC_ACQUIRE);
	__u64 tail = ring->reader->tail;

	while (tail < head) {
		const void *at = ring->data + tail % ring->status->data_size;
		const struct stackpulse_record *record = at;

		if (record->type == STACKPULSE_RECORD_SAMPLE)
			print_sample(at);
		tail += record->size;
	}
	__atomic_store_n(&ring->reader->tail, tail, __ATOMIC_RELEASE);
}

int main(int argc, char **argv)
{
	struct pollfd waits[2] = { { .events = POLLIN } };
	struct pollfd *device = &waits[0], *spctl = &waits[1];
	struct ring *rings;
	size_t count = 0;
	int status;

	if (argc != 2)
		errx(2, "usage: %s PID", argv[0]);
	device->fd = open(STACKPULSE_DEVICE, O_RDWR);
	if (device->fd < 0)
		err(1, "cannot open %s (`spctl doctor` says what to do)", STACKPULSE_DEVICE);
	spctl->fd = start_spctl(device->fd, argv[1]);
	rings = map_rings(device->fd, &count);

	/* The device hangs up when the capture stops, and the pipe if spctl is killed first. */
	do {
		poll(waits, 2, 100);
		for (size_t i = 0; i < count; i++)
			drain(&rings[i]);
		fflush(stdout);
	} while (!((device->revents | spctl->revents) & POLLHUP));
	free(rings);
	return wait(&status) < 0 || status != 0;
}
