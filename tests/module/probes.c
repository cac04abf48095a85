// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Probes in this very program: what a hit has, and who has the breakpoint. */
#include <link.h>
#include <sys/prctl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <sys/wait.h>

#include "support/capture.h"
#include "support/machine.h"
#include "support/process.h"
#include "support/sample.h"

#ifdef __x86_64__
#define FIRST_REGISTER 5
#define SECOND_REGISTER 4
#else
#define FIRST_REGISTER 0
#define SECOND_REGISTER 1
#endif

#define ID 77
#define CALLS 100
#define ROUNDS 10

void place(uint64_t number, const int32_t *words);
extern const uint8_t place_code[];
__asm__(".pushsection .text\n.balign 16\n.globl place, place_code\n.type place, %function\n"
	"place: place_code: nop\nret\n.popsection");

static volatile uint16_t semaphore __attribute__((section(".probes")));
static struct {
	int32_t words[4];
	const void *self;
} given = { { 1, 2, -3 }, &given };

static int find_offset(struct dl_phdr_info *program, size_t size UNUSED, void *data)
{
	uint64_t *address = data;

	for (int i = 0; i < program->dlpi_phnum; i++) {
		const ElfW(Phdr) *load = &program->dlpi_phdr[i];
		uint64_t inside = *address - program->dlpi_addr - load->p_vaddr;

		if (load->p_type == PT_LOAD && inside < load->p_filesz) {
			*address = load->p_offset + inside;
			return 1;
		}
	}
	return 0;
}

static uint64_t offset_of(const volatile void *pointer)
{
	uint64_t address = (uintptr_t)pointer;

	assert_true(dl_iterate_phdr(find_offset, &address));
	return address;
}

static struct stackpulse_probe probe_with(uint32_t flags)
{
	return (struct stackpulse_probe){
		.offset = offset_of(place_code),
		.semaphore = offset_of(&semaphore),
		.id = ID,
		.flags = flags,
		.argument_count = 1,
		.arguments = { { .kind = STACKPULSE_ARGUMENT_REGISTER,
				 .size = 8,
				 .base = FIRST_REGISTER } },
	};
}

static int add_in(int capture, int file, struct stackpulse_probe probe)
{
	struct nl_msg *request = request_for(capture, STACKPULSE_CMD_ADD_PROBE);

	nla_put_s32(request, STACKPULSE_A_FILE, file);
	nla_put(request, STACKPULSE_A_PROBE, sizeof(probe), &probe);
	return submit(request);
}

static int add(int capture, struct stackpulse_probe probe)
{
	int file = open("/proc/self/exe", O_RDONLY), code = add_in(capture, file, probe);

	close(file);
	return code;
}

/* A negative @on is left out. */
static int change(int capture, uint8_t number, int on)
{
	struct nl_msg *request = request_for(capture, number);

	nla_put_u32(request, STACKPULSE_A_PROBE_ID, ID);
	if (on >= 0)
		nla_put_u32(request, STACKPULSE_A_PROBE_ON, on);
	return submit(request);
}

static struct stackpulse_probe_counts counts(int capture)
{
	assert_int_equal(change(capture, STACKPULSE_CMD_SWITCH_PROBE, -1), 0);
	return reply.probe_counts;
}

/* Running, with no event. */
static int capture_with(struct stackpulse_probe probe, uint32_t ring_size)
{
	int capture = open_capture();
	struct nl_msg *request = request_for(capture, STACKPULSE_CMD_CONFIGURE);

	nla_put_u32(request, STACKPULSE_A_CAPTURE_FLAGS, STACKPULSE_CAPTURE_PROBES);
	nla_put_u32(request, STACKPULSE_A_RING_SIZE, ring_size);
	nla_put_u32(request, STACKPULSE_A_WATERMARK, 1);
	assert_int_equal(submit(request), 0);
	assert_int_equal(add(capture, probe), 0);
	start(capture);
	return capture;
}

static int plain_capture(void)
{
	return capture_with(probe_with(0), 64 * KIB);
}

static uint16_t word_in(pid_t pid, const volatile void *address)
{
	uint16_t word;

	assert_int_equal(process_vm_readv(pid, &(struct iovec){ &word, sizeof(word) }, 1,
					  &(struct iovec){ (void *)address, sizeof(word) }, 1, 0),
			 sizeof(word));
	return word;
}

