// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Follows the chains of a hash table. tests/cli/regression.bats changes one of its lines. */
#include <stdio.h>

#define SLOTS 256
#define ROUNDS 300000

static unsigned long slots[SLOTS];
static volatile unsigned long slot_count = SLOTS;

static inline unsigned long slot_of(unsigned long hash, unsigned long count)
{
	return hash & (count - 1);
}

static __attribute__((noinline)) unsigned long probe(unsigned long key, unsigned long count)
{
	for (int step = 0; step < 100; step++)
		key = (slot_of(key, count) + slots[step]) ^ key >> 7;
	return key;
}

static __attribute__((noinline)) unsigned long mix(unsigned long key)
{
	for (int step = 0; step < 50; step++)
		key = key * 0x9e3779b97f4a7c15 + (key >> 29);
	return key;
}

int main(void)
{
	unsigned long key = 1;

	for (int i = 0; i < SLOTS; i++)
		slots[i] = key = mix(key);
	for (int i = 0; i < ROUNDS; i++)
		key = probe(mix(key), slot_count);
	printf("%lx\n", key);
	return 0;
}
