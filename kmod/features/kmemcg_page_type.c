// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Gone in 5.11. */
#include <linux/mm.h>

void *probe = PageKmemcg;
