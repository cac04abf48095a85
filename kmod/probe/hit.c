// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Turns a hit into a record. It runs in the thread that met the breakpoint. */
#include <linux/ktime.h>
#include <linux/percpu.h>
#include <linux/random.h>

#include "capture.h"
#include "probe.h"

static void add_hit(struct sp_draft *draft, struct sp_probe *probe, const struct pt_regs *regs)
{
	const struct stackpulse_probe *request = &probe->request;
	struct stackpulse_section *section;
	struct stackpulse_hit *hit;

	section = sp_section_open(draft, STACKPULSE_SECTION_HIT,
				  sizeof(*hit) + request->argument_count * sizeof(u64));
	if (!section)
		return;
	hit = (struct stackpulse_hit *)(section + 1);
	hit->id = request->id;
	hit->valid = sp_arguments_read(request, regs, (u64 *)(hit + 1));
	hit->lost = atomic64_read(&probe->lost);
	sp_section_close(draft, section);
}

static bool record(struct sp_probe *probe, struct sp_cpu *cpu, struct sp_member *member,
		   const struct pt_regs *regs)
{
	u32 flags = probe->request.flags;
	bool is_sample = flags & STACKPULSE_PROBE_SAMPLES;
	bool has_user_state = flags & (STACKPULSE_PROBE_LABELS | STACKPULSE_PROBE_STACK);
	struct stackpulse_sample_record *sample;
	struct sp_draft draft;
	struct sp_hit hit;

	sample = is_sample ? sp_ring_begin(&cpu->ring, &draft)
			   : sp_ring_begin_other(&cpu->ring, &draft, STACKPULSE_RECORD_HIT,
						 sizeof(*sample));
	if (!sample)
		return false;
	sp_hit_init(&hit, probe->capture, member, current);
	hit.flags = 0;
	sp_sample_fill(sample, sizeof(*sample), cpu, &hit);
	add_hit(&draft, probe, regs);
	if (has_user_state) {
		sp_sample_add_user_state(cpu, &draft, sample, &hit, current,
					 flags & STACKPULSE_PROBE_STACK);
	} else {
		sample->user_state = STACKPULSE_USER_NOT_ASKED;
		/* Its turn for the command line passes to the next record. */
		if (hit.wants_cmdline)
			WRITE_ONCE(member->cmdline_due, jiffies);
	}
	if (!is_sample)
		return sp_ring_commit_other(&cpu->ring, &draft);
	sp_ring_commit(&cpu->ring, &draft);
	return !draft.overflowed;
}

static void take(struct sp_probe *probe, struct sp_member *member, const struct pt_regs *regs)
{
	struct sp_gate *gate = probe->gate;
	unsigned long irq_flags;
	struct sp_cpu *cpu;
	u64 start_ns;

	/* A timer's sample then waits for the ring, and is not lost. */
	local_irq_save(irq_flags);
	start_ns = gate ? ktime_get_mono_fast_ns() : 0;
	cpu = probe->capture->cpus[smp_processor_id()];
	if (cpu && record(probe, cpu, member, regs)) {
		this_cpu_inc(*probe->recorded);
	} else {
		atomic64_inc(&probe->lost);
		if (gate)
			sp_gate_shut(gate, start_ns);
	}
	if (gate)
		sp_gate_charge(gate, start_ns);
	local_irq_restore(irq_flags);
}

bool sp_probe_hit(struct sp_probe *probe, struct pt_regs *regs)
{
	struct sp_capture *capture = probe->capture;
	u32 period = probe->request.period;
	struct sp_member *member = NULL;

	rcu_read_lock();
	/* A thread that is no target pays for its trap too. */
	if (READ_ONCE(capture->probes.running) && sp_probe_is_on(probe) &&
	    (!probe->gate || sp_gate_pass(probe->gate, probe->request.trap_ns)))
		member = sp_targets_match(&capture->targets, current);
	if (member && !READ_ONCE(probe->is_spare) &&
	    (period <= 1 || !reciprocal_scale(get_random_u32(), period)))
		take(probe, member, regs);
	rcu_read_unlock();
	return member;
}
