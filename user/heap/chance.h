/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The arithmetic of sampling by bytes, without libm. */
#pragma once

#include <stdint.h>

#pragma GCC visibility push(hidden)

/* The whole bytes before the next sample, from an exponential distribution. */
uint64_t sp_draw_distance(uint64_t *generator, uint64_t mean);

/* The bytes that a sampled block stands for: its size over its chance of being sampled. */
uint64_t sp_weigh_block(uint64_t size, uint64_t mean);

#pragma GCC visibility pop
