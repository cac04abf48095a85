// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Each call of the evaluation function leaves something on the C stack: a call's record in 3.10
 * and 3.11, and from 3.12 on a frame that stands for the caller in C. The native frame that has
 * that address is the host. 3.9 leaves nothing, so its hosts are found by the function's symbol.
 */
#include "placing.h"

#define IS_ENTRY 1
#define OWNED_BY_C 3
#define NO_HOST UINT32_MAX
/* Of the records that lie in no frame of the interpreter. Each costs a whole search. */
#define MAX_HOMELESS 4
/* The leaf's own stack pointer is not known. */
#define MAX_LEAF_SIZE (64 << 10)

struct placer {
	struct python_placing *placing;
	const struct sp_interpreter *interpreter;
	const struct python_layout *layout;
	const struct python_reading *reading;
	const struct native_stack *native;
	struct python_range evaluation, cold_evaluation; /* in the process */
	size_t searched;				 /* the next host is not before this */
};

static bool is_evaluation(const struct placer *placer, size_t index)
{
	uint64_t address = placer->native->addresses[index] - !!index;

	return python_range_has(placer->evaluation, address) ||
	       python_range_has(placer->cold_evaluation, address);
}

bool python_owns_frame(const struct sp_interpreter *interpreter, const struct native_stack *native,
		       size_t index)
{
	const struct stackpulse_mapping *mapping =
		stackpulse_find_mapping(native->process, native->addresses[index] - !!index);

	return mapping && mapping->file == interpreter->file;
}

static uint32_t find_host(struct placer *placer, uint64_t address)
{
	const struct native_stack *native = placer->native;
	const uint64_t *ends = native->caller_sps;

	for (size_t i = placer->searched; i < native->caller_sp_count; i++) {
		if (address >= ends[i] || address < (i ? ends[i - 1] : ends[0] - MAX_LEAF_SIZE))
			continue;
		if (!is_evaluation(placer, i) && !python_owns_frame(placer->interpreter, native, i))
			return NO_HOST;
		placer->searched = i + 1;
		return i;
	}
	if (native->is_whole)
		return NO_HOST;
	placer->searched = native->count;
	return native->count;
}

static uint8_t kind_of(const struct python_layout *layout, const struct stackpulse_node *frame)
{
	return ((const uint8_t *)&frame->words[PYTHON_KIND])[layout->frame_kind % sizeof(uint64_t)];
}

/* The first frame from @index on whose kind is at least @kind, or their count. */
static size_t find_kind(const struct placer *placer, size_t index, uint8_t kind)
{
	const struct stackpulse_node *frames = placer->reading->frames, *frame = frames + index;

	while (frame < frames + placer->reading->frame_count &&
	       kind_of(placer->layout, frame) < kind)
		frame++;
	return frame - frames;
}

static void add_run(struct python_placing *placing, size_t first, size_t end, uint32_t host)
{
	placing->runs[placing->run_count++] = (struct python_run){ first, end, host };
}

/* A list that was cut ends in the middle of a run. */
static bool end_runs(struct placer *placer, size_t first)
{
	if (first == placer->reading->frame_count)
		return true;
	add_run(placer->placing, first, placer->reading->frame_count, placer->native->count);
	return !placer->reading->is_whole;
}

static bool place_by_own_frames(struct placer *placer)
{
	const struct python_reading *reading = placer->reading;
	size_t first = 0, homeless = 0;

	for (size_t i; (i = find_kind(placer, first, OWNED_BY_C)) < reading->frame_count;) {
		uint32_t host = find_host(placer, reading->frames[i].address);

		/* From 3.15 on, each thread state has one more that is on no stack. */
		if (host == NO_HOST && (first < i || ++homeless > MAX_HOMELESS))
			return false;
		if (host != NO_HOST)
			add_run(placer->placing, first, i, host);
		first = i + 1;
	}
	return end_runs(placer, first);
}

/* A call's frames end where the next one's begin. throw() adds some that seem to be entries. */
static bool place_by_calls(struct placer *placer)
{
	const struct python_reading *reading = placer->reading;
	size_t first = 0;

	for (size_t call = 0; call < reading->call_count && first < reading->frame_count; call++) {
		uint64_t next =
			call + 1 < reading->call_count ? reading->calls[call + 1].words[0] : 0;
		uint32_t host = find_host(placer, reading->calls[call].address);
		size_t end = first;

		/* Its first frame may not have been set yet. */
		if (!call && next == reading->frames[first].address)
			continue;
		if (host == NO_HOST ||
		    reading->calls[call].words[0] != reading->frames[first].address)
			return false;
		do
			end = find_kind(placer, end, IS_ENTRY) + 1;
		while (end < reading->frame_count && reading->frames[end].address != next);
		if (end > reading->frame_count)
			break;
		add_run(placer->placing, first, end, host);
		first = end;
	}
	return end_runs(placer, first);
}

static size_t list_hosts(struct placer *placer)
{
	const struct python_reading *reading = placer->reading;
	uint32_t *hosts = placer->placing->hosts;
	size_t count = 0;

	for (size_t i = 0; i < reading->call_count && i - count <= MAX_HOMELESS; i++) {
		hosts[count] = find_host(placer, reading->calls[i].address);
		/* greenlet adds a record of its own. */
		count += hosts[count] != NO_HOST;
	}
	for (size_t i = 0; !placer->layout->state_call && i < placer->native->count &&
			   count < STACKPULSE_MAX_NODES;
	     i++)
		if (is_evaluation(placer, i))
			hosts[count++] = i;
	return count;
}

