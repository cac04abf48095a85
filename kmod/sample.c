// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Turns an overflow into a sample. This may run in NMI: it takes no lock, allocates nothing,
 * faults nothing in, and its work is bounded.
 */
#include <linux/hardirq.h>
#include <linux/pid_namespace.h>
#include <linux/sched/task_stack.h>
#include <linux/sizes.h>
#include <linux/string.h>
#include <asm/word-at-a-time.h>

#include "arch/arch.h"
#include "capture.h"
#include "compat.h"
#include "memory.h"
#include "read/read.h"
#include "read/stack_reads.h"
#include "stack/mappings.h"
#include "stack/return_probes.h"
#include "stack/stack.h"
#include "stack/walk.h"
#include "targets/cmdline.h"

/* For the headers of its segments, and the sections after them. Lists may have taken the rest. */
#define AROUND_STACK SZ_8K
#define CMDLINE_INTERVAL DIV_ROUND_UP(HZ, 100)

inline void sp_sample_fill(struct stackpulse_sample_record *sample, size_t size,
			   const struct sp_cpu *cpu, const struct sp_hit *hit)
{
	sample->cookie = hit->identity.cookie;
	sample->generation = hit->identity.generation;
	sample->pid = hit->identity.pid;
	sample->cgroup = hit->cgroup;
	sample->tid = hit->tid;
	sample->cpu = cpu->ring.cpu;
	memcpy(sample->comm, hit->comm, sizeof(sample->comm));
	sample->sections = size;
	sample->flags = hit->flags;
	/* Until user state is added. */
	sample->label_state = STACKPULSE_LABELS_UNREADABLE;
	sample->stack_end = STACKPULSE_END_UNREADABLE;
}

static struct stackpulse_sample_record *begin_sample(struct sp_cpu *cpu, struct sp_draft *draft,
						     const struct sp_hit *hit)
{
	struct stackpulse_sample_record *sample;

	sample = sp_ring_begin(&cpu->ring, draft);
	if (sample)
		sp_sample_fill(sample, sizeof(*sample), cpu, hit);
	return sample;
}

void sp_sample_add_frames(struct sp_draft *draft, const unsigned long *frames, unsigned int count)
{
	size_t size = count * sizeof(*frames);
	struct stackpulse_section *section;

	section = sp_section_open(draft, STACKPULSE_SECTION_KERNEL_FRAMES, size);
	if (!section)
		return;
	memcpy(section + 1, frames, size);
	sp_section_close(draft, section);
}

static void add_kernel_frames(struct sp_draft *draft, struct pt_regs *regs)
{
	struct stackpulse_section *section;
	unsigned long *frames;

	section = sp_section_open(draft, STACKPULSE_SECTION_KERNEL_FRAMES,
				  STACKPULSE_MAX_KERNEL_FRAMES * sizeof(*frames));
	if (!section)
		return;
	frames = (unsigned long *)(section + 1);
	sp_draft_rewind(draft,
			frames + sp_arch_kernel_frames(regs, frames, STACKPULSE_MAX_KERNEL_FRAMES));
	sp_section_close(draft, section);
}

/* Exec swaps the address space long before it sets the registers and drops the label sources. */
static bool has_user_state(const struct task_struct *task)
{
	return task->mm && !task->in_execve &&
	       !(task->flags & (PF_EXITING | PF_KTHREAD | PF_USER_WORKER));
}

static struct stackpulse_registers *add_registers(struct sp_draft *draft, u32 type,
						  const struct pt_regs *user)
{
	struct stackpulse_section *section;
	struct stackpulse_registers *registers;

	section =
		sp_section_open(draft, type, sizeof(*registers) + SP_ARCH_REGISTERS * sizeof(u64));
	if (!section)
		return NULL;
	registers = (struct stackpulse_registers *)(section + 1);
	sp_arch_save_registers(registers, user);
	sp_section_close(draft, section);
	return registers;
}

static __always_inline const struct sp_recipes *recipes_of(const struct sp_member *member,
							   enum sp_recipe_set set)
{
	return member ? rcu_dereference(member->recipes[set]) : NULL;
}

