// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* New in 6.13. */
#include <linux/uprobes.h>

int probe(struct uprobe_consumer *consumer)
{
	return consumer->handler(consumer, NULL, NULL);
}
