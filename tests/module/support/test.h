/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What every test of the module starts from. They run as root in a guest. */
#pragma once

#include <errno.h>
#include <fcntl.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cmocka.h>
#include <stackpulse/abi.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)
#define PAGE ((size_t)getpagesize())
#define UNUSED __attribute__((unused))
#define HANG_SECONDS 120

#define TEST(name) static void name(void **state UNUSED)
#define LISTED_WITH(name, clean_up) cmocka_unit_test_setup_teardown(name, set_up, clean_up)
#define LISTED(name) LISTED_WITH(name, tear_down)

/* No time limit, which a starved emulator would miss: the alarm ends a wait that is in vain. */
#define WAIT_UNTIL(condition) \
	while (!(condition))  \
	usleep(1000)

#define assert_fails(call, expected)                 \
	do {                                         \
		long result = (long)(call);          \
		assert_int_equal(result, -1);        \
		assert_int_equal(errno, (expected)); \
	} while (0)

#define skip_because(reason)                       \
	do {                                       \
		print_message("# %s\n", (reason)); \
		skip();                            \
	} while (0)

int set_up(void **state);
/* Ends the test's processes and captures, and leaves the guest as it was. */
int tear_down(void **state);

/* cmocka can jump out of a test only in the thread that runs it. */
void abort_on_failure(void);

/* From STACKPULSE_SEED, and printed. */
uint64_t random_seed(void);
uint64_t random_next(uint64_t *generator);
#define RANDOM_OF(generator, array) ((array)[random_next(generator) % ARRAY_SIZE(array)])

/* @count, scaled by STACKPULSE_PERCENT if that is set, and printed. */
unsigned int scaled_count(unsigned int count);

uint64_t now_ns(void);
