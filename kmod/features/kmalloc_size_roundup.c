// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* New in 6.1. */
#include <linux/slab.h>

void *probe = kmalloc_size_roundup;
