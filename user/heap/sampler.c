// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "sampler.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "chance.h"
#include "labels/usdt.h"

__attribute__((section(".probes"))) uint16_t sp_heap_alloc_semaphore, sp_heap_free_semaphore;
__asm__(SP_USDT_BASE);

__thread uint64_t sp_bytes_left;
static __thread uint64_t generator; /* 0 until it is seeded */
static uint64_t known_interval;
static uint64_t fixed_seed; /* 0 unless one is given; each thread and each fork moves it on */

/* What glibc's pthread_atfork() is made of. Weak, so that musl loads the same file. */
/* NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
int __register_atfork(void (*prepare)(void), void (*parent)(void), void (*child)(void), void *owner)
	__attribute__((weak));

void sp_heap_complain(const char *message)
{
	while (write(STDERR_FILENO, message, strlen(message)) < 0 && errno == EINTR)
		continue;
}

/* Returns 0 if it is malformed or out of range. */
static uint64_t parse_interval(const char *text)
{
	static const char units[] = "kKmMgG";
	uint64_t bytes = 0;
	const char *unit;

	for (; *text >= '0' && *text <= '9' && bytes <= SP_HEAP_MAX_INTERVAL; text++)
		bytes = bytes * 10 + (*text - '0');
	unit = *text && bytes <= SP_HEAP_MAX_INTERVAL ? strchr(units, *text) : NULL;
	if (unit) {
		bytes <<= 10 * ((unit - units) / 2 + 1);
		text += 1 + (text[1] == 'i');
	}
	text += *text == 'B' || *text == 'b';
	return *text || bytes > SP_HEAP_MAX_INTERVAL ? 0 : bytes;
}

/* Other libraries' constructors may allocate before ours has run. */
static uint64_t interval(void)
{
	uint64_t bytes = __atomic_load_n(&known_interval, __ATOMIC_RELAXED);
	const char *text;

	if (bytes)
		return bytes;
	text = getenv(SP_HEAP_INTERVAL_VARIABLE);
	bytes = text && *text ? parse_interval(text) : SP_HEAP_DEFAULT_INTERVAL;
	if (!bytes)
		sp_heap_complain("stackpulse: " SP_HEAP_INTERVAL_VARIABLE
				 " must be from 1 to 1G, as in 64K; using 512K\n");
	bytes = bytes ?: SP_HEAP_DEFAULT_INTERVAL;
	/* The loader allocates before libc has an environment. */
	if (environ)
		__atomic_store_n(&known_interval, bytes, __ATOMIC_RELAXED);
	return bytes;
}

/* Or else all children of one parent would sample the same blocks. */
static void forget_distance(void)
{
	generator = sp_bytes_left = 0;
}

static uint64_t next_fixed_seed(void)
{
	return __atomic_add_fetch(&fixed_seed, 0xd1342543de82ef95, __ATOMIC_RELAXED);
}

static void note_fork(void)
{
	if (__atomic_load_n(&fixed_seed, __ATOMIC_RELAXED))
		next_fixed_seed();
}

__attribute__((constructor)) static void start(void)
{
	int (*at_fork)(void (*)(void), void (*)(void), void (*)(void));
	const char *text = getenv(SP_HEAP_SEED_VARIABLE);

	for (; text && *text; text++)
		fixed_seed = fixed_seed * 257 + (unsigned char)*text;
	/* The loader's allocations may have drawn one already. */
	if (fixed_seed)
		forget_distance();
	interval();
	if (__register_atfork)
		__register_atfork(note_fork, NULL, forget_distance, NULL);
	else if ((at_fork = dlsym(RTLD_DEFAULT, "pthread_atfork")))
		at_fork(note_fork, NULL, forget_distance);
}

static void seed(void)
{
	struct timespec now;

	if (__atomic_load_n(&fixed_seed, __ATOMIC_RELAXED)) {
		generator = next_fixed_seed();
		return;
	}
	clock_gettime(CLOCK_MONOTONIC, &now);
	generator = ((uintptr_t)&generator * 0x2545f4914f6cdd1d ^ (uint64_t)getpid() << 40) +
		    now.tv_sec * 1000000000ULL + now.tv_nsec;
}

void sp_heap_end_distance(void *block, size_t size, uint64_t left)
{
	if (!generator) {
		seed();
		left = sp_draw_distance(&generator, interval());
	}
	if (size <= left) {
		sp_bytes_left = left - size;
		return;
	}
	sp_bytes_left = sp_draw_distance(&generator, interval());
	if (block)
		sp_heap_allocated(block, size);
}

/* These two are never inlined, so that each probe has one place. */

__attribute__((noinline)) size_t sp_heap_freed(void *block)
{
	size_t size = sp_blocks_remove(block);

	if (size)
		__asm__ volatile(
			SP_USDT(SP_HEAP_PROVIDER, SP_HEAP_FREE, sp_heap_free_semaphore, "8@%0")
			:
			: "r"(block)
			: "memory");
	return size;
}

__attribute__((noinline)) void sp_heap_allocated(void *block, size_t size)
{
	uint64_t weight = sp_weigh_block(size, interval());
	int saved_errno = errno;

	/* Its address may have been given back through a call that is the allocator's own. */
	sp_heap_release(block);
	if (sp_blocks_add(block, size))
		__asm__ volatile(SP_USDT(SP_HEAP_PROVIDER, SP_HEAP_ALLOC, sp_heap_alloc_semaphore,
					 "8@%0 8@%1 8@%2 8@%3")
				 :
				 : "r"(block), "r"(size), "r"(weight), "r"(&sp_block_table)
				 : "memory");
	errno = saved_errno;
}
