// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "test.h"

#include <inttypes.h>
#include <sys/prctl.h>
#include <time.h>

#include "capture.h"
#include "labels.h"
#include "machine.h"
#include "process.h"

static int first_free_descriptor;

int set_up(void **state UNUSED)
{
	alarm(HANG_SECONDS);
	first_free_descriptor = dup(STDOUT_FILENO);
	close(first_free_descriptor);
	labels_reset();
	return prctl(PR_SET_CHILD_SUBREAPER, 1);
}

int tear_down(void **state UNUSED)
{
	alarm(HANG_SECONDS);
	end_all_children();
	unmap_regions();
	disconnect();
	close_range(first_free_descriptor, ~0U, 0);
	restore_machine();
	return 0;
}

void abort_on_failure(void)
{
	setenv("CMOCKA_TEST_ABORT", "1", 1);
}

uint64_t random_seed(void)
{
	const char *text = getenv("STACKPULSE_SEED");
	uint64_t seed = text ? strtoull(text, NULL, 0) : 1;

	print_message("# STACKPULSE_SEED=%" PRIu64 "\n", seed);
	return seed;
}

uint64_t random_next(uint64_t *generator)
{
	unsigned short words[4];
	uint64_t value;

	memcpy(words, generator, sizeof(words));
	value = (uint64_t)nrand48(words) << 33;
	value ^= (uint64_t)nrand48(words) << 16;
	value ^= (uint64_t)nrand48(words) >> 8;
	memcpy(generator, words, sizeof(words));
	return value;
}

unsigned int scaled_count(unsigned int count)
{
	const char *percent = getenv("STACKPULSE_PERCENT");
	unsigned int scaled = percent ? count * strtoul(percent, NULL, 10) / 100 : count;

	print_message("# %u of %u\n", scaled, count);
	assert_int_not_equal(scaled, 0);
	return scaled;
}

uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000ULL + now.tv_nsec;
}