/* 3.9 has a flag for it, and 3.10 the depth -1. */
static bool is_executing(const struct placer *placer, size_t index)
{
	uint8_t kind = kind_of(placer->layout, &placer->reading->frames[index]);

	return placer->layout->minor == 9 ? kind : kind == UINT8_MAX;
}

/*
 * Each frame that is executing has a call of its own. The innermost call may be just beginning or
 * ending, and throw() links in the generators that it passes without running them.
 */
static bool place_in_order(struct placer *placer)
{
	const size_t hosts = list_hosts(placer), frames = placer->reading->frame_count;
	const bool is_whole = placer->reading->is_whole &&
			      (placer->layout->state_call || placer->native->is_whole);
	size_t executing = 0, first = 0, host;
	bool all_have_calls, has_spare_call;

	for (size_t frame = 0; frame < frames; frame++)
		executing += is_executing(placer, frame);
	/* A tracer makes 3.10's frames seem not to be. */
	all_have_calls = is_whole && hosts == frames && placer->layout->state_call;
	has_spare_call = is_whole && hosts == executing + 1 && !all_have_calls;
	host = has_spare_call && (!frames || is_executing(placer, 0));
	for (size_t frame = 0; frame < frames; frame++) {
		if (!all_have_calls && !is_executing(placer, frame) && (frame || !has_spare_call))
			continue;
		if (host >= hosts && is_whole)
			return false;
		add_run(placer->placing, first, frame + 1,
			host < hosts ? placer->placing->hosts[host] : placer->native->count);
		first = frame + 1;
		host++;
	}
	return end_runs(placer, first);
}

static size_t find_evaluation(const struct placer *placer, size_t from, size_t end)
{
	while (from < end && !is_evaluation(placer, from))
		from++;
	return from;
}

/* A greenlet's frames begin anew, on top of the C stack of whoever started it. */
static bool has_foreign_frame(const struct placer *placer, size_t from, size_t end)
{
	while (from < end && python_owns_frame(placer->interpreter, placer->native, from))
		from++;
	return from < end;
}

/* Whether each call of the evaluation function has its frames. The innermost may not have begun. */
static bool check_hosts(struct placer *placer)
{
	const size_t count = placer->native->count;
	struct python_placing *placing = placer->placing;
	size_t from = find_evaluation(placer, 0, count) + 1, left;

	for (size_t i = 0; i < placing->run_count && placing->runs[i].host < count; i++) {
		if (find_evaluation(placer, from, placing->runs[i].host) < placing->runs[i].host)
			return false;
		from = placing->runs[i].host + 1;
	}
	left = find_evaluation(placer, from, count);
	if (!placer->reading->is_whole ||
	    (placing->run_count && placing->runs[placing->run_count - 1].host == count)) {
		/* Nothing says where the frames that are left belong, so they go outermost. */
		if (!placing->run_count || placing->runs[0].host == count)
			left = from - 1;
		placing->native_count = MIN(left + 1, count);
		return true;
	}
	return left >= count || has_foreign_frame(placer, placing->run_count ? from : 0, left);
}

/*
 * Compilers reorder the prologue's stores, so the leaf's records may still be those of an earlier
 * call. Its frame has not begun anyway. Returns whether the rest is sound.
 */
static bool leave_out_entry(struct placer *placer)
{
	const struct python_reading *reading = placer->reading;
	struct python_placing *placing = placer->placing;
	struct python_run *run = placing->runs;

	if (placing->run_count && !run->host) {
		if (run->end - run->first > 1)
			return false;
		run->first = run->end;
		run++;
	}
	if (placer->layout->minor != 12 || run == placing->runs + placing->run_count)
		return true;
	for (size_t i = 0; i < reading->call_count && placer->native->caller_sp_count; i++)
		if (reading->calls[i].address >= placer->native->caller_sps[0])
			return reading->calls[i].words[0] == reading->frames[run->first].address;
	return false;
}

bool python_place(struct python_placing *placing, const struct sp_interpreter *interpreter,
		  const struct python_reading *reading, const struct native_stack *native)
{
	const struct python_build *build = interpreter->build;
	struct placer placer = { placing, interpreter,	     &build->layout,	     reading,
				 native,  build->evaluation, build->cold_evaluation, 0 };
	unsigned int minor = build->layout.minor;

	placer.evaluation.start += interpreter->bias;
	placer.cold_evaluation.start += interpreter->bias;
	placing->run_count = 0;
	placing->native_count = native->count;
	if (!reading->has_state)
		return find_evaluation(&placer, 0, native->count) == native->count;
	if (!(minor >= 12   ? place_by_own_frames
	      : minor == 11 ? place_by_calls
			    : place_in_order)(&placer))
		return false;
	if (minor >= 11 && native->count &&
	    native->addresses[0] - placer.evaluation.start < build->prologue_size &&
	    !leave_out_entry(&placer))
		return false;
	return check_hosts(&placer);
}
