// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* New in 5.14. */
#include <linux/sched.h>

size_t probe = offsetof(struct task_struct, __state);
