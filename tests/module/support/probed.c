// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "probed.h"

#include <link.h>
#include <sys/prctl.h>
#include <sys/uio.h>

#include "capture.h"
#include "process.h"

__asm__(".pushsection .text\n.balign 16\n.globl place, place_code\n.type place, %function\n"
	"place: place_code: nop\nret\n.popsection");

volatile uint16_t semaphore __attribute__((section(".probes")));
struct given given = { { 1, 2, -3 }, &given };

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

struct stackpulse_probe probe_with(uint32_t flags)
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

int add_probe_in(int capture, int file, struct stackpulse_probe probe)
{
	struct nl_msg *request = request_for(capture, STACKPULSE_CMD_ADD_PROBE);

	nla_put_s32(request, STACKPULSE_A_FILE, file);
	nla_put(request, STACKPULSE_A_PROBE, sizeof(probe), &probe);
	return submit(request);
}

int add_probe(int capture, struct stackpulse_probe probe)
{
	int file = open("/proc/self/exe", O_RDONLY), code = add_probe_in(capture, file, probe);

	close(file);
	return code;
}

int change_probe(int capture, uint8_t number, int on)
{
	struct nl_msg *request = request_for(capture, number);

	nla_put_u32(request, STACKPULSE_A_PROBE_ID, ID);
	if (on >= 0)
		nla_put_u32(request, STACKPULSE_A_PROBE_ON, on);
	return submit(request);
}

struct stackpulse_probe_counts probe_counts(int capture)
{
	assert_int_equal(change_probe(capture, STACKPULSE_CMD_SWITCH_PROBE, -1), 0);
	return reply.probe_counts;
}

int capture_with(struct stackpulse_probe probe, uint32_t ring_size)
{
	int capture = open_capture();
	struct nl_msg *request = request_for(capture, STACKPULSE_CMD_CONFIGURE);

	nla_put_u32(request, STACKPULSE_A_CAPTURE_FLAGS, STACKPULSE_CAPTURE_PROBES);
	nla_put_u32(request, STACKPULSE_A_RING_SIZE, ring_size);
	nla_put_u32(request, STACKPULSE_A_WATERMARK, 1);
	assert_int_equal(submit(request), 0);
	assert_int_equal(add_probe(capture, probe), 0);
	start(capture);
	return capture;
}

int plain_capture(void)
{
	return capture_with(probe_with(0), 64 * KIB);
}

uint16_t word_in(pid_t pid, const volatile void *address)
{
	uint16_t word;

	assert_int_equal(process_vm_readv(pid, &(struct iovec){ &word, sizeof(word) }, 1,
					  &(struct iovec){ (void *)address, sizeof(word) }, 1, 0),
			 sizeof(word));
	return word;
}

bool has_breakpoint(pid_t pid)
{
	return word_in(pid, place_code) != word_in(getpid(), place_code);
}

void assert_probed(pid_t pid, bool expected)
{
	assert_int_equal(has_breakpoint(pid), expected);
	assert_int_equal(word_in(pid, &semaphore), expected);
	assert_int_equal(semaphore, 0);
}

void call_place(uint64_t times)
{
	given.words[0]++; /* so that its page is present */
	for (uint64_t i = 0; i < times; i++)
		place(i, given.words);
}

void obey(void *unused UNUSED)
{
	for (bool is_renamed = false;; board->go = false) {
		pid_t child;

		await_go();
		if (board->value == CALL) {
			call_place(CALLS);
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

uint64_t order(enum order what)
{
	board->value = what;
	board->go = true;
	WAIT_UNTIL(!board->go);
	return board->value;
}

pid_t attached_servant(int capture, uint32_t flags)
{
	pid_t target = spawn_ready(obey, NULL);

	assert_int_equal(attach(capture, target, flags), 0);
	return target;
}

uint64_t read_hits(int capture, void (*check)(const struct sample *sample))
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

void check_bare_hit(const struct sample *sample)
{
	assert_int_equal(sample->record->user_state, STACKPULSE_USER_NOT_ASKED);
	assert_false(sample->has_registers || sample->stack_bytes);
	assert_non_null(sample->hit);
}
