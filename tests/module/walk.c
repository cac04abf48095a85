// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The module's own walk, over stacks and rules that the tests make up. */
#include <sys/stat.h>

#include "support/capture.h"
#include "support/process.h"

#ifdef __x86_64__
enum {
	SAVED = 3,
	SP = 7,
	PC = 16
};
#define SPIN "mov %rdi, %rsp; mov %rdi, %rbp; mov $1, %ebx; spinning: jmp spinning"
#else
enum {
	SAVED = 19,
	SP = 31,
	PC = 32
};
#define SPIN "mov sp, x0; mov x29, x0; mov x19, #1; spinning: b spinning"
#endif

#define FRAME_WORDS 4
#define FRAME_SIZE (FRAME_WORDS * sizeof(uint64_t))
#define STACK_FRAMES 1100
#define CODE_SIZE (64 * KIB)
#define OWN_FILE 1
#define CODE_FILE 2
/* Frame N returns to this offset in the made-up code, and has saved this value. */
#define RETURN_OFFSET(frame) (16 * ((frame) + 1))
#define SAVED_VALUE(frame) (1000 + (frame))

_Noreturn void spin_on(uint64_t *stack);
extern const char spinning[], __executable_start[];
__asm__(".text; .globl spin_on, spinning; spin_on: " SPIN);

static const struct stackpulse_rule step = { STACKPULSE_RULE_FROM_SP, FRAME_SIZE, -8, 0 };
static const struct stackpulse_rule root = { STACKPULSE_RULE_ROOT, 0, 0, 0 };

/* Frames lie above room for a signal handler. */
static struct {
	uint8_t below[64 * KIB];
	uint64_t words[STACK_FRAMES * FRAME_WORDS];
} stack __attribute__((aligned(16)));
static struct stackpulse_code codes[2];
static uint8_t *code;

struct walked {
	const struct stackpulse_sample_record *record;
	const uint64_t *frames;
	size_t count;
	const struct stackpulse_registers *registers;
	const uint64_t *values;
	uint64_t stack_address;
};

static struct stat map_new_code(void)
{
	int file = memfd_create("code", 0);
	struct stat status;

	assert_return_code(ftruncate(file, CODE_SIZE) | fstat(file, &status), errno);
	code = mmap(code, CODE_SIZE, PROT_READ, MAP_PRIVATE | (code ? MAP_FIXED : 0), file, 0);
	assert_ptr_not_equal(code, MAP_FAILED);
	close(file);
	return status;
}

static void on_signal(int signal)
{
	if (signal == SIGUSR1)
		map_new_code();
	else
		fork_child();
	board->go = true;
}

static void run_target(void *unused UNUSED)
{
	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = on_signal }, NULL);
	sigaction(SIGUSR2, &(struct sigaction){ .sa_handler = on_signal }, NULL);
	board->ready = true;
	spin_on(stack.words);
}

static void signal_target(pid_t target, int signal)
{
	board->go = false;
	kill(target, signal);
	WAIT_UNTIL(board->go);
}

static int64_t modified(const struct stat *status)
{
	return status->st_mtim.tv_sec * 1000000000 + status->st_mtim.tv_nsec;
}

static void make_up_stack(void)
{
	struct stat made_up = map_new_code();
	uint64_t page = (uintptr_t)spinning & -PAGE;
	struct stat status;

	stat("/proc/self/exe", &status);
	codes[0] = (struct stackpulse_code){
		page,	  page + PAGE,	 page - (uintptr_t)__executable_start,
		OWN_FILE, status.st_ino, modified(&status)
	};
	codes[1] = (struct stackpulse_code){
		(uintptr_t)code, (uintptr_t)code + CODE_SIZE, 0, CODE_FILE,
		made_up.st_ino,	 modified(&made_up)
	};
	for (size_t i = 0; i < STACK_FRAMES; i++) {
		stack.words[FRAME_WORDS * i + FRAME_WORDS - 1] = (uintptr_t)code + RETURN_OFFSET(i);
		stack.words[FRAME_WORDS * i + FRAME_WORDS - 2] = SAVED_VALUE(i);
	}
}

