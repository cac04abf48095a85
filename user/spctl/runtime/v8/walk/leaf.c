// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Follows the instructions until they make a frame, leave one, or show that there is one by a call.
 * The general search for returns will not do: V8 drops a varying number of arguments as it returns,
 * moves return addresses about, and its bytecode handlers never return.
 */
#include "leaf.h"

#include "unwind/instructions/arch.h"

#define BUDGET 400
#define MAX_PATHS 16
#define MAX_TARGETS 64
#define MAX_PROLOGUE 8
#define WORD 8

struct path {
	struct machine machine;
	/* The last two words that were pushed. The machine forgets those that came from memory. */
	struct value top, below;
};

struct search {
	struct unwind_text *text;
	struct path paths[MAX_PATHS];
	uint64_t targets[MAX_TARGETS];
	size_t path_count, target_count;
	unsigned int budget;
};

static const struct value first_fp = { VALUE_REGISTER, REGISTER_FP, 0 };
static const struct v8_leaf framed = { .state = V8_LEAF_FRAMED };

/* The register that an x86-64 instruction pushes, or -1. */
static int pushed_register(struct unwind_text *text, uint64_t position)
{
	static const uint8_t numbers[] = { 0, 2, 1, 3, 7, 6, 4, 5 };
	uint8_t bytes[2] = { 0 };

	if (HAS_LINK_REGISTER || !unwind_text_read(text, position, bytes, sizeof(bytes)))
		return -1;
	if ((bytes[0] & 0xf8) == 0x50)
		return numbers[bytes[0] & 7];
	return bytes[0] == 0x41 && (bytes[1] & 0xf8) == 0x50 ? 8 + (bytes[1] & 7) : -1;
}

/* On arm64, V8 also jumps through tables with the registers that linkers use for tail calls. */
static bool is_indirect_jump(struct unwind_text *text, uint64_t position)
{
	uint32_t word = 0;

	return HAS_LINK_REGISTER && unwind_text_read(text, position, &word, sizeof(word)) &&
	       (word & 0xfffffc1f) == 0xd61f0000;
}

static bool is_new_target(struct search *search, uint64_t target)
{
	for (size_t i = 0; i < search->target_count; i++)
		if (search->targets[i] == target)
			return false;
	if (search->target_count == MAX_TARGETS)
		return false;
	search->targets[search->target_count++] = target;
	return true;
}

static struct flow execute(struct search *search, struct path *path)
{
	struct value *registers = path->machine.registers;
	const struct value sp = registers[REGISTER_SP];
	const uint64_t position = path->machine.position;
	const int pushed = pushed_register(search->text, position);
	struct flow flow;

	if (is_indirect_jump(search->text, position))
		return (struct flow){ FLOW_END, 0 };
	flow = unwind_arch_execute(&path->machine, search->text);
	if (pushed >= 0) {
		path->below = path->top;
		path->top = registers[pushed];
	} else if (flow.kind != FLOW_RETURN && !value_equal(sp, registers[REGISTER_SP])) {
		path->top = machine_load(&path->machine, registers[REGISTER_SP]);
	}
	return flow;
}

static struct v8_leaf follow(struct search *search, struct path path)
{
	const struct value *registers = path.machine.registers;
	const struct value *link = HAS_LINK_REGISTER ? &registers[REGISTER_RETURN] : &path.top;

	while (search->budget) {
		const struct flow flow = execute(search, &path);
		const struct value fp = registers[REGISTER_FP], sp = registers[REGISTER_SP];

		search->budget--;
		if (flow.kind == FLOW_CALL || (sp.kind == VALUE_REGISTER && sp.base == REGISTER_FP))
			return framed;
		if (!value_equal(fp, first_fp)) {
			if (fp.kind == VALUE_SAVED)
				return framed;
			return (struct v8_leaf){ V8_LEAF_FRAMELESS,
						 HAS_LINK_REGISTER ? *link : path.below };
		}
		if (flow.kind == FLOW_RETURN || flow.kind == FLOW_END)
			return (struct v8_leaf){ flow.kind == FLOW_RETURN ? V8_LEAF_FRAMELESS
									  : V8_LEAF_SEEMS_FRAMELESS,
						 *link };
		if (flow.kind == FLOW_BRANCH && search->path_count < MAX_PATHS &&
		    is_new_target(search, flow.target)) {
			search->paths[search->path_count] = path;
			search->paths[search->path_count++].machine.position = flow.target;
		}
		if (flow.kind == FLOW_JUMP && !is_new_target(search, flow.target))
			break;
		if (flow.kind == FLOW_JUMP)
			path.machine.position = flow.target;
	}
	return (struct v8_leaf){ .state = V8_LEAF_UNKNOWN };
}

struct v8_leaf v8_examine_leaf(struct unwind_text *text, uint64_t position)
{
	struct search search = { .text = text, .path_count = 1, .budget = BUDGET };
	struct v8_leaf best = { .state = V8_LEAF_UNKNOWN };
	struct path *first = search.paths;

	first->machine.position = position;
	for (unsigned int i = 0; i < REGISTER_COUNT; i++)
		first->machine.registers[i] = (struct value){ VALUE_REGISTER, i, 0 };
	first->top = (struct value){ VALUE_SAVED, REGISTER_SP, 0 };
	first->below = (struct value){ VALUE_SAVED, REGISTER_SP, WORD };
	while (search.path_count && search.budget) {
		const struct v8_leaf leaf = follow(&search, search.paths[--search.path_count]);

		if (leaf.state == V8_LEAF_FRAMED || leaf.state == V8_LEAF_FRAMELESS)
			return leaf;
		best = best.state ? best : leaf;
	}
	return best;
}

struct v8_leaf v8_examine_baseline_leaf(struct unwind_text *text, uint64_t position)
{
	struct machine machine = { .position = text->start };

	for (unsigned int i = 0; i < MAX_PROLOGUE && !HAS_LINK_REGISTER; i++) {
		if (machine.position == position)
			return (struct v8_leaf){ V8_LEAF_FRAMELESS,
						 { VALUE_SAVED, REGISTER_SP, 0 } };
		if (unwind_arch_execute(&machine, text).kind == FLOW_CALL)
			break;
	}
	return v8_examine_leaf(text, position);
}
