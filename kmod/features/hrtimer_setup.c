// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* New in 6.13. */
#include <linux/hrtimer.h>

void *probe = hrtimer_setup;
