/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * What spctl relies on in the preload library. The two USDT probes are OpenTelemetry's, so any
 * other producer of them works too.
 *
 *   otel_memory:alloc(pointer, size, weighted_bytes)   after a sampled block was obtained
 *   otel_memory:free(pointer)                          before such a block is released
 *
 * A sample stands for weighted_bytes bytes, and for weighted_bytes / size objects. Blocks of no
 * bytes are never sampled. A realloc is a free and an allocation; if it fails, the old block is
 * announced again. Blocks are sampled only while the semaphore of alloc is raised. A free may name
 * a block that was sampled for an earlier listener, or in the parent before a fork.
 */
#pragma once

/* It is in the folder stackpulse, beside spctl in a build and under LIBDIR once installed. */
#define SP_HEAP_LIBRARY "libstackpulse-heap.so"

#define SP_HEAP_PROVIDER "otel_memory"
#define SP_HEAP_ALLOC "alloc"
#define SP_HEAP_FREE "free"

/* The mean distance between samples: bytes, or a number with K, M or G. Read as a program starts.
 */
#define SP_HEAP_INTERVAL_VARIABLE "STACKPULSE_HEAP_INTERVAL"
#define SP_HEAP_DEFAULT_INTERVAL (512 << 10)
#define SP_HEAP_MAX_INTERVAL (1 << 30)

/* Any text. Threads that begin in the same order then draw the same distances in each run. */
#define SP_HEAP_SEED_VARIABLE "STACKPULSE_HEAP_SEED"