/* For a fork of this process, which is never a target itself. */
static bool has_breakpoint(pid_t pid)
{
	return word_in(pid, place_code) != word_in(getpid(), place_code);
}

static void assert_probed(pid_t pid, bool expected)
{
	assert_int_equal(has_breakpoint(pid), expected);
	assert_int_equal(word_in(pid, &semaphore), expected);
	assert_int_equal(semaphore, 0);
}

static void call(uint64_t times)
{
	given.words[0]++; /* so that its page is present */
	for (uint64_t i = 0; i < times; i++)
		place(i, given.words);
}

enum order {
	CALL = 1,
	FORK,
	RENAME,
};

/* Carries out what is in board->value, and leaves its answer there. */
static void obey(void *unused UNUSED)
{
	for (bool is_renamed = false;; board->go = false) {
		pid_t child;

		await_go();
		if (board->value == CALL) {
			call(CALLS);
		} else if (board->value == RENAME) {
			is_renamed = !is_renamed;
			prctl(PR_SET_NAME, is_renamed ? "probed" : "other");
		} else if ((child = fork_child())) {
			board->value = child;
		} else {
			doze(NULL);
		}
	}
}

static uint64_t order(enum order what)
{
	board->value = what;
	board->go = true;
	WAIT_UNTIL(!board->go);
	return board->value;
}

static pid_t attached_servant(int capture, uint32_t flags)
{
	pid_t target = spawn_ready(obey, NULL);

	assert_int_equal(attach(capture, target, flags), 0);
	return target;
}

/* Stops the capture, and has @check look at each hit. Returns their count. */
static uint64_t read_hits(int capture, void (*check)(const struct sample *sample))
{
	static uint64_t buffer[STACKPULSE_MAX_RECORD_SIZE / sizeof(uint64_t)];
	uint64_t count = 0;
	ssize_t size;

	stop(capture);
	while ((size = read(capture, buffer, sizeof(buffer))) > 0) {
		for (ssize_t at = 0; at < size;) {
			const struct stackpulse_record *record = (void *)((char *)buffer + at);

			at += record->size;
			if (record->type == STACKPULSE_RECORD_LOST)
				continue;
			check(parse_sample(record));
			count++;
		}
	}
	return count;
}

static void check_whole_hit(const struct sample *sample)
{
	const uint64_t *values = (const uint64_t *)(sample->hit + 1);

	assert_int_equal(sample->record->header.type, STACKPULSE_RECORD_HIT);
	assert_int_equal(sample->record->flags & STACKPULSE_SAMPLE_KERNEL, 0);
	assert_int_equal(sample->pc, (uintptr_t)place_code);
	assert_true(sample->stack_bytes);
	assert_int_equal(sample->hit->id, ID);
	assert_int_equal(sample->hit->valid, 0x4f);
	assert_in_range(values[0], 0, CALLS - 1);
	assert_int_equal(values[1], 0xff);
	assert_int_equal(values[2], (uint64_t)-3);
	assert_int_equal(values[3], (uint16_t)-3);
	assert_int_equal(values[4], 0);
	assert_int_equal(values[5], 0);
	assert_int_equal(values[6], 2);
	assert_int_equal(values[7], 0);
}

TEST(a_hit_has_its_arguments_and_its_stack)
{
	const struct stackpulse_argument third_word = { .kind = STACKPULSE_ARGUMENT_MEMORY,
							.size = 4,
							.is_signed = 1,
							.base = SECOND_REGISTER,
							.offset = 8 };
	struct stackpulse_probe probe = probe_with(STACKPULSE_PROBE_STACK);
	int capture;

	probe.argument_count = 8;
	probe.arguments[1] = (struct stackpulse_argument){ .kind = STACKPULSE_ARGUMENT_CONSTANT,
							   .size = 1,
							   .offset = -1 };
	probe.arguments[2] = probe.arguments[3] = probe.arguments[4] = third_word;
	probe.arguments[3].size = 2;
	probe.arguments[3].is_signed = 0;
	probe.arguments[4].offset = (int64_t)(kernel_address() - (uintptr_t)&given);
	probe.arguments[6] = probe.arguments[7] =
		(struct stackpulse_argument){ .kind = STACKPULSE_ARGUMENT_FIELD,
					      .size = 4,
					      .base = SECOND_REGISTER,
					      .offset = sizeof(given.words),
					      .field = 4 };
	probe.arguments[7].offset = 8; /* which is no pointer */
	capture = capture_with(probe, 4 * MIB);
	attached_servant(capture, 0);
	order(CALL);
	assert_int_equal(read_hits(capture, check_whole_hit), CALLS);
	assert_int_equal(counts(capture).recorded, CALLS);
	assert_int_equal(COUNTER(capture, TAKEN), 0);
}