static int walking_capture(enum stackpulse_unwind unwind, uint32_t rule_memory)
{
	int capture = open_capture();
	struct nl_msg *request = configure_request(capture, &usual);

	nla_put_u32(request, STACKPULSE_A_UNWIND, unwind);
	nla_put_u32(request, STACKPULSE_A_RULE_MEMORY, rule_memory);
	assert_int_equal(submit(request), 0);
	return capture;
}

static int submit_array(struct nl_msg *request, int type, const void *bytes, size_t size)
{
	assert_int_equal(nlmsg_expand(request, nlmsg_get_max_size(request) + size), 0);
	assert_int_equal(nla_put(request, type, size, bytes), 0);
	return submit(request);
}

static int add_ranges(int capture, const struct stackpulse_range *ranges, size_t count)
{
	return submit_array(request_for(capture, STACKPULSE_CMD_ADD_RULES), STACKPULSE_A_RANGES,
			    ranges, count * sizeof(*ranges));
}

static int set_mappings(int capture, struct identity identity, const struct stackpulse_code *list,
			size_t count)
{
	struct nl_msg *request = labels_request(capture, identity, NULL, 0);

	genlmsg_hdr(nlmsg_hdr(request))->cmd = STACKPULSE_CMD_SET_MAPPINGS;
	return submit_array(request, STACKPULSE_A_MAPPINGS, list, count * sizeof(*list));
}

/* For the callers from @first up to @end. They leave the saved register alone. */
static void add_callers(int capture, size_t first, size_t end, struct stackpulse_rule rule)
{
	struct stackpulse_range range = { .start = RETURN_OFFSET(first) - 1,
					  .size = RETURN_OFFSET(end) - RETURN_OFFSET(first),
					  .file = CODE_FILE,
					  .rule = rule };

	assert_int_equal(add_ranges(capture, &range, 1), 0);
}

static pid_t start_target(int capture)
{
	struct stackpulse_range leaf = {
		.start = spinning - __executable_start, .size = 1, .file = OWN_FILE, .rule = step
	};
	pid_t target;

	make_up_stack();
	target = spawn_ready(run_target, NULL);
	assert_int_equal(attach(capture, target, STACKPULSE_ATTACH_CHILDREN), 0);
	assert_int_equal(add_ranges(capture, &leaf, 1), 0);
	assert_int_equal(set_mappings(capture, identify(capture, target), codes, 2), 0);
	return target;
}

static struct walked parse_walked(const struct stackpulse_sample_record *record)
{
	const uint8_t *at = (const uint8_t *)record + record->sections;
	struct walked walked = { .record = record };

	while (at < (const uint8_t *)record + record->header.size) {
		const struct stackpulse_section *section = (const void *)at;
		const void *contents = section + 1;

		if (section->type == STACKPULSE_SECTION_USER_FRAMES) {
			walked.frames = contents;
			walked.count = section->size / sizeof(uint64_t);
			assert_in_range(walked.count, 1, STACKPULSE_MAX_USER_FRAMES);
		} else if (section->type == STACKPULSE_SECTION_REGISTERS) {
			walked.registers = contents;
			walked.values = (const uint64_t *)(walked.registers + 1);
		} else if (section->type == STACKPULSE_SECTION_STACK && !walked.stack_address) {
			walked.stack_address = *(const uint64_t *)contents;
		}
		at += sizeof(*section) + ((section->size + 7) & ~7U);
	}
	assert_ptr_equal(at, (const uint8_t *)record + record->header.size);
	return walked;
}

static bool is_spinning(const struct walked *walked)
{
	uint64_t pc = walked->count ? walked->frames[0] : walked->values ? walked->values[PC] : 0;

	return pc == (uintptr_t)spinning;
}

/* The first sample of @pid on its made-up stack that reflects all commands so far. */
static struct walked next_walked(int capture, pid_t pid)
{
	static uint64_t buffer[STACKPULSE_MAX_RECORD_SIZE / sizeof(uint64_t)];
	uint64_t time = settle(capture);

