// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* A sample holds the thread's live stack, byte for byte, or says why not. */
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "support/labels.h"
#include "support/machine.h"
#include "support/process.h"
#include "support/program.h"

#ifdef __x86_64__
#include <asm/hwcap2.h>
#define RED_ZONE 128
#else
#define RED_ZONE 0
#endif

#define DEPTH (40 * KIB)

/* The next sample of a new target, with every stack byte checked. */
static const struct sample *sample_of(int capture, void (*body)(void *), void *argument)
{
	pid_t target = spawn_ready(body, argument);
	const struct sample *sample;

	assert_int_equal(attach(capture, target, 0), 0);
	register_labels(capture, target);
	sample = next_sample_after(capture, settle(capture));
	assert_int_equal(sample->record->pid, target);
	assert_int_equal(sample->record->user_state, STACKPULSE_USER_TAKEN);
	assert_stack_is_the_targets(sample);
	end_child(target);
	return sample;
}

static int capture_beside_bystander(const struct settings *settings)
{
	spawn_bystander();
	return running_capture(settings);
}

static void assert_whole(const struct sample *sample, enum stackpulse_stack_bound bound)
{
	const struct segment *last = &sample->segments[sample->segment_count - 1];

	assert_int_equal(sample->record->stack_bound, bound);
	assert_int_equal(sample->record->stack_end, STACKPULSE_END_TOP);
	assert_int_equal(last->address + last->size, sample->record->stack_top + 8);
	assert_in_range(sample->segments[0].address, sample->sp - RED_ZONE, sample->sp);
}

static void spin_deep(void *unused UNUSED)
{
	uint8_t frame[DEPTH];

	for (size_t i = 0; i < sizeof(frame); i++)
		frame[i] = i % 127;
	__asm__ volatile("" : : "r"(frame) : "memory");
	prctl(PR_SET_NAME, "deep");
	spin(frame);
}

TEST(the_main_stack_is_whole)
{
	uint64_t before = now_ns();
	const struct sample *sample = sample_of(capture_beside_bystander(&usual), spin_deep, NULL);

	assert_whole(sample, STACKPULSE_BOUND_MAIN);
	assert_true(sample->stack_bytes > DEPTH);
	assert_in_range(sample->pc, (uintptr_t)spin, (uintptr_t)spin + 64);
	assert_int_equal(sample->record->tid, sample->record->pid);
	assert_string_equal(sample->record->comm, "deep");
	assert_in_range(sample->record->header.time, before, now_ns());
}

/* The target is a fork of this process. */
TEST(a_sample_has_the_size_of_its_processs_code)
{
	const struct sample *sample = sample_of(capture_beside_bystander(&usual), spin_deep, NULL);
	FILE *status = fopen("/proc/self/status", "re");
	unsigned long total = 0;
	char line[256];

	assert_non_null(status);
	while (fgets(line, sizeof(line), status))
		if (!strncmp(line, "VmExe:", 6) || !strncmp(line, "VmLib:", 6))
			total += strtoul(line + 6, NULL, 10);
	fclose(status);
	assert_true(total > 0);
	assert_int_equal(sample->record->code_kib, total);
}

static void spin_deep_in_thread(void *unused UNUSED)
{
	/* Or the kernel would keep rewriting the CPU's number in the thread's rseq area. */
	pin(0, 0);
	continue_in_thread(spin_deep);
}

TEST(a_threads_stack_is_whole)
{
	int capture = capture_beside_bystander(&usual);
	pid_t target = spawn_ready(spin_deep_in_thread, NULL);
	const struct sample *sample;

	assert_int_equal(attach(capture, target, 0), 0);
	do
		sample = next_sample(capture);
	while (sample->record->tid == (uint32_t)target);
	assert_whole(sample, STACKPULSE_BOUND_THREAD);
	assert_true(sample->stack_bytes > DEPTH);
	assert_stack_is_the_targets(sample);
}

TEST(the_cap_ends_the_copy)
{
	const uint32_t caps[] = { 0, 5003 };
	struct settings settings = usual;

	for (size_t i = 0; i < ARRAY_SIZE(caps); i++) {
		const struct sample *sample;

		settings.stack_size = caps[i];
		sample = sample_of(running_capture(&settings), spin_deep, NULL);
		assert_int_equal(sample->record->stack_end, STACKPULSE_END_CAP);
		assert_in_range(sample->stack_bytes, caps[i] ? caps[i] - 7 - RED_ZONE : 0, caps[i]);
	}
}

static void spin_beneath_a_hole(void *unused UNUSED)
{
	uint8_t frame[3 * PAGE];
	uint8_t *hole = frame + PAGE + -(uintptr_t)frame % PAGE;

	memset(frame, 1, sizeof(frame));
	assert_int_equal(madvise(hole, PAGE, MADV_DONTNEED), 0);
	board->value = (uintptr_t)hole;
	spin(frame);
}