static void read_with_stack(struct sp_cpu *cpu, struct sp_draft *draft,
			    const struct stackpulse_sample_record *sample,
			    const struct sp_recipes *recipes, const struct sp_thread *thread,
			    unsigned int walked)
{
	u64 fp = walked ? sp_walk_frame_pointer(cpu->walker) : frame_pointer(thread->regs);

	if (thread->memory)
		sp_read_with_stack(draft, sample, recipes, thread,
				   sample->walk_end == STACKPULSE_WALK_ROOT ? 0 : fp,
				   cpu->known_objects);
}

/* Then the reader must see the registers, to tell whether they belong together. */
static __always_inline bool may_be_at_signal(const struct stackpulse_sample_record *sample,
					     const struct sp_thread *thread)
{
	return (sample->flags & STACKPULSE_SAMPLE_KERNEL) && thread->memory &&
	       sp_arch_may_be_at_signal(thread->regs, thread->memory);
}

/* Walks as far as it can. Returns whether the reader needs a copy to go on from @sp. */
static __always_inline bool walk_stack(struct sp_cpu *cpu, struct sp_draft *draft,
				       struct stackpulse_sample_record *sample,
				       const struct sp_thread *thread,
				       const struct sp_member *member,
				       struct stackpulse_registers **registers, unsigned long *sp)
{
	const struct sp_code_map *code_map = member ? rcu_dereference(member->code_map) : NULL;
	const struct sp_recipes *recipes = recipes_of(member, SP_STACK_RECIPES);
	const struct sp_settings *settings = &cpu->capture->settings;
	struct stackpulse_registers *leaf;
	unsigned int walked = 0;

	if (settings->unwind == STACKPULSE_UNWIND_FRAME_POINTERS) {
		if (recipes)
			read_with_stack(cpu, draft, sample, recipes, thread, 0);
		sample->walk_end = STACKPULSE_WALK_FRAME_POINTERS;
		sp_walk_frame_pointers(draft, thread);
		return false;
	}
	if (code_map && code_map->mm != current->mm)
		code_map = NULL;
	if (code_map && !READ_ONCE(code_map->is_damaged))
		sample->flags |= STACKPULSE_SAMPLE_MAPPINGS_HOLD;
	if (cpu->walker && !may_be_at_signal(sample, thread))
		walked = sp_walk(cpu->walker, draft, code_map, thread, &sample->walk_end);
	if (recipes && walked)
		sp_walk_add_caller_sps(cpu->walker, draft,
				       walked - (sample->walk_end == STACKPULSE_WALK_ROOT));
	if (recipes)
		read_with_stack(cpu, draft, sample, recipes, thread, walked);
	*registers = NULL;
	*sp = user_stack_pointer(thread->regs);
	if (sample->walk_end != STACKPULSE_WALK_ROOT) {
		*registers = add_registers(draft, STACKPULSE_SECTION_REGISTERS, thread->regs);
		if (*registers && walked)
			*sp = sp_walk_hand_over(cpu->walker, *registers);
	}
	if (walked && settings->unwind == STACKPULSE_UNWIND_COMPARE) {
		leaf = add_registers(draft, STACKPULSE_SECTION_LEAF_REGISTERS, thread->regs);
		*registers = *registers ?: leaf;
		*sp = user_stack_pointer(thread->regs);
	} else if (sample->walk_end == STACKPULSE_WALK_ROOT) {
		sample->stack_end = STACKPULSE_END_TOP;
		return false;
	}
	return true;
}

static noinline void copy_stack(const struct sp_settings *settings, struct sp_draft *draft,
				struct stackpulse_sample_record *sample,
				const struct sp_thread *thread,
				struct stackpulse_registers *registers, unsigned long sp)
{
	u32 room = STACKPULSE_MAX_RECORD_SIZE - AROUND_STACK - (draft->next - (u8 *)sample);

	if (!(settings->flags & STACKPULSE_CAPTURE_WAY_BACK))
		registers = NULL;
	sp_stack_copy(draft, sample, thread, registers, sp, min(settings->stack_size, room));
	if (registers)
		sp_return_probes_copy(draft, thread, sample->flags & STACKPULSE_SAMPLE_KERNEL);
}

static __always_inline void add_labels(struct sp_draft *draft,
				       struct stackpulse_sample_record *sample,
				       const struct sp_hit *hit, struct sp_thread *thread,
				       const struct sp_member *member)
{
	const struct sp_recipes *recipes = recipes_of(member, SP_PLAIN_RECIPES);

	sample->source_count = hit->sources.count;
	sample->label_tag = hit->sources.tag;
	sample->label_state = hit->sources.count ? sp_labels_copy(draft, &hit->sources, thread,
								  hit->wants_label_pieces)
						 : STACKPULSE_LABELS_NOT_REGISTERED;
	if (recipes && thread->memory)
		sp_read_all(draft, recipes, thread);
	if (hit->wants_cmdline)
		sp_cmdline_copy(draft);
}

