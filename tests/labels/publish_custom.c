// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "../workloads/label_writer.h"
#include "publish.h"

/* Not literals, whose page a forked child would lack. */
static __thread char key[] = "case", value[2];

void publish(char letter)
{
	label_remove(key);
	value[0] = letter;
	if (letter)
		label_put(key, value);
}
