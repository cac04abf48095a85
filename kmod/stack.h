/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef STACKPULSE_STACK_H
#define STACKPULSE_STACK_H

#include <stackpulse/abi.h>

#include "thread.h"

struct sp_draft;

void sp_stack_copy(struct sp_draft *draft, struct stackpulse_sample_record *sample,
		   const struct sp_thread *thread, unsigned long sp, u32 cap);

#endif