/* @member may be NULL. */
static __always_inline void add_user_state(struct sp_cpu *cpu, struct sp_draft *draft,
					   struct stackpulse_sample_record *sample,
					   const struct sp_hit *hit, const struct task_struct *task,
					   struct pt_regs *user, const struct sp_member *member,
					   bool with_stack)
{
	struct sp_memory memory __sp_uninitialized;
	struct sp_thread thread __sp_uninitialized;
	struct stackpulse_registers *registers;
	unsigned long sp;
	bool needs_copy;

	if (!has_user_state(task)) {
		sample->user_state = STACKPULSE_USER_NONE;
		return;
	}
	if (sp_arch_is_32_bit(user)) {
		sample->user_state = STACKPULSE_USER_32_BIT;
		return;
	}
	sp_thread_init(&thread, task, user);
	thread.memory = sp_memory_open(&memory) ? &memory : NULL;
	add_labels(draft, sample, hit, &thread, member);
	needs_copy = with_stack && walk_stack(cpu, draft, sample, &thread, member, &registers, &sp);
	/* A long copy opens it for a page at a time, so that a worker takes interrupts between. */
	if (thread.memory)
		sp_memory_close(&memory);
	thread.memory = NULL;
	if (needs_copy)
		copy_stack(&cpu->capture->settings, draft, sample, &thread, registers, sp);
	sample->code_kib = READ_ONCE(current->mm->exec_vm) * (PAGE_SIZE / SZ_1K);
	if (unlikely(draft->overflowed))
		sp_known_objects_take_back(cpu->known_objects);
}

void sp_sample_add_user_state(struct sp_cpu *cpu, struct sp_draft *draft,
			      struct stackpulse_sample_record *sample, const struct sp_hit *hit,
			      struct task_struct *task, bool with_stack)
{
	if (task)
		add_user_state(cpu, draft, sample, hit, task, task_pt_regs(task),
			       sp_members_find(&cpu->capture->targets.members, task->signal),
			       with_stack);
	else
		sample->user_state = STACKPULSE_USER_SWITCHING;
}

/* Runs as soon as interrupts are back on, which is before the thread resumes its own code. */
static void finish_deferred(struct irq_work *work)
{
	struct sp_cpu *cpu = container_of(work, struct sp_cpu, deferred.work);
	struct sp_deferred *deferred = &cpu->deferred;
	struct stackpulse_sample_record *sample;
	struct sp_draft draft;

	sample = begin_sample(cpu, &draft, &deferred->hit);
	if (sample) {
		sp_sample_add_frames(&draft, deferred->frames, deferred->frame_count);
		rcu_read_lock();
		sp_sample_add_user_state(cpu, &draft, sample, &deferred->hit,
					 deferred->task == current ? current : NULL, true);
		rcu_read_unlock();
		sp_ring_commit(&cpu->ring, &draft);
	}
	/* An NMI may refill the slot from here on. */
	barrier();
	WRITE_ONCE(deferred->task, NULL);
}

static void defer(struct sp_cpu *cpu, const struct sp_hit *hit, struct pt_regs *regs)
{
	struct sp_deferred *deferred = &cpu->deferred;

	if (READ_ONCE(deferred->task)) {
		local64_inc(&cpu->ring.lost[SP_LOSS_NESTED]);
		return;
	}
	deferred->task = current;
	deferred->hit = *hit;
	deferred->hit.flags |= STACKPULSE_SAMPLE_DEFERRED;
	deferred->frame_count =
		sp_arch_kernel_frames(regs, deferred->frames, ARRAY_SIZE(deferred->frames));
	irq_work_queue(&deferred->work);
}

static __always_inline void read_member(struct sp_hit *hit, const struct sp_member *member)
{
	/* We may have interrupted the writer, so we can neither wait for it nor retry. */
	unsigned int sequence = raw_seqcount_begin(&member->sources_seq);

	hit->identity = member->identity;
	sp_label_sources_copy(&hit->sources, &member->sources);
	if (read_seqcount_retry(&member->sources_seq, sequence)) {
		hit->sources.count = 0;
		hit->sources.tag = 0;
	}
}

