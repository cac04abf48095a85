// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* An allocator that has OpenTelemetry's two probes itself. It announces blocks of a pool. */
#include <stdlib.h>

#include "heap/semaphores.h"
#include "labels/usdt.h"
#include "work.h"

__asm__(SP_USDT_BASE);

static char pool[10][1000];

static DISTINCT void take(int i)
{
	__asm__ volatile(SP_USDT(SP_HEAP_PROVIDER, SP_HEAP_ALLOC, 0, "8@%0 8@%1 8@%2")
			 :
			 : "r"(pool[i]), "r"(sizeof(pool[i])), "r"(5 * sizeof(pool[i])));
}

int main(void)
{
	void *volatile beneath;

	for (int i = 0; i < 10; i++)
		take(i);
	beneath = malloc(64 << 20);
	for (int i = 0; i < 4; i++)
		__asm__ volatile(SP_USDT(SP_HEAP_PROVIDER, SP_HEAP_FREE, 0, "8@%0")
				 :
				 : "r"(pool[i]));
	return !beneath;
}
