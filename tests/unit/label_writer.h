/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What the label writer's tests share. The linker sends the library's allocations through here. */
#pragma once

#include <malloc.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <glib.h>

#include "stackpulse/labels.h"

/* The ABI, as a profiler knows it. */
struct abi_label {
	size_t key_size;
	const char *key;
	size_t value_size;
	const char *value;
};

struct abi_set {
	const struct abi_label *labels;
	size_t count;
};

extern __thread const struct abi_set *custom_labels_current_set;

static struct {
	long allocations;
	long live;
	long failing; /* the number of the allocation that fails */
	void (*at_thread_exit)(void *);
} heap;

void *real_calloc(size_t count, size_t size) __asm__("__real_calloc");
void real_free(void *memory) __asm__("__real_free");
int real_key_create(pthread_key_t *key,
		    void (*destructor)(void *)) __asm__("__real_pthread_key_create");
void *counted_calloc(size_t count, size_t size) __asm__("__wrap_calloc");
void *counted_malloc(size_t size) __asm__("__wrap_malloc");
void counted_free(void *memory) __asm__("__wrap_free");
int noted_key_create(pthread_key_t *key,
		     void (*destructor)(void *)) __asm__("__wrap_pthread_key_create");

void *counted_calloc(size_t count, size_t size)
{
	if (++heap.allocations == heap.failing)
		return NULL;
	heap.live++;
	return real_calloc(count, size);
}

/* Spoils its start, in few enough instructions to step through. */
static void *spoil(void *memory)
{
	size_t words = MIN(malloc_usable_size(memory) / 8, 16);

	for (size_t i = 0; memory && i < words; i++)
		((volatile uint64_t *)memory)[i] = 0xa5a5a5a5a5a5a5a5;
	return memory;
}

void *counted_malloc(size_t size)
{
	return spoil(counted_calloc(1, size));
}

void counted_free(void *memory)
{
	heap.live -= !!memory;
	real_free(spoil(memory));
}

int noted_key_create(pthread_key_t *key, void (*destructor)(void *))
{
	heap.at_thread_exit = destructor;
	return real_key_create(key, destructor);
}
