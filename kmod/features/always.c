// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Compiles on every kernel, so that a broken compiler cannot pass for a missing feature. */
#include <linux/mm.h>

void *probe = vm_insert_page;
