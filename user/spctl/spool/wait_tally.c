// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "spool/wait_tally.h"

struct wait_tally spool_tally_waits(const struct spool *spool)
{
	struct wait_tally tally = { 0 };

	for (size_t i = 0; i < spool->waits->len; i++) {
		const struct spool_wait *wait = spool_wait_at(spool, i);
		const struct spool_sample sample = { .stack = wait->stack, .labels = wait->labels };

		spool_tally_add(&tally.all, spool, &sample);
		tally.blocked_ns += spool_wait_charge(wait, wait->blocked_ns);
		tally.runnable_ns += spool_wait_charge(wait, wait->runnable_ns);
		tally.sampled += spool_wait_is_sampled(wait);
		tally.before_attach += !!(wait->flags & SPOOL_WAIT_BEFORE_ATTACH);
		tally.unfinished += !!(wait->flags & SPOOL_WAIT_UNFINISHED);
		tally.with_waker += !!wait->waker_thread;
	}
	return tally;
}