	for (;;) {
		ssize_t size = read(capture, buffer, sizeof(buffer));
		const struct stackpulse_sample_record *record;

		assert_true(size > 0);
		for (ssize_t offset = 0; offset < size; offset += record->header.size) {
			struct walked walked;

			record = (const void *)((uint8_t *)buffer + offset);
			if (record->header.type != STACKPULSE_RECORD_SAMPLE)
				continue;
			walked = parse_walked(record);
			if (record->header.time > time && record->pid == (uint32_t)pid &&
			    is_spinning(&walked))
				return walked;
		}
	}
}

static struct walked expect_walk(int capture, pid_t pid, enum stackpulse_walk_end end, size_t count)
{
	struct walked walked = next_walked(capture, pid);

	assert_int_equal(walked.record->walk_end, end);
	assert_int_equal(walked.count, count);
	for (size_t i = 1; i < walked.count; i++)
		assert_int_equal(walked.frames[i], (uintptr_t)code + RETURN_OFFSET(i - 1));
	return walked;
}

static int usual_capture(void)
{
	return walking_capture(STACKPULSE_UNWIND_AUTO, STACKPULSE_DEFAULT_RULE_MEMORY);
}

static void expect_hand_over(const struct walked *walked, uint64_t saved)
{
	uint64_t sp = (uintptr_t)stack.words + walked->count * FRAME_SIZE;

	assert_int_equal(walked->values[PC], (uintptr_t)code + RETURN_OFFSET(walked->count - 1));
	assert_int_equal(walked->values[SP], sp);
	assert_in_range(walked->stack_address, sp - 128, sp);
	assert_int_equal(walked->registers->valid & 1, 0);
	assert_int_equal(walked->registers->valid >> SAVED & 1, !!saved);
	if (saved)
		assert_int_equal(walked->values[SAVED], saved);
}

TEST(it_hands_over_where_rules_end_and_copies_nothing_once_they_reach_the_root)
{
	int capture = usual_capture();
	pid_t target = start_target(capture);
	struct stackpulse_range saver = { RETURN_OFFSET(5) - 1, 1, CODE_FILE, step,
					  .saved = { -1 } };
	struct walked walked;

	add_callers(capture, 0, 5, step);
	walked = expect_walk(capture, target, STACKPULSE_WALK_NO_RULE, 6);
	expect_hand_over(&walked, 1);

	assert_int_equal(add_ranges(capture, &saver, 1), 0);
	add_callers(capture, 6, 9, step);
	walked = expect_walk(capture, target, STACKPULSE_WALK_NO_RULE, 10);
	expect_hand_over(&walked, SAVED_VALUE(6));

	saver.start = RETURN_OFFSET(9) - 1;
	saver.saved[0] = STACKPULSE_REGISTER_LOST;
	assert_int_equal(add_ranges(capture, &saver, 1), 0);
	walked = expect_walk(capture, target, STACKPULSE_WALK_NO_RULE, 11);
	expect_hand_over(&walked, 0);

	add_callers(capture, 10, 11, root);
	walked = expect_walk(capture, target, STACKPULSE_WALK_ROOT, 12);
	assert_null(walked.registers);
	assert_int_equal(walked.stack_address, 0);
}

TEST(it_hands_over_at_its_limit)
{
	int capture = usual_capture();
	pid_t target = start_target(capture);
	struct walked walked;

	add_callers(capture, 0, STACK_FRAMES, step);
	walked = expect_walk(capture, target, STACKPULSE_WALK_LIMIT, STACKPULSE_MAX_USER_FRAMES);
	expect_hand_over(&walked, 1);
}

