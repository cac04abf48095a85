/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * What spctl relies on in the library, to time tasks. There are three USDT probes:
 *
 *   stackpulse:labels_swap(set)   before that set, or for NULL the thread's own, becomes current
 *   stackpulse:labels_free(set)   before a set is freed
 *   stackpulse:labels_resumed(set, left_ns, away_ns, interval_ns)
 *                                 after the swap that ends a suspension, with a chance of away_ns
 *                                 in interval_ns; so at most about 300 times a second
 *
 * Sets are timed only while the last one's semaphore is raised.
 */
#pragma once

#define SP_LABELS_PROVIDER "stackpulse"
#define SP_LABELS_SWAP "labels_swap"
#define SP_LABELS_FREE "labels_free"
#define SP_LABELS_RESUMED "labels_resumed"

/* Where a set has these fields, each of eight bytes. */
#define SP_LABELS_COUNT_OFFSET 8
#define SP_LABELS_OUTER_OFFSET 24
#define SP_LABELS_LEFT_OFFSET 32

/* The last is when it left a thread; or 0 until it has been current; or else this. */
#define SP_LABELS_UNTIMED 1