static void check_bare_hit(const struct sample *sample)
{
	assert_int_equal(sample->record->user_state, STACKPULSE_USER_NOT_ASKED);
	assert_false(sample->has_registers || sample->stack_bytes);
	assert_non_null(sample->hit);
}

TEST(hits_that_do_not_fit_are_counted_for_their_probe)
{
	int capture = capture_with(probe_with(0), PAGE);
	uint64_t recorded, lost, next[64];

	pin(attached_servant(capture, 0), 0);
	while (!counts(capture).lost)
		order(CALL);
	recorded = read_hits(capture, check_bare_hit);
	lost = counts(capture).lost;
	assert_int_equal(counts(capture).recorded, recorded);
	assert_int_equal((recorded + lost) % CALLS, 0);
	assert_int_equal(COUNTER(capture, LOST), 0);

	start(capture);
	order(CALL);
	assert_true(read(capture, next, sizeof(next)) > 0);
	assert_int_equal(parse_sample((const void *)next)->hit->lost, lost);
}

static void check_sample(const struct sample *sample)
{
	assert_int_equal(sample->record->header.type, STACKPULSE_RECORD_SAMPLE);
}

TEST(hits_can_be_the_samples_with_a_period)
{
	struct stackpulse_probe probe = probe_with(STACKPULSE_PROBE_SAMPLES);
	uint64_t samples;
	int capture;

	probe.period = 4;
	capture = capture_with(probe, 256 * KIB);
	attached_servant(capture, 0);
	for (int i = 0; i < 10; i++)
		order(CALL);
	samples = read_hits(capture, check_sample);
	/* Seven standard deviations. */
	assert_in_range(samples, 250 - 96, 250 + 96);
	assert_int_equal(COUNTER(capture, TAKEN), samples);
}

TEST(only_a_running_captures_targets_have_the_breakpoint)
{
	int capture = plain_capture();
	pid_t bystander = spawn_ready(doze, NULL), target = spawn_ready(obey, NULL);

	assert_probed(target, false);
	assert_int_equal(attach(capture, target, 0), 0);
	assert_probed(target, true);
	assert_probed(bystander, false);
	stop(capture);
	assert_probed(target, false);
	start(capture);
	assert_probed(target, true);
	assert_int_equal(command_on(capture, STACKPULSE_CMD_DETACH, target), 0);
	assert_probed(target, false);

	assert_int_equal(attach(capture, target, 0), 0);
	order(CALL);
	assert_int_equal(change(capture, STACKPULSE_CMD_REMOVE_PROBE, -1), 0);
	assert_int_equal(reply.probe_counts.recorded, CALLS);
	assert_probed(target, false);
}

TEST(a_child_keeps_the_breakpoint_only_as_a_target)
{
	int capture = plain_capture();
	pid_t target = attached_servant(capture, 0), child = (pid_t)order(FORK);

	WAIT_UNTIL(!has_breakpoint(child) && !word_in(child, &semaphore));
	assert_probed(target, true);
	assert_int_equal(attach(capture, target, STACKPULSE_ATTACH_CHILDREN), 0);
	assert_probed(child, true);
	child = (pid_t)order(FORK);
	usleep(2 * STACKPULSE_PROBE_REVIEW_MS * 1000);
	assert_probed(child, true);
}

static void exec_caller(void *program)
{
	await_go();
	execl(program, "caller", "call", NULL);
	abort();
}

static void run_program(int capture, const char *program)
{
	pid_t target = spawn_ready(exec_caller, (void *)program);

	assert_int_equal(attach(capture, target, STACKPULSE_ATTACH_ON_EXEC), 0);
	assert_probed(target, false);
	board->go = true;
	await_success(target);
}

TEST(a_target_is_probed_from_its_exec_on)
{
	int capture = plain_capture();

	run_program(capture, "/proc/self/exe");
	assert_int_equal(counts(capture).recorded, CALLS);
}

