// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "chance.h"

#include <math.h>

/* Past this many means, a block is as good as sure to be sampled. */
#define CERTAIN 40

/* SplitMix64, which takes any seed. */
static uint64_t next_random(uint64_t *generator)
{
	uint64_t bits = *generator += 0x9e3779b97f4a7c15;

	bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
	bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
	return bits ^ bits >> 31;
}

/* Of @bits / 2^64. The series is that of artanh, at no more than a third. */
static double negative_log(uint64_t bits)
{
	int halvings = __builtin_clzll(bits);
	double rest = (double)(bits << halvings) * 0x1p-64;
	double ratio = (1 - rest) / (1 + rest), sum = 0;

	for (int odd = 21; odd > 0; odd -= 2)
		sum = sum * ratio * ratio + 1.0 / odd;
	return halvings * M_LN2 + 2 * ratio * sum;
}

uint64_t sp_draw_distance(uint64_t *generator, uint64_t mean)
{
	return (uint64_t)(negative_log(next_random(generator) | 1) * (double)mean);
}

/* 1 - exp(-@means): by its series for a small part of the block, which is then doubled. */
static double chance_of(double means)
{
	int doublings = 0;
	double chance;

	for (; means > 0x1p-10; doublings++)
		means /= 2;
	chance = means * (1 - means / 2 * (1 - means / 3 * (1 - means / 4)));
	while (doublings--)
		chance *= 2 - chance;
	return chance;
}

uint64_t sp_weigh_block(uint64_t size, uint64_t mean)
{
	if (size / mean >= CERTAIN)
		return size;
	return (uint64_t)((double)size / chance_of((double)size / (double)mean) + 0.5);
}