TEST(an_absent_page_is_skipped)
{
	const struct sample *sample = sample_of(running_capture(&usual), spin_beneath_a_hole, NULL);

	assert_whole(sample, STACKPULSE_BOUND_MAIN);
	assert_true(sample->segment_count >= 2);
	assert_int_equal(sample->segments[0].address + sample->segments[0].size, board->value);
	assert_int_equal(sample->segments[1].address, board->value + PAGE);
}

static void spin_in_handler(int signal UNUSED)
{
	spin(NULL);
}

static void spin_on_signal_stack(void *memory)
{
	const stack_t stack = { .ss_sp = memory, .ss_size = 64 * KIB };
	const struct sigaction action = { .sa_handler = spin_in_handler, .sa_flags = SA_ONSTACK };

	memset(memory, 2, stack.ss_size);
	assert_int_equal(sigaltstack(&stack, NULL), 0);
	assert_int_equal(sigaction(SIGUSR1, &action, NULL), 0);
	raise(SIGUSR1);
}

TEST(a_signal_stack_leads_to_the_one_beneath)
{
	static uint64_t memory[64 * KIB / 8];
	const struct sample *sample =
		sample_of(running_capture(&usual), spin_on_signal_stack, memory);

	assert_whole(sample, STACKPULSE_BOUND_MAIN);
	assert_in_range(sample->sp, (uintptr_t)memory, (uintptr_t)memory + sizeof(memory));
	assert_int_equal(sample->segments[0].address + sample->segments[0].size,
			 (uintptr_t)memory + sizeof(memory));
}

static void spin_with_stack_pointer(void *sp)
{
#ifdef __x86_64__
	__asm__ volatile("mov %0, %%rsp; movb $1, (%1); 0: jmp 0b" : : "r"(sp), "r"(&board->ready));
#else
	__asm__ volatile("mov sp, %0; strb %w2, [%1]; b ." : : "r"(sp), "r"(&board->ready), "r"(1));
#endif
}

