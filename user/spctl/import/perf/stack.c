// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Makes a stack of a sample's chain of callers, or of its registers and its copy of the stack. */
#include <sys/utsname.h>

#include "perf.h"
#include "spool/walk_root.h"
#include "unwind/walk.h"

/* A record has under 64 KiB. */
#define MAX_CHAIN (UINT16_MAX / sizeof(uint64_t) + 2)

#ifdef __x86_64__
#define CODE_MASK UINT64_MAX
#define NO_REGISTER UINT8_MAX
/* DWARF's numbers, by perf's. The flags and the segments lie in between. */
static const uint8_t register_numbers[] = {
	0, 3, 2, 1, 4, 5, 6, 7, 16, [9 ... 15] = NO_REGISTER, 8, 9, 10, 11, 12, 13, 14, 15
};
#define REGISTER_NUMBER(index) \
	((index) < G_N_ELEMENTS(register_numbers) ? register_numbers[index] : NO_REGISTER)
#else
#define CODE_MASK ((UINT64_C(1) << 48) - 1)
#define REGISTER_NUMBER(index) (index)
#endif

struct perf_stacks {
	struct perf_reader *reader;
	struct utsname system;

	/* For the sample at hand. Frames are leaf first. */
	const struct perf_process *process;
	size_t count, user_count;
	uint32_t frames[MAX_CHAIN + UNWIND_MAX_FRAMES];
	struct unwind_site *sites[UNWIND_MAX_FRAMES];
};

struct perf_stacks *perf_stacks_new(struct perf_reader *reader)
{
	struct perf_stacks *stacks = pool_new0(reader->job->pool, struct perf_stacks, 1);

	stacks->reader = reader;
	uname(&stacks->system);
	return stacks;
}

static void add_kernel_frame(struct perf_stacks *stacks, uint64_t address)
{
	stacks->frames[stacks->count++] = perf_code_kernel_frame(stacks->reader, address);
}

/* A caller in no mapping shows that the chain has strayed, in code without frame pointers. */
static bool add_user_frame(struct perf_stacks *stacks, uint64_t address)
{
	const struct perf_mapping *mapping = perf_find_mapping(stacks->process, address);

	if (!mapping && stacks->user_count)
		return false;
	stacks->frames[stacks->count++] = perf_code_user_frame(stacks->reader, mapping, address);
	stacks->user_count++;
	return true;
}

/*
 * Markers divide it into parts. The sample's own address, which is more exact, is there already.
 * Returns whether it has a part for user space.
 */
static bool add_chain(struct perf_stacks *stacks, struct bytes chain, bool in_kernel)
{
	uint64_t context = 0, own = in_kernel ? PERF_CONTEXT_KERNEL : PERF_CONTEXT_USER;

	for (size_t depth = 0; chain.left; depth++) {
		uint64_t address = bytes_u64(&chain);

		if (address >= (uint64_t)PERF_CONTEXT_MAX) {
			context = address;
			depth = -1;
		} else if (context == own && !depth) {
			continue;
		} else if (context == (uint64_t)PERF_CONTEXT_KERNEL && !stacks->user_count) {
			add_kernel_frame(stacks, address - 1);
		} else if (context == (uint64_t)PERF_CONTEXT_USER &&
			   !add_user_frame(stacks, address - (depth > 0))) {
			break;
		}
	}
	return context == (uint64_t)PERF_CONTEXT_USER && stacks->user_count;
}

static bool find_mapping(void *data, uint64_t address, struct unwind_mapping *result)
{
	struct perf_stacks *stacks = data;
	const struct perf_mapping *mapping = perf_find_mapping(stacks->process, address);

	if (!mapping || !mapping->file)
		return false;
	*result = (struct unwind_mapping){
		mapping->start, mapping->end - mapping->start, mapping->offset,
		import_binary_rules(perf_code_binary(stacks->reader, mapping))
	};
	return true;
}

static struct unwind_registers read_registers(const struct perf_sample *sample)
{
	struct unwind_registers registers = { 0 };
	struct bytes values = sample->registers;

	for (uint64_t left = sample->register_mask; left; left &= left - 1) {
		unsigned index = __builtin_ctzll(left), number = REGISTER_NUMBER(index);
		uint64_t value = bytes_u64(&values);

		if (number < REGISTER_COUNT) {
			registers.value[number] = value;
			registers.valid |= UINT64_C(1) << number;
		}
	}
	return registers;
}

/* A sample in user space has its own address in place of the walk's first. */
static enum spool_root unwind(struct perf_stacks *stacks, const struct perf_sample *sample)
{
	struct unwind_input input = { .registers = read_registers(sample),
				      .in_kernel = sample->mode == PERF_RECORD_MISC_KERNEL,
				      .code_mask = CODE_MASK,
				      .find_mapping = find_mapping,
				      .data = stacks };
	const struct stackpulse_segment copy = { input.registers.value[REGISTER_SP],
						 sample->stack.left, sample->stack.next };
	uint64_t pc = input.registers.value[REGISTER_PC];
	uint32_t *frames = stacks->frames + stacks->count - stacks->user_count, leaf = *frames;
	enum unwind_end end;
	size_t count;

	input.stack = (struct unwind_stack){ &copy, copy.size > 0 };
	unwind_cache_trim();
	end = unwind_walk(&input, stacks->sites, frames, &count);
	if (stacks->user_count)
		*frames = leaf;
	else if (!count)
		add_user_frame(stacks, pc);
	stacks->count = MAX(stacks->count, frames - stacks->frames + count);
	return spool_root_of_walk(end, sample->stack_is_full ? SPOOL_ROOT_STACK_SIZE
							     : SPOOL_ROOT_STACK_UNREADABLE);
}

static enum spool_root add_frames(struct perf_stacks *stacks, const struct perf_sample *sample)
{
	const char *arch = stacks->reader->facts.arch;
	bool in_kernel = sample->mode == PERF_RECORD_MISC_KERNEL;

	if (!in_kernel && sample->mode != PERF_RECORD_MISC_USER) {
		stacks->frames[stacks->count++] =
			perf_code_user_frame(stacks->reader, NULL, sample->ip);
		return SPOOL_ROOT_NO_CALLERS;
	}
	if (in_kernel)
		add_kernel_frame(stacks, sample->ip);
	else
		add_user_frame(stacks, sample->ip);
	if (add_chain(stacks, sample->chain, in_kernel) || stacks->user_count > 1)
		return SPOOL_ROOT_FRAME_POINTERS;
	if (!stacks->user_count && sample->chain.left && !sample->stack.left)
		return SPOOL_ROOT_NO_USER_STACK;
	if (sample->register_abi == PERF_SAMPLE_REGS_ABI_32)
		return SPOOL_ROOT_32_BIT;
	if (!sample->has_stack || !sample->register_abi ||
	    (arch && strcmp(arch, stacks->system.machine) != 0))
		return SPOOL_ROOT_NO_CALLERS;
	return unwind(stacks, sample);
}

uint32_t perf_stacks_intern(struct perf_stacks *stacks, const struct perf_process *process,
			    const struct perf_sample *sample)
{
	enum spool_root root;

	stacks->process = process;
	stacks->count = stacks->user_count = 0;
	root = add_frames(stacks, sample);
	return spool_intern_stack(stacks->reader->job->writer, root, stacks->frames, stacks->count);
}
