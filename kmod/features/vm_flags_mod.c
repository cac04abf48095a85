// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* New in 6.3, and backported by some distributions. */
#include <linux/mm.h>

void *probe = vm_flags_mod;