TEST(an_unknown_stack_ends_at_a_hole_or_a_small_cap)
{
	/* Far from the thread pointer, which would pass for its top. */
	uint8_t *memory = mmap((void *)(1UL << 33), 512 * KIB, PROT_READ | PROT_WRITE,
			       MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
	int capture = capture_beside_bystander(&usual);
	uint8_t *hole = memory + 256 * KIB;
	const struct sample *sample;

	memset(memory, 3, 512 * KIB);
	assert_int_equal(munmap(hole, PAGE), 0);
	sample = sample_of(capture, spin_with_stack_pointer, memory + KIB);
	assert_int_equal(sample->record->stack_bound, STACKPULSE_BOUND_NONE);
	assert_int_equal(sample->record->stack_top, 0);
	assert_int_equal(sample->record->stack_end, STACKPULSE_END_CAP);
	assert_int_equal(sample->stack_bytes, STACKPULSE_FOREIGN_STACK_SIZE);

	sample = sample_of(capture, spin_with_stack_pointer, hole - 1001);
	assert_int_equal(sample->record->stack_end, STACKPULSE_END_UNREADABLE);
	assert_int_equal(sample->stack_bytes, 1008 + RED_ZONE);
	munmap(memory, 512 * KIB);
}

static void spin_away_from_own_stack(void *memory)
{
	volatile uint64_t *link = (uint64_t *)memory + 64;
	uint8_t frame[2 * PAGE];

	memset(frame, 4, sizeof(frame));
	*link = board->value = (uintptr_t)frame;
	__asm__ volatile("" : : "r"(frame) : "memory");
	spin_with_stack_pointer((void *)link);
}

TEST(a_link_leads_back_to_the_threads_own_stack_only_on_request)
{
	uint8_t *memory = mmap((void *)(1UL << 33), PAGE, PROT_READ | PROT_WRITE,
			       MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
	struct settings settings = usual;
	const struct sample *sample;

	sample = sample_of(running_capture(&settings), spin_away_from_own_stack, memory);
	assert_int_equal(sample->segment_count, 1);

	settings.capture_flags = STACKPULSE_CAPTURE_WAY_BACK;
	sample = sample_of(running_capture(&settings), spin_away_from_own_stack, memory);
	assert_int_equal(sample->record->stack_bound, STACKPULSE_BOUND_NONE);
	assert_true(sample->segment_count >= 2);
	assert_true(sample->stack_bytes > 2 * PAGE);
	assert_true(sample->segments[1].address <= board->value);
	munmap(memory, PAGE);
}

TEST(a_wild_stack_pointer_yields_no_bytes)
{
	const uint64_t wild[] = { 0, 1ULL << 40, 0x00dead0000000000, kernel_address() + 256,
				  UINT64_MAX };
	int capture = capture_beside_bystander(&usual);

	for (size_t i = 0; i < ARRAY_SIZE(wild); i++) {
		const struct sample *sample =
			sample_of(capture, spin_with_stack_pointer, (void *)wild[i]);

		assert_int_equal(sample->sp, wild[i]);
		assert_int_equal(sample->record->stack_end, STACKPULSE_END_UNREADABLE);
		assert_int_equal(sample->stack_bytes, 0);
	}
}

static void spin_with_thread_pointer(void *pointer)
{
#ifdef __x86_64__
	__asm__ volatile("wrfsbase %0" : : "r"(pointer));
#else
	__asm__ volatile("msr tpidr_el0, %0" : : "r"(pointer));
#endif
	spin(NULL);
}

TEST(a_wild_thread_pointer_costs_only_the_labels)
{
	const uint64_t wild[] = { 1, 1ULL << 40, kernel_address() + MIB, UINT64_MAX };
	int capture;

#ifdef __x86_64__
	if (!(getauxval(AT_HWCAP2) & HWCAP2_FSGSBASE))
		skip_because("this CPU has no WRFSBASE");
#endif
	capture = capture_beside_bystander(&usual);
	label_put(&set_v0, "out of", "reach");
	for (size_t i = 0; i < ARRAY_SIZE(wild); i++) {
		const struct sample *sample =
			sample_of(capture, spin_with_thread_pointer, (void *)wild[i]);

		assert_int_equal(sample->record->label_state, STACKPULSE_LABELS_UNREADABLE);
		assert_int_equal(sample->label_count, 0);
		assert_whole(sample, STACKPULSE_BOUND_MAIN);
	}
}

static void make_system_calls(void *unused UNUSED)
{
	board->ready = true;
	for (;;)
		syscall(SYS_sched_yield);
}

TEST(a_sample_in_the_kernel_has_both_stacks)
{
	size_t deepest = 0;
	int capture;

	label_put(&set_v0, "in", "kernel");
	capture = capture_of(spawn_ready(make_system_calls, NULL), &usual);
	for (int seen = 0; seen < 10 || deepest < 3;) {
		const struct sample *sample = next_sample(capture);

		assert_whole(sample, STACKPULSE_BOUND_MAIN);
		assert_false(sample->pc >> 63);
		assert_label(&sample->labels[0], "in", "kernel");
		seen += !!sample->kernel_frame_count;
		if (sample->kernel_frame_count > deepest)
			deepest = sample->kernel_frame_count;
	}
}

static void become_32_bit(void *unused UNUSED)
{
	exec_program(looping_program_32_bit());
	assert_int_equal(errno, ENOEXEC);
}

TEST(a_32_bit_process_is_named_as_such)
{
	int capture = running_capture(&usual);
	const struct sample *sample;
	int exec_done[2];
	pid_t target;
	char byte;

	assert_int_equal(pipe2(exec_done, O_CLOEXEC), 0);
	target = spawn(become_32_bit, NULL);
	close(exec_done[1]);
	assert_int_equal(read(exec_done[0], &byte, 1), 0);
	if (attach(capture, target, 0) == ESRCH) {
		await_success(target);
		skip_because("this kernel runs no 32-bit programs");
	}
	do
		sample = next_sample(capture);
	while (sample->record->user_state == STACKPULSE_USER_NONE);
	for (int i = 0; i < 5; i++) {
		assert_int_equal(sample->record->pid, target);
		assert_int_equal(sample->record->user_state, STACKPULSE_USER_32_BIT);
		sample = next_sample_after(capture, sample->record->header.time);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		LISTED(the_main_stack_is_whole),
		LISTED(a_sample_has_the_size_of_its_processs_code),
		LISTED(a_threads_stack_is_whole),
		LISTED(the_cap_ends_the_copy),
		LISTED(an_absent_page_is_skipped),
		LISTED(a_signal_stack_leads_to_the_one_beneath),
		LISTED(an_unknown_stack_ends_at_a_hole_or_a_small_cap),
		LISTED(a_link_leads_back_to_the_threads_own_stack_only_on_request),
		LISTED(a_wild_stack_pointer_yields_no_bytes),
		LISTED(a_wild_thread_pointer_costs_only_the_labels),
		LISTED(a_sample_in_the_kernel_has_both_stacks),
		LISTED(a_32_bit_process_is_named_as_such),
	};

	return cmocka_run_group_tests_name("stacks", tests, NULL, NULL);
}
