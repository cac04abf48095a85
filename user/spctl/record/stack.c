// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "record/stack.h"

#include "base/memo.h"
#include "common/private_api.h"
#include "record/interpreted.h"
#include "record/paths.h"
#include "record/recent.h"
#include "record/rules.h"
#include "spool/walk_root.h"
#include "unwind/walk.h"

#define MAX_FRAMES \
	(STACKPULSE_MAX_KERNEL_FRAMES + INTERPRETED_NATIVE_FRAMES + STACKPULSE_MAX_NODES + 1)

struct stacks {
	struct spool_writer *writer;
	struct code *code;
	const struct recording_runtime *runtimes;
	struct rules rules;
	struct recent_stack *recent; /* by thread id */
	struct memo walked;	     /* the nodes of callers, and the frames of leaves */
	uint32_t complete_root;
	struct paths paths;
	struct stack_totals totals;
	struct interpreted interpreted;

	/* For the sample at hand. */
	const struct stackpulse_process *process;
	struct unwind_trail trail;
	struct unwind_site *sites[UNWIND_MAX_FRAMES]; /* of the last walk */
	uint32_t frames[MAX_FRAMES];
	uint32_t frames_from_leaf[UNWIND_MAX_FRAMES]; /* the second opinion */
};

struct stacks *stacks_new(struct spool_writer *writer, struct code *code,
			  const struct recording_runtime *runtimes)
{
	struct stacks *stacks = g_new0(struct stacks, 1);

	stacks->writer = writer;
	stacks->code = code;
	stacks->runtimes = stacks->interpreted.runtimes = runtimes;
	rules_init(&stacks->rules);
	stacks->recent = g_new0(struct recent_stack, RECENT_STACKS);
	memo_init(&stacks->walked);
	return stacks;
}

void stacks_free(struct stacks *stacks)
{
	rules_clear(&stacks->rules);
	g_free(stacks->recent);
	g_free(stacks->interpreted.advice);
	memo_release(&stacks->walked);
	g_free(stacks);
}

static bool find_mapping(void *data, uint64_t address, struct unwind_mapping *result)
{
	const struct stacks *stacks = data;
	const struct stackpulse_mapping *mapping =
		stackpulse_find_mapping(stacks->process, address);

	if (!mapping)
		return false;
	*result = (struct unwind_mapping){
		mapping->start, mapping->end - mapping->start, mapping->offset,
		code_rules(stacks->code, mapping->file, stacks->process->pid)
	};
	if (result->file)
		return true;
	for_each_runtime(runtime, stacks->runtimes)
		if (runtime->operations->find &&
		    runtime->operations->find(runtime->recorder, mapping, address, result))
			return true;
	*result = (struct unwind_mapping){ 0 };
	return false;
}

static enum spool_root why_not_copied(const struct stackpulse_sample_record *record)
{
	if (record->stack_bound == STACKPULSE_BOUND_NONE && record->stack_end == STACKPULSE_END_CAP)
		return SPOOL_ROOT_FOREIGN_STACK;
	return record->stack_end == STACKPULSE_END_CAP ? SPOOL_ROOT_STACK_SIZE
						       : SPOOL_ROOT_STACK_UNREADABLE;
}

/* @registers are the interrupted frame's or, after @walked frames, those of a caller. */
static enum unwind_end walk_copy(struct stacks *stacks, const struct stackpulse_sample *sample,
				 const struct stackpulse_registers *registers,
				 const uint64_t *values, size_t walked, uint32_t *frames,
				 size_t *count)
{
	const struct stackpulse_resume_point *resume = sample->resume_point;
	struct unwind_input input;

	*count = 0;
	if (!registers || registers->count < REGISTER_COUNT)
		return UNWIND_NOT_COPIED;
	input.registers.valid = registers->valid;
	memcpy(input.registers.value, values, sizeof(input.registers.value));
	input.in_call = walked;
	input.in_kernel = !walked && (sample->record->flags & STACKPULSE_SAMPLE_KERNEL);
	input.callee_address = walked ? sample->user_frames[walked - 1] - (walked > 1) : 0;
	input.code_mask = registers->code_mask;
	input.stack = (struct unwind_stack){ sample->stack, sample->segment_count };
	input.resume = resume ? (struct unwind_cursor){ resume->pc, resume->sp, resume->fp }
			      : (struct unwind_cursor){ 0 };
	input.resume_link = resume ? sp_sample_resume_link(sample) : 0;
	input.return_probes = sample->return_probes;
	input.return_probe_count = sample->return_probe_count;
	input.find_mapping = find_mapping;
	input.data = stacks;
	input.trail =
		frames == stacks->frames_from_leaf ? (struct unwind_trail){ 0 } : stacks->trail;
	return unwind_walk(&input, stacks->sites, frames, count);
}