TEST(a_mapping_counts_only_while_the_process_has_that_file_there)
{
	int capture = usual_capture();
	pid_t target = start_target(capture);
	struct identity identity = identify(capture, target);

	add_callers(capture, 0, 3, step);
	add_callers(capture, 3, 4, root);
	expect_walk(capture, target, STACKPULSE_WALK_ROOT, 5);
	/* As perf reports a file that begins with code. */
	codes[1].end += 4 * PAGE;
	assert_int_equal(set_mappings(capture, identity, codes, 2), 0);
	expect_walk(capture, target, STACKPULSE_WALK_ROOT, 5);
	signal_target(target, SIGUSR1);
	expect_walk(capture, target, STACKPULSE_WALK_NO_MAPPING, 1);
	/* As a client would that has not yet heard of the change. */
	assert_int_equal(set_mappings(capture, identity, codes, 2), 0);
	expect_walk(capture, target, STACKPULSE_WALK_NO_MAPPING, 1);

	/* As if the file had been written over since its rules were read. */
	codes[0].modified--;
	assert_int_equal(set_mappings(capture, identity, codes, 2), 0);
	expect_walk(capture, target, STACKPULSE_WALK_NO_MAPPING, 0);
	codes[0].modified++;
	codes[0].offset += PAGE;
	assert_int_equal(set_mappings(capture, identity, codes, 2), 0);
	expect_walk(capture, target, STACKPULSE_WALK_NO_MAPPING, 0);
	identity.generation++;
	assert_refused(set_mappings(capture, identity, codes, 2), ESTALE, "exec'd");
}

TEST(a_child_starts_with_no_mappings_and_shares_the_rules)
{
	int capture = usual_capture();
	pid_t target = start_target(capture), child = 0;

	add_callers(capture, 0, 1, root);
	signal_target(target, SIGUSR2);
	while (!child) {
		assert_int_equal(command(capture, STACKPULSE_CMD_LIST_PROCESSES), 0);
		if (reply.process_count == 2)
			child = reply.processes[1].pid;
	}
	expect_walk(capture, child, STACKPULSE_WALK_NO_MAPPING, 0);
	assert_int_equal(set_mappings(capture, identify(capture, child), codes, 2), 0);
	expect_walk(capture, child, STACKPULSE_WALK_ROOT, 2);
}

TEST(past_their_memory_the_oldest_rules_go)
{
	int capture = walking_capture(STACKPULSE_UNWIND_AUTO, PAGE);
	pid_t target = start_target(capture);

	for (size_t i = 0; i < PAGE / 64; i++)
		add_callers(capture, i, i + 1, step);
	expect_walk(capture, target, STACKPULSE_WALK_NO_RULE, 0);
}

TEST(malformed_rules_and_mappings_are_refused_whole)
{
	int capture = usual_capture();
	pid_t target = start_target(capture);
	const struct stackpulse_range bad[] = {
		{ .size = 0 },
		{ .start = UINT64_MAX, .size = 2 },
		{ .size = 1, .rule.kind = STACKPULSE_RULE_FROM_MEMORY + 1 },
		{ .size = 1, .base_register = 1 },
		{ .size = 1, .rule.kind = STACKPULSE_RULE_FROM_REGISTER, .base_register = 33 },
		{ .size = 1, .rule.kind = STACKPULSE_RULE_FROM_REGISTER, .load_offset = 8 },
		{ .size = 1, .rule.cfa_offset = -8 },
		{ .size = 1, .reserved[0] = 1 },
	};
	struct stackpulse_range pair[2] = {
		{ .size = CODE_SIZE, .file = CODE_FILE, .rule = root }
	};
	struct identity identity = identify(capture, target);

	for (size_t i = 0; i < ARRAY_SIZE(bad); i++) {
		pair[1] = bad[i];
		assert_refused(add_ranges(capture, pair, 2), EINVAL, "malformed");
	}
	assert_refused(submit_array(request_for(capture, STACKPULSE_CMD_ADD_RULES),
				    STACKPULSE_A_RANGES, pair, 50),
		       EINVAL, "whole");
	codes[0] = codes[1];
	assert_refused(set_mappings(capture, identity, codes, 2), EINVAL, "sorted");
	assert_refused(add_ranges(configured_capture(&usual), pair, 1), EINVAL, "not configured");
	expect_walk(capture, target, STACKPULSE_WALK_NO_RULE, 1);
}

static int32_t random_offset(uint64_t *generator)
{
	static const int32_t offsets[] = { 0,  0,   8, 16, 32,	 32,	    -8,
					   -8, -16, 1, -3, 4096, INT32_MAX, INT32_MIN };

	return random_next(generator) % 16 ? RANDOM_OF(generator, offsets)
					   : (int32_t)random_next(generator);
}

