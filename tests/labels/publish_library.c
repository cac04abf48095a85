// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include <stackpulse/labels.h>

#include "publish.h"

void publish(char letter)
{
	if (letter)
		stackpulse_labels_set("case", 4, &letter, 1);
	else
		stackpulse_labels_delete("case", 4);
}