TEST(a_file_that_was_modified_is_no_longer_probed)
{
	static const char path[] = "/tmp/probed-program";
	int capture = plain_capture(), self = open("/proc/self/exe", O_RDONLY);
	int copy = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0700);
	struct stat old;

	while (sendfile(copy, self, NULL, MIB) > 0)
		continue;
	close(copy);
	copy = open(path, O_RDONLY);
	assert_int_equal(change(capture, STACKPULSE_CMD_REMOVE_PROBE, -1), 0);
	assert_int_equal(add_in(capture, copy, probe_with(0)), 0);
	run_program(capture, path);
	assert_int_equal(counts(capture).recorded, CALLS);
	assert_int_equal(fstat(copy, &old), 0);
	assert_int_equal(futimens(copy, (struct timespec[]){ { 1, 0 }, { 1, 0 } }), 0);
	run_program(capture, path);
	assert_int_equal(counts(capture).recorded, CALLS);
	assert_int_equal(truncate(path, old.st_size + 1), 0);
	assert_int_equal(futimens(copy, (struct timespec[]){ old.st_atim, old.st_mtim }), 0);
	run_program(capture, path);
	assert_int_equal(counts(capture).recorded, CALLS);
	unlink(path);
}

TEST(the_breakpoint_follows_a_named_target)
{
	int capture = plain_capture();
	pid_t target = spawn_ready(obey, NULL);

	assert_int_equal(submit(name_request(capture, STACKPULSE_TARGET_COMM, "probed", -1, 0)), 0);
	assert_probed(target, false);
	order(RENAME);
	WAIT_UNTIL(has_breakpoint(target));
	order(CALL);
	order(RENAME);
	WAIT_UNTIL(!has_breakpoint(target));
	order(CALL);
	assert_int_equal(counts(capture).recorded, CALLS);
}

TEST(a_probe_is_switched_off_and_on)
{
	int capture = capture_with(probe_with(STACKPULSE_PROBE_OFF), 64 * KIB);
	pid_t target = attached_servant(capture, 0);

	for (uint64_t round = 0; round < 3; round++) {
		order(CALL);
		assert_probed(target, false);
		assert_int_equal(counts(capture).recorded, round * CALLS);
		assert_int_equal(change(capture, STACKPULSE_CMD_SWITCH_PROBE, 1), 0);
		assert_probed(target, true);
		order(CALL);
		assert_int_equal(change(capture, STACKPULSE_CMD_SWITCH_PROBE, 0), 0);
	}
}

TEST(captures_share_a_place)
{
	pid_t other = spawn_ready(doze, NULL), target = spawn_ready(obey, NULL);
	int first = plain_capture(), second = plain_capture();

	assert_int_equal(attach(first, other, 0), 0);
	assert_int_equal(attach(second, target, 0), 0);
	order(CALL);
	assert_int_equal(counts(first).recorded, 0);
	assert_int_equal(attach(first, target, 0), 0);
	order(CALL);
	assert_int_equal(counts(first).recorded, CALLS);
	close(first);
	assert_probed(other, false);
	assert_probed(target, true);
	order(CALL);
	assert_int_equal(counts(second).recorded, 3 * CALLS);
}

TEST(twins_record_a_hit_once)
{
	struct stackpulse_probe twin = probe_with(0);
	int capture = plain_capture();

	twin.id++;
	assert_int_equal(add(capture, twin), 0);
	attached_servant(capture, 0);
	order(CALL);
	assert_int_equal(change(capture, STACKPULSE_CMD_REMOVE_PROBE, -1), 0);
	order(CALL);
	assert_int_equal(read_hits(capture, check_bare_hit), 2 * CALLS);
}

#define SECOND 1000000000ULL

static int set_gate(int capture, struct stackpulse_gate gate)
{
	struct nl_msg *request = request_for(capture, STACKPULSE_CMD_SET_GATE);

	nla_put(request, STACKPULSE_A_GATE, sizeof(gate), &gate);
	return submit(request);
}

/* With an allowance for so many traps, and half of one for recording them. */
static void open_gate(int capture, uint32_t number, uint64_t traps, uint64_t length_ns)
{
	const struct stackpulse_gate gate = { .number = number,
					      .flags = STACKPULSE_GATE_OPEN,
					      .credit_ns = STACKPULSE_MAX_PERIOD,
					      .most_ns = traps * SECOND + SECOND / 2,
					      .length_ns = length_ns };

	assert_int_equal(set_gate(capture, gate), 0);
}

