/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* A place to probe in this very program, and a fork of it that goes there when it is told to. */
#pragma once

#include "sample.h"

#ifdef __x86_64__
#define FIRST_REGISTER 5
#define SECOND_REGISTER 4
#else
#define FIRST_REGISTER 0
#define SECOND_REGISTER 1
#endif

#define ID 77
#define CALLS 100

struct given {
	int32_t words[4];
	const void *self;
};

void place(uint64_t number, const int32_t *words);
extern const uint8_t place_code[];
extern volatile uint16_t semaphore;
extern struct given given;

void call_place(uint64_t times);

struct stackpulse_probe probe_with(uint32_t flags);
int add_probe(int capture, struct stackpulse_probe probe);
int add_probe_in(int capture, int file, struct stackpulse_probe probe);
/* A negative @on is left out. */
int change_probe(int capture, uint8_t number, int on);
struct stackpulse_probe_counts probe_counts(int capture);

/* Running, with no event. */
int capture_with(struct stackpulse_probe probe, uint32_t ring_size);
int plain_capture(void);

/* These are for a fork of this process, which is never a target itself. */
uint16_t word_in(pid_t pid, const volatile void *address);
bool has_breakpoint(pid_t pid);
void assert_probed(pid_t pid, bool expected);

enum order {
	CALL = 1,
	FORK,
	RENAME,
};

/* A body that carries out each order(), which returns its answer. */
void obey(void *unused);
uint64_t order(enum order what);
pid_t attached_servant(int capture, uint32_t flags);

/* Stops the capture, and has @check look at each hit. Returns their count. */
uint64_t read_hits(int capture, void (*check)(const struct sample *sample));
void check_bare_hit(const struct sample *sample);