/* Names the first @count frames that the module walked. Returns how many lie in known mappings. */
static size_t name_walked(struct stacks *stacks, const struct stackpulse_sample *sample,
			  size_t count, uint32_t *frames)
{
	struct unwind_mapping mapping = { 0 };

	for (size_t i = 0; i < count; i++) {
		uint64_t address = sample->user_frames[i] - (i > 0);
		const struct unwind_site *site;

		if (address - mapping.start >= mapping.size &&
		    !find_mapping(stacks, address, &mapping))
			return i;
		site = unwind_file_site(mapping.file, address - mapping.start + mapping.offset,
					i > 0);
		if (!site)
			return i;
		frames[i] = site->frame;
	}
	return count;
}

/* The module's frames, and then those of the copy from where it stopped. */
static enum unwind_end find_frames(struct stacks *stacks, const struct stackpulse_sample *sample,
				   uint32_t *frames, size_t *count)
{
	const struct stackpulse_sample_record *record = sample->record;
	size_t walked = name_walked(stacks, sample, sample->user_frame_count, frames), copied;
	enum unwind_end end;

	*count = walked;
	if (walked < sample->user_frame_count)
		return sp_work_was_refused() ? UNWIND_OVER_BUDGET : UNWIND_UNMAPPED;
	if (record->walk_end == STACKPULSE_WALK_ROOT)
		return UNWIND_ROOT;
	end = walk_copy(stacks, sample, sample->registers, sample->register_values, walked,
			frames + walked, &copied);
	*count += copied;
	if (record->walk_end != STACKPULSE_WALK_NOT_TRIED && !sp_work_was_refused())
		rules_note(&stacks->rules, record, stacks->sites, copied, end);
	return end;
}

/* The module can read further than the copy reaches, which is no difference. */
static void compare_with_copy(struct stacks *stacks, const struct stackpulse_sample *sample,
			      const uint32_t *frames, size_t count, enum unwind_end end)
{
	size_t own_count;
	enum unwind_end own_end =
		walk_copy(stacks, sample, sample->leaf_registers, sample->leaf_register_values, 0,
			  stacks->frames_from_leaf, &own_count);
	bool ends_agree = own_end == UNWIND_NOT_COPIED || own_end == UNWIND_OTHER_STACK
				  ? own_count <= count
				  : own_end == end && own_count == count;

	/* Beyond a probe there are guesses, which are not made where the module stopped at it. */
	if (own_end == UNWIND_RETURN_PROBE && end == own_end && count < own_count) {
		own_count = count;
		ends_agree = true;
	}
	if (sp_work_was_refused())
		return;
	stacks->totals.compared++;
	stacks->totals.differences += !ends_agree || memcmp(frames, stacks->frames_from_leaf,
							    own_count * sizeof(*frames)) != 0;
}

/* For a stack that has no site, so that at least its function is known. */
static uint32_t name_leaf(struct stacks *stacks, uint64_t address)
{
	const struct stackpulse_mapping *mapping =
		stackpulse_find_mapping(stacks->process, address);
	const struct unwind_file *file =
		mapping ? code_rules(stacks->code, mapping->file, stacks->process->pid) : NULL;

	if (file)
		return file->source.name(file->source.data,
					 address - mapping->start + mapping->offset);
	return code_unmapped_frame(stacks->code, address);
}