static uint64_t shut_time(int capture, uint32_t number)
{
	const struct stackpulse_gate gate = { .number = number, .most_ns = STACKPULSE_MAX_PERIOD };

	assert_int_equal(set_gate(capture, gate), 0);
	return reply.gate.shut_ns;
}

static struct stackpulse_probe probe_behind(uint16_t gate, uint32_t flags)
{
	struct stackpulse_probe probe = probe_with(flags);

	probe.gate = gate;
	probe.trap_ns = SECOND;
	return probe;
}

TEST(a_gate_shuts_by_itself_when_its_allowance_is_spent)
{
	int capture = capture_with(probe_behind(1, 0), 64 * KIB);
	pid_t target = attached_servant(capture, 0);

	assert_probed(target, false);
	for (int round = 1; round <= 2; round++) {
		uint64_t began_ns = now_ns();

		open_gate(capture, 1, CALLS + 10, 0);
		assert_probed(target, true);
		order(CALL);
		assert_int_equal(shut_time(capture, 1), 0);
		/* Recording them was charged too. */
		assert_in_range(reply.gate.allowance_ns, 10 * SECOND, 10 * SECOND + SECOND / 2 - 1);
		order(CALL);
		assert_probed(target, false);
		assert_true(shut_time(capture, 1));
		assert_in_range(reply.gate.opened_ns, began_ns, reply.gate.shut_ns);
		assert_int_equal(counts(capture).recorded, round * (CALLS + 10));
	}
}

TEST(a_gate_shuts_on_time_and_at_a_loss)
{
	int capture = capture_with(probe_behind(STACKPULSE_MAX_GATES, 0), 4 * KIB);
	pid_t target = attached_servant(capture, 0);

	open_gate(capture, STACKPULSE_MAX_GATES, 10 * CALLS, 1000);
	order(CALL);
	assert_probed(target, false);
	assert_true(shut_time(capture, STACKPULSE_MAX_GATES));
	assert_int_equal(reply.gate.shut_ns, reply.gate.opened_ns + 1000);
	assert_int_equal(counts(capture).recorded, 0);

	open_gate(capture, STACKPULSE_MAX_GATES, 10 * CALLS, 0);
	for (int round = 0; round < 3; round++)
		order(CALL);
	assert_probed(target, false);
	assert_int_equal(counts(capture).lost, 1);
}

TEST(a_twins_gate_keeps_no_breakpoint_until_it_takes_over)
{
	int capture = capture_with(probe_behind(1, 0), 64 * KIB);
	struct stackpulse_probe twin = probe_behind(2, 0);
	pid_t target = attached_servant(capture, 0);

	twin.id++;
	assert_int_equal(add(capture, twin), 0);
	open_gate(capture, 1, 10, 0);
	open_gate(capture, 2, CALLS, 0);
	order(CALL);
	assert_probed(target, false);
	assert_int_equal(change(capture, STACKPULSE_CMD_REMOVE_PROBE, -1), 0);
	assert_true(shut_time(capture, 2));
	open_gate(capture, 2, CALLS, 0);
	order(CALL);
	assert_int_equal(read_hits(capture, check_bare_hit), 10 + CALLS);
}

TEST(bad_gates_are_refused)
{
	const struct stackpulse_gate bad[] = { { .number = 0 },
					       { .number = STACKPULSE_MAX_GATES + 1 },
					       { .number = 1, .flags = 2 },
					       { .number = 1, .credit_ns = UINT64_MAX },
					       { .number = 1, .length_ns = UINT64_MAX } };
	int capture = plain_capture();

	assert_refused(set_gate(configured_capture(&usual), bad[0]), EBADFD, "for probes");
	assert_refused(command(capture, STACKPULSE_CMD_SET_GATE), EINVAL, "gate");
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		assert_refused(set_gate(capture, bad[i]), EINVAL, "gate");
}

