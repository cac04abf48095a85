/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * What spctl relies on in the library, to time tasks. There are two USDT probes:
 *
 *   stackpulse:labels_swap(set)   before that set, or for NULL the thread's own, becomes current
 *   stackpulse:labels_free(set)   before a set is freed
 */
#pragma once

#define SP_LABELS_PROVIDER "stackpulse"
#define SP_LABELS_SWAP "labels_swap"
#define SP_LABELS_FREE "labels_free"

/* Where a set has these fields, each of eight bytes. */
#define SP_LABELS_COUNT_OFFSET 8
#define SP_LABELS_OUTER_OFFSET 24
#define SP_LABELS_WAS_CURRENT_OFFSET 32
