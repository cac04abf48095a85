/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef STACKPULSE_COST_H
#define STACKPULSE_COST_H

#include <linux/ktime.h>
#include <linux/minmax.h>

/* Work that seems to take longer was held up by a hypervisor. */
#define SP_LONGEST_COST_NS NSEC_PER_MSEC

/* What to charge a budget for work that began at @start_ns, and ran with interrupts off. */
static inline u64 sp_cost_since(u64 start_ns)
{
	return clamp_t(s64, ktime_get_mono_fast_ns() - start_ns, 0, SP_LONGEST_COST_NS);
}

#endif