static enum spool_root unwind_user(struct stacks *stacks, const struct stackpulse_sample *sample,
				   uint32_t *frames, size_t *count)
{
	const struct stackpulse_sample_record *record = sample->record;
	enum unwind_end end;

	*count = 0;
	if (record->user_state == STACKPULSE_USER_NONE)
		return SPOOL_ROOT_NO_USER_STACK;
	if (record->user_state == STACKPULSE_USER_32_BIT)
		return SPOOL_ROOT_32_BIT;
	if (record->user_state == STACKPULSE_USER_SWITCHING)
		return SPOOL_ROOT_SWITCHING;

	end = find_frames(stacks, sample, frames, count);
	if (sample->leaf_registers && !sample->mappings_in_doubt)
		compare_with_copy(stacks, sample, frames, *count, end);
	if (!*count && sample->user_frame_count)
		frames[(*count)++] = name_leaf(stacks, sample->user_frames[0]);
	else if (!*count && sample->registers && sample->registers->count >= REGISTER_COUNT)
		frames[(*count)++] = name_leaf(stacks, sample->register_values[REGISTER_PC]);

	/* The mappings that are in doubt are left out, so a stack that is whole has met none. */
	if (sample->mappings_in_doubt && end != UNWIND_ROOT && end != UNWIND_OVER_BUDGET)
		return SPOOL_ROOT_MAPPINGS_LOST;
	return record->walk_end == STACKPULSE_WALK_FRAME_POINTERS
		       ? SPOOL_ROOT_FRAME_POINTERS
		       : spool_root_of_walk(end, why_not_copied(record));
}

/* Sets @parent to the node of the leaf's caller. Returns 0 if a mapping is not known. */
static G_GNUC_NO_INLINE uint32_t intern_by_frames(struct stacks *stacks,
						  const struct stackpulse_sample *sample,
						  uint32_t *parent)
{
	struct recent_stack *recent = &stacks->recent[sample->record->tid % RECENT_STACKS];
	size_t count = sample->user_frame_count, fresh = count - recent_stack_match(recent, sample);
	uint32_t *nodes = recent_stack_nodes(recent, count), node;

	if (name_walked(stacks, sample, fresh, stacks->frames) < fresh)
		return 0;
	if (!stacks->complete_root)
		stacks->complete_root =
			spool_intern_stack(stacks->writer, SPOOL_ROOT_COMPLETE, NULL, 0);
	recent_stack_set(recent, sample, fresh);
	node = spool_extend_stack(stacks->writer,
				  fresh < count ? nodes[fresh] : stacks->complete_root,
				  stacks->frames, fresh, nodes);
	*parent = count > 1 ? nodes[1] : stacks->complete_root;
	return node;
}

/*
 * For a stack that the module walked to its root. Its leaf is often new, but seldom its callers, so
 * those are looked up as one. Returns 0 if a mapping is not known.
 */
static uint32_t intern_walked(struct stacks *stacks, const struct stackpulse_sample *sample)
{
	struct memo *memo = &stacks->walked;
	const uint64_t *addresses = sample->user_frames;
	uint64_t space = hash_pair(memo->seed, sample->process->image, sample->layout);
	uint64_t callers = memo_print(memo, space, addresses + 1,
				      (sample->user_frame_count - 1) * sizeof(*addresses));
	uint64_t leaf = hash_step(memo->seed, space, *addresses, 0);
	uint32_t parent = memo_recall(memo, callers), frame = memo_recall(memo, leaf), node;

	if (G_UNLIKELY(!parent)) {
		node = intern_by_frames(stacks, sample, &parent);
		if (node)
			memo_note(memo, callers, parent);
		if (node && !frame)
			memo_note(memo, leaf, stacks->frames[0]);
		return node;
	}
	if (G_UNLIKELY(!frame)) {
		if (!name_walked(stacks, sample, 1, &frame))
			return 0;
		memo_note(memo, leaf, frame);
	}
	return spool_intern_leaf(stacks->writer, parent, frame);
}

static void name_kernel_frames(struct stacks *stacks, const struct stackpulse_sample *sample,
			       size_t count)
{
	for (size_t i = 0; i < count; i++)
		stacks->frames[i] =
			code_kernel_frame(stacks->code, sample->kernel_frames[i] - (i > 0));
}

static G_GNUC_NO_INLINE uint32_t add_kernel_frames(struct stacks *stacks,
						   const struct stackpulse_sample *sample,
						   uint32_t user_node)
{
	size_t count = MIN(sample->kernel_frame_count, STACKPULSE_MAX_KERNEL_FRAMES);

	name_kernel_frames(stacks, sample, count);
	return spool_extend_stack(stacks->writer, user_node, stacks->frames, count, NULL);
}