static __always_inline bool take_cmdline_turn(struct sp_member *member,
					      const struct task_struct *task)
{
	if (time_before(jiffies, READ_ONCE(member->cmdline_due)) || !has_user_state(task))
		return false;
	WRITE_ONCE(member->cmdline_due, jiffies + CMDLINE_INTERVAL);
	return true;
}

/* As strscpy_pad(), in a third of its instructions. */
static __always_inline void copy_comm(char *to, const struct task_struct *task)
{
	const struct word_at_a_time constants = WORD_AT_A_TIME_CONSTANTS;
	unsigned long words[2], zeros, *last = &words[0];

	memcpy(words, task->comm, sizeof(words));
	words[1] &= ULONG_MAX >> BITS_PER_BYTE;
	if (has_zero(words[0], &zeros, &constants))
		words[1] = 0;
	else
		has_zero(*++last, &zeros, &constants);
	zeros = create_zero_mask(prep_zero_mask(*last, zeros, &constants));
	*last &= zero_bytemask(zeros);
	memcpy(to, words, sizeof(words));
}

static __always_inline u32 thread_id(struct task_struct *task, struct pid_namespace *namespace)
{
	if (likely(!namespace->level && pid_alive(task)))
		return task_pid_nr(task);
	return task_pid_nr_ns(task, namespace);
}

static __always_inline void init_hit(struct sp_hit *hit, struct sp_capture *capture,
				     struct sp_member *member, struct task_struct *task)
{
	hit->tid = thread_id(task, capture->pid_ns);
	hit->cgroup = sp_cgroup_id(task);
	hit->wants_cmdline = member && (capture->settings.flags & STACKPULSE_CAPTURE_CMDLINE) &&
			     take_cmdline_turn(member, task);
	hit->wants_label_pieces = capture->settings.flags & STACKPULSE_CAPTURE_LABEL_PIECES;
	copy_comm(hit->comm, task);
}

void sp_hit_init(struct sp_hit *hit, struct sp_capture *capture, struct sp_member *member,
		 struct task_struct *task)
{
	if (member)
		read_member(hit, member);
	else
		hit->identity =
			(struct sp_identity){ .pid = task_tgid_nr_ns(task, capture->pid_ns) };
	init_hit(hit, capture, member, task);
	hit->flags = STACKPULSE_SAMPLE_KERNEL;
}

/* Apart, so that an overflow that hits no target does not pay for its frame. */
static noinline void sample_member(struct sp_cpu *cpu, struct pt_regs *regs,
				   struct sp_member *member)
{
	struct stackpulse_sample_record *sample;
	bool in_kernel = !user_mode(regs);
	struct sp_draft draft __sp_uninitialized;
	struct sp_hit hit __sp_uninitialized;

	read_member(&hit, member);
	hit.flags =
		(in_kernel ? STACKPULSE_SAMPLE_KERNEL : 0) | (in_nmi() ? STACKPULSE_SAMPLE_NMI : 0);
	init_hit(&hit, cpu->capture, member, current);

	if (in_kernel && in_nmi() && has_user_state(current) && !sp_arch_user_state_settled(regs)) {
		defer(cpu, &hit, regs);
		return;
	}
	sample = begin_sample(cpu, &draft, &hit);
	if (!sample)
		return;
	if (in_kernel)
		add_kernel_frames(&draft, regs);
	add_user_state(cpu, &draft, sample, &hit, current, in_kernel ? task_pt_regs(current) : regs,
		       member, true);
	sp_ring_commit(&cpu->ring, &draft);
}

void sp_sample(struct sp_cpu *cpu, struct pt_regs *regs)
{
	struct sp_member *member;

	rcu_read_lock();
	member = sp_targets_match(&cpu->capture->targets, current);
	if (member)
		sample_member(cpu, regs, member);
	rcu_read_unlock();
}

void sp_sample_init(struct sp_cpu *cpu)
{
	/* Hard, or PREEMPT_RT would run it in a thread of its own. */
	cpu->deferred.work = IRQ_WORK_INIT_HARD(finish_deferred);
}

/* Waits for the last sample, once no more overflows can come. */
void sp_sample_drain(struct sp_cpu *cpu)
{
	irq_work_sync(&cpu->deferred.work);
}
