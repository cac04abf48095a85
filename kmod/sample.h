/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef STACKPULSE_SAMPLE_H
#define STACKPULSE_SAMPLE_H

#include <linux/irq_work.h>
#include <linux/sched.h>

#include "targets.h"

struct sp_cpu;

/* The thread that an overflow hit. */
struct sp_hit {
	struct sp_identity identity;
	struct sp_label_sources sources;
	u64 cgroup;
	u32 tid;
	bool wants_cmdline;
	u16 flags; /* STACKPULSE_SAMPLE_* */
	char comm[sizeof_field(struct stackpulse_sample_record, comm)];
};

/* The kernel half of a sample whose user half an NMI could not read. */
struct sp_deferred {
	struct irq_work work;
	const struct task_struct *task; /* only compared; NULL while the slot is free */
	struct sp_hit hit;
	unsigned int frame_count;
	unsigned long frames[STACKPULSE_MAX_KERNEL_FRAMES];
};

void sp_sample_init(struct sp_cpu *cpu);
void sp_sample(struct sp_cpu *cpu, struct pt_regs *regs);
void sp_sample_drain(struct sp_cpu *cpu);

#endif
