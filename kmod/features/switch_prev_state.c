// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* New in 5.18. */
#include <trace/events/sched.h>

void probe(void)
{
	trace_sched_switch(false, NULL, NULL, 0);
}