static enum spool_root unwind_interpreted(struct stacks *stacks,
					  const struct stackpulse_sample *sample, uint32_t *frames,
					  size_t *count)
{
	struct interpreted *interpreted = &stacks->interpreted;
	enum spool_root root;

	stacks->trail = interpreted_trail(interpreted, sample);
	/* If no walk begins, the leaf may still be named. */
	stacks->trail.pcs[0] = stacks->trail.fps[0] = 0;
	root = unwind_user(stacks, sample, interpreted->native, count);
	stacks->trail = (struct unwind_trail){ 0 };
	return interpreted_merge(interpreted, sample, root, frames, count);
}

static G_GNUC_NO_INLINE uint32_t intern_unwound(struct stacks *stacks,
						const struct stackpulse_sample *sample, bool is_cut,
						bool is_interpreted, uint32_t outermost,
						enum spool_root *root)
{
	size_t kernel_count = MIN(sample->kernel_frame_count, STACKPULSE_MAX_KERNEL_FRAMES),
	       user_count;

	name_kernel_frames(stacks, sample, kernel_count);
	*root = (is_interpreted ? unwind_interpreted : unwind_user)(
		stacks, sample, stacks->frames + kernel_count, &user_count);
	if (is_cut && user_count > PATHS_KEPT_FRAMES) {
		*root = SPOOL_ROOT_MANY_PATHS;
		user_count = PATHS_KEPT_FRAMES;
	}
	if (outermost)
		stacks->frames[kernel_count + user_count++] = outermost;
	return spool_intern_stack(stacks->writer, *root, stacks->frames, kernel_count + user_count);
}

uint32_t stacks_intern(struct stacks *stacks, const struct stackpulse_sample *sample)
{
	const struct stackpulse_sample_record *record = sample->record;
	bool walked = record->walk_end == STACKPULSE_WALK_ROOT && sample->user_frame_count;
	uint32_t nodes = spool_node_count(stacks->writer), node = 0, outermost = 0;
	enum spool_root root = SPOOL_ROOT_COMPLETE;
	bool is_cut = G_UNLIKELY(nodes > PATHS_FREE_NODES) &&
		      paths_are_spent(&stacks->paths, record->pid, record->header.time);
	bool is_interpreted = G_UNLIKELY(sp_sample_interpreter(sample)) &&
			      interpreted_begin(&stacks->interpreted, sample, stacks->writer);

	stacks->process = sample->process;
	unwind_cache_trim();
	for_each_runtime(runtime, stacks->runtimes)
		if (runtime->operations->begin_sample)
			outermost = runtime->operations->begin_sample(runtime->recorder, sample)
					    ?: outermost;

	if (walked && !sample->mappings_in_doubt && !sample->leaf_registers && !is_cut &&
	    !is_interpreted && !outermost && sample->process->image)
		node = intern_walked(stacks, sample);
	if (!node)
		node = intern_unwound(stacks, sample, is_cut, is_interpreted, outermost, &root);
	else if (sample->kernel_frame_count)
		node = add_kernel_frames(stacks, sample, node);
	if (G_UNLIKELY(nodes > PATHS_FREE_NODES) && !is_cut)
		paths_charge(&stacks->paths, record->pid, record->header.time,
			     spool_node_count(stacks->writer) - nodes);
	stacks->totals.walked_in_kernel += walked;
	stacks->totals.with_user_stack += root != SPOOL_ROOT_NO_USER_STACK;
	stacks->totals.complete += root == SPOOL_ROOT_COMPLETE;
	return node;
}

uint32_t stacks_intern_uncounted(struct stacks *stacks, const struct stackpulse_sample *sample,
				 uint32_t *holder)
{
	struct stack_totals before = stacks->totals;
	uint32_t node;

	stacks->interpreted.holder = 0;
	node = stacks_intern(stacks, sample);
	*holder = stacks->interpreted.holder;
	before.compared = stacks->totals.compared;
	before.differences = stacks->totals.differences;
	stacks->totals = before;
	return node;
}

void stacks_send_rules(struct stacks *stacks, struct stackpulse *capture)
{
	rules_send(&stacks->rules, capture);
}

const struct stack_totals *stacks_totals(const struct stacks *stacks)
{
	return &stacks->totals;
}

const char *stacks_advice(const struct stacks *stacks)
{
	return stacks->interpreted.advice;
}

void stacks_next_spool(struct stacks *stacks, struct spool_writer *writer)
{
	stacks->writer = writer;
	stacks->complete_root = 0;
	stacks->interpreted.is_noted = false;
	memo_forget(&stacks->walked);
	for (size_t i = 0; i < RECENT_STACKS; i++)
		stacks->recent[i].count = 0;
}
