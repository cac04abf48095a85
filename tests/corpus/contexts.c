// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Enters new coroutines again and again, by swapcontext() and by setcontext(). */
#include <stdio.h>
#include <stdlib.h>
#include <ucontext.h>

#include "corpus.h"

static ucontext_t coroutines[2], origin, *next;

static DISTINCT void in_coroutine(void)
{
	next = next == coroutines ? coroutines + 1 : &origin;
	setcontext(next);
	KEEP_FRAME();
}

int main(int argc, char **argv)
{
	static char stacks[2][1 << 14];

	puts("main\nin_coroutine");
	allow(argc > 1 ? strtoull(argv[1], NULL, 10) : 0);
	getcontext(&coroutines[0]);
	getcontext(&coroutines[1]);
	while (busy()) {
		for (int i = 0; i < 2; i++) {
			coroutines[i].uc_stack =
				(stack_t){ .ss_sp = stacks[i], .ss_size = sizeof(stacks[i]) };
			makecontext(&coroutines[i], in_coroutine, 0);
		}
		next = coroutines;
		swapcontext(&origin, next);
	}
	return 0;
}
