/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * Keeps what a naming child has unpacked, for the children after it. A recorder that runs on meets
 * a few new addresses of the kernel and of libc in each round, and unpacking is most of that work.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* In the recorder, before it forks a round's child and while none runs. Empties it now and then. */
void stash_prepare(void);

/* In that child. No other process finds or puts anything, so they need no lock. */
void stash_enter(void);

/* For what is made from these bytes. 0 outside such a child, and then the others do nothing. */
uint64_t stash_key(const void *bytes, size_t size);

/* The last that was put, or NULL. It is read-only, and lasts as long as this process. */
const void *stash_find(uint64_t key, size_t *size);

/* Copies @bytes if there is room. */
void stash_put(uint64_t key, const void *bytes, size_t size);
