// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Compiles on no kernel, so that a compiler that takes anything cannot pass for a feature. */
#include <linux/mm.h>

void *probe = stackpulse_is_in_no_header;