TEST(bad_probes_are_refused)
{
	int capture = plain_capture(), folder = open("/", O_RDONLY);
	struct stackpulse_probe bad[9];

	assert_refused(add(configured_capture(&usual), probe_with(0)), EBADFD, "for probes");
	assert_refused(add(capture, probe_with(0)), EEXIST, "id");
	assert_int_equal(change(capture, STACKPULSE_CMD_REMOVE_PROBE, -1), 0);
	assert_refused(change(capture, STACKPULSE_CMD_REMOVE_PROBE, -1), ENOENT, "no such probe");
	assert_refused(change(capture, STACKPULSE_CMD_SWITCH_PROBE, 1), ENOENT, "no such probe");
	assert_refused(command(capture, STACKPULSE_CMD_ADD_PROBE), EINVAL, "required");
	assert_refused(add_in(capture, -1, probe_with(0)), EBADF, "descriptor");
	assert_refused(add_in(capture, folder, probe_with(0)), EINVAL, "regular file");
	assert_refused(add_in(capture, capture, probe_with(0)), EINVAL, "regular file");
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		bad[i] = probe_with(0);
	bad[0].offset = 1ULL << 63;
	bad[1].semaphore++;
	bad[2].flags = 1U << 31;
	bad[3].argument_count = STACKPULSE_MAX_ARGUMENTS + 1;
	bad[4].arguments[0].base = 200;
	bad[5].arguments[0].index = 200;
	bad[6].arguments[0].size = 16;
	bad[7].arguments[0].field = 8;
	bad[8].gate = STACKPULSE_MAX_GATES + 1;
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		assert_refused(add(capture, bad[i]), EINVAL, "probe");
}

static void churn(void *unused UNUSED)
{
	for (unsigned int i = 0;; i++) {
		pid_t child = fork_child();

		call(10);
		if (!child && i % 2)
			execl("/proc/self/exe", "caller", "call", NULL);
		if (!child)
			_exit(0);
		await_success(child);
	}
}

struct round {
	pid_t target;
	uint64_t choices;
};

static void steer_until_killed(void *data)
{
	const struct round *round = data;
	struct stackpulse_probe probe = probe_with(STACKPULSE_PROBE_STACK);
	int capture = capture_with(probe, 64 * KIB);
	uint64_t generator = round->choices;

	assert_int_equal(
		attach(capture, round->target, generator % 2 ? STACKPULSE_ATTACH_CHILDREN : 0), 0);
	WAIT_UNTIL(counts(capture).recorded);
	board->ready = true;
	for (;; usleep(2000)) {
		uint64_t choice = random_next(&generator) % 5;

		if (choice < 2)
			change(capture, STACKPULSE_CMD_SWITCH_PROBE, (int)choice);
		else if (choice == 2 && !change(capture, STACKPULSE_CMD_REMOVE_PROBE, -1))
			assert_int_equal(add(capture, probe), 0);
		else
			command(capture, choice == 3 ? STACKPULSE_CMD_STOP : STACKPULSE_CMD_START);
	}
}

TEST(nothing_is_left_however_the_owner_dies)
{
	struct round round = { spawn(churn, NULL), 0 };
	unsigned int rounds = scaled_count(ROUNDS);
	uint64_t generator = random_seed();

	while (rounds--) {
		pid_t owner;

		alarm(HANG_SECONDS);
		round.choices = random_next(&generator);
		owner = spawn_ready(steer_until_killed, &round);
		usleep(random_next(&generator) % 300000);
		end_child(owner);
		assert_probed(round.target, false);
		assert_int_equal(unload_module(), 0);
		assert_int_equal(load_module(), 0);
	}
	assert_int_equal(waitpid(round.target, NULL, WNOHANG), 0);
}

int main(int argc, char **argv UNUSED)
{
	const struct CMUnitTest tests[] = {
		LISTED(a_hit_has_its_arguments_and_its_stack),
		LISTED(hits_that_do_not_fit_are_counted_for_their_probe),
		LISTED(hits_can_be_the_samples_with_a_period),
		LISTED(only_a_running_captures_targets_have_the_breakpoint),
		LISTED(a_child_keeps_the_breakpoint_only_as_a_target),
		LISTED(a_target_is_probed_from_its_exec_on),
		LISTED(a_file_that_was_modified_is_no_longer_probed),
		LISTED(the_breakpoint_follows_a_named_target),
		LISTED(a_probe_is_switched_off_and_on),
		LISTED(captures_share_a_place),
		LISTED(twins_record_a_hit_once),
		LISTED(a_gate_shuts_by_itself_when_its_allowance_is_spent),
		LISTED(a_gate_shuts_on_time_and_at_a_loss),
		LISTED(a_twins_gate_keeps_no_breakpoint_until_it_takes_over),
		LISTED(bad_gates_are_refused),
		LISTED(bad_probes_are_refused),
		LISTED(nothing_is_left_however_the_owner_dies),
	};

	if (argc > 1) {
		call(CALLS);
		return 0;
	}
	return cmocka_run_group_tests_name("probes", tests, NULL, NULL);
}
