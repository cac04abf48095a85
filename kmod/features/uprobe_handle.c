// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* New in 6.12, with a registration that returns the uprobe, and a filter that takes no context. */
#include <linux/uprobes.h>

void *probe = uprobe_unregister_nosync;