static struct stackpulse_range random_range(uint64_t *generator)
{
	struct stackpulse_range range = {
		.start = random_next(generator) % CODE_SIZE,
		.size = 1 + random_next(generator) % 8192,
		.file = CODE_FILE,
		.rule = step,
	};

	if (random_next(generator) % 3 == 0)
		range.rule = (struct stackpulse_rule){ random_next(generator) % 2,
						       random_offset(generator),
						       random_offset(generator),
						       random_offset(generator) };
	if (random_next(generator) % 8 == 0) {
		range.rule.kind = STACKPULSE_RULE_FROM_REGISTER + random_next(generator) % 2;
		range.base_register = random_next(generator) % 17;
	}
	if (range.rule.kind == STACKPULSE_RULE_FROM_MEMORY)
		range.load_offset = random_offset(generator);
	if (range.rule.kind == STACKPULSE_RULE_FROM_SP)
		range.rule.cfa_offset &= INT32_MAX;
	range.rule.fp_offset = random_offset(generator);
	for (size_t i = 0; i < sizeof(range.saved); i++)
		range.saved[i] = random_next(generator);
	return range;
}

static void scramble_stack(uint64_t *generator)
{
	const uint64_t words[] = { 0,
				   1,
				   -1,
				   -4096,
				   1ULL << 47,
				   1ULL << 63,
				   0xffff888000000000,
				   (uintptr_t)stack.words,
				   (uintptr_t)code + 77 };

	for (size_t i = 0; i < ARRAY_SIZE(stack.words); i++)
		if (i % FRAME_WORDS != FRAME_WORDS - 1)
			stack.words[i] = RANDOM_OF(generator, words);
}

static void run_scrambled(void *generator)
{
	scramble_stack(generator);
	run_target(NULL);
}

TEST(random_rules_over_a_hostile_stack_only_end_the_walk)
{
	int capture = walking_capture(STACKPULSE_UNWIND_COMPARE, 2 * PAGE);
	uint64_t generator = random_seed();
	struct stackpulse_range ranges[32];
	const unsigned int expected = 1U << STACKPULSE_WALK_STUCK | 1U << STACKPULSE_WALK_NO_RULE;
	unsigned int ends = 0;
	pid_t target;

	end_child(start_target(capture));
	target = spawn_ready(run_scrambled, &generator);
	assert_int_equal(attach(capture, target, 0), 0);
	/* Which rule a frame meets also depends on where the code was loaded. */
	for (unsigned int round = 0, rounds = scaled_count(100);
	     round < rounds || ((ends & expected) != expected && round < 3000); round++) {
		for (size_t i = 1; i < ARRAY_SIZE(ranges); i++)
			ranges[i] = random_range(&generator);
		ranges[0] = (struct stackpulse_range){ .size = UINT32_MAX,
						       .file = OWN_FILE,
						       .rule = step };
		assert_int_equal(add_ranges(capture, ranges, ARRAY_SIZE(ranges)), 0);
		/* A new list also empties the caches. */
		assert_int_equal(set_mappings(capture, identify(capture, target), codes, 2), 0);
		ends |= 1U << next_walked(capture, target).record->walk_end;
	}
	assert_int_equal(ends & expected, expected);
	assert_false(ends >> STACKPULSE_WALK_ROOT & 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		LISTED(it_hands_over_where_rules_end_and_copies_nothing_once_they_reach_the_root),
		LISTED(it_hands_over_at_its_limit),
		LISTED(a_mapping_counts_only_while_the_process_has_that_file_there),
		LISTED(a_child_starts_with_no_mappings_and_shares_the_rules),
		LISTED(past_their_memory_the_oldest_rules_go),
		LISTED(malformed_rules_and_mappings_are_refused_whole),
		LISTED(random_rules_over_a_hostile_stack_only_end_the_walk),
	};

	return cmocka_run_group_tests_name("walk", tests, NULL, NULL);
}
