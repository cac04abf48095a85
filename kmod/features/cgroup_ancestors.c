// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* New in 6.1. */
#include <linux/cgroup.h>

size_t probe = offsetof(struct cgroup, ancestors);
