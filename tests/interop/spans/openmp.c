// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Two parallel regions, which run 30 and 7 times. */
#include "../../spans/spin.h"

SPINNER(work)

static void often(void)
{
#pragma omp parallel num_threads(2)
	work(1000000);
}

static void seldom(void)
{
#pragma omp parallel num_threads(2)
	work(2000000);
}

int main(void)
{
	for (int i = 0; i < 30; i++)
		often();
	for (int i = 0; i < 7; i++)
		seldom();
	return 0;
}
