// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "sample.h"

#include <sys/uio.h>

#include "capture.h"
#include "machine.h"
#include "process.h"

#ifdef __x86_64__
enum {
	ARCH = STACKPULSE_ARCH_X86_64,
	REGISTERS = 17,
	SP = 7,
	PC = 16
};
#else
enum {
	ARCH = STACKPULSE_ARCH_ARM64,
	REGISTERS = 33,
	SP = 31,
	PC = 32
};
#endif

static uint64_t buffer[STACKPULSE_MAX_RECORD_SIZE / sizeof(uint64_t)];

static const uint8_t *skip_padding(const uint8_t *at, size_t alignment)
{
	for (; (uintptr_t)at % alignment; at++)
		assert_int_equal(*at, 0);
	return at;
}

static void parse_kernel_frames(struct sample *sample, const uint64_t *frames, size_t size)
{
	sample->kernel_frame_count = size / sizeof(*frames);
	assert_in_range(sample->kernel_frame_count, 1, STACKPULSE_MAX_KERNEL_FRAMES);
	assert_true(frames[0] >> 63);
}

static void parse_registers(struct sample *sample, const struct stackpulse_registers *registers,
			    size_t size)
{
	const uint64_t *values = (const void *)(registers + 1);

	assert_int_equal(size, sizeof(*registers) + REGISTERS * sizeof(*values));
	assert_int_equal(registers->arch, ARCH);
	assert_int_equal(registers->count, REGISTERS);
	assert_true(registers->valid >> SP & registers->valid >> PC & 1);
	sample->has_registers = true;
	sample->sp = values[SP];
	sample->pc = values[PC];
}

static void parse_labels(struct sample *sample, const uint8_t *at, size_t size)
{
	const uint8_t *end = at + size;
	size_t bytes = 0;

	while (at < end) {
		const struct stackpulse_label_entry *entry = (const void *)at;
		const uint8_t *key = at + sizeof(*entry);

		assert_true(sample->label_count < STACKPULSE_MAX_LABELS);
		sample->labels[sample->label_count++] =
			(struct label){ key, key + entry->key_size, entry->key_size,
					entry->value_size };
		bytes += entry->key_size + entry->value_size;
		at = skip_padding(key + entry->key_size + entry->value_size, 4);
	}
	assert_ptr_equal(at, end);
	assert_true(bytes <= STACKPULSE_MAX_LABEL_BYTES);
}

static void parse_segment(struct sample *sample, const uint64_t *address, size_t size)
{
	assert_true(size > sizeof(*address));
	assert_true(sample->segment_count < ARRAY_SIZE(sample->segments));
	size -= sizeof(*address);
	sample->segments[sample->segment_count++] =
		(struct segment){ *address, (const uint8_t *)(address + 1), size };
	sample->stack_bytes += size;
}

static void parse_results(struct sample *sample, const uint64_t *tag, size_t size)
{
	const uint8_t *at = (const uint8_t *)(tag + 1), *end = (const uint8_t *)tag + size;

	sample->results_tag = *tag;
	while (at < end) {
		const struct stackpulse_result *result = (const void *)at;

		assert_true(sample->result_count < ARRAY_SIZE(sample->results));
		assert_in_range(result->end, 0, STACKPULSE_READ_CHANGED);
		sample->results[sample->result_count++] = result;
		at = skip_padding(at + sizeof(*result) + result->size, 8);
	}
	assert_ptr_equal(at, end);
}

static void parse_section(struct sample *sample, const struct stackpulse_section *section)
{
	const void *contents = section + 1;

	switch (section->type) {
	case STACKPULSE_SECTION_KERNEL_FRAMES:
		parse_kernel_frames(sample, contents, section->size);
		break;
	case STACKPULSE_SECTION_REGISTERS:
		parse_registers(sample, contents, section->size);
		break;
	case STACKPULSE_SECTION_LABELS:
		parse_labels(sample, contents, section->size);
		break;
	case STACKPULSE_SECTION_RESULTS:
	case STACKPULSE_SECTION_STACK_RESULTS:
		parse_results(sample, contents, section->size);
		break;
	case STACKPULSE_SECTION_OTEL_CONTEXT:
		sample->otel_context = contents;
		sample->otel_size = section->size;
		break;
	case STACKPULSE_SECTION_RESUME_POINT:
		assert_int_equal(section->size, sizeof(*sample->resume_point));
		sample->resume_point = contents;
		break;
	case STACKPULSE_SECTION_RESUME_LINK:
		assert_int_equal(section->size, sizeof(sample->resume_link));
		assert_non_null(sample->resume_point);
		sample->resume_link = *(const uint64_t *)contents;
		break;
	case STACKPULSE_SECTION_LABEL_PIECES:
		assert_int_equal(sample->record->label_state, STACKPULSE_LABELS_UNREADABLE);
		sample->label_pieces = contents;
		sample->label_pieces_size = section->size;
		break;
	case STACKPULSE_SECTION_RETURN_PROBES:
		assert_int_equal(section->size % sizeof(struct stackpulse_return_probe), 0);
		break;
	case STACKPULSE_SECTION_HIT:
		sample->hit = contents;
		break;
	case STACKPULSE_SECTION_CMDLINE:
		assert_true(section->size <= STACKPULSE_MAX_CMDLINE);
		sample->cmdline = contents;
		sample->cmdline_size = section->size;
		break;
	default:
		assert_int_equal(section->type, STACKPULSE_SECTION_STACK);
		parse_segment(sample, contents, section->size);
	}
}

static void check_fixed_part(const struct stackpulse_sample_record *record)
{
	static const uint8_t zeros[sizeof(record->comm)];
	size_t length = strnlen(record->comm, sizeof(record->comm) - 1);
	static const size_t sizes[] = {
		[STACKPULSE_RECORD_SAMPLE] = sizeof(*record),
		[STACKPULSE_RECORD_WAIT] = sizeof(struct stackpulse_wait_record),
		[STACKPULSE_RECORD_WAKING] = sizeof(struct stackpulse_waking_record),
		[STACKPULSE_RECORD_HIT] = sizeof(*record),
	};

	assert_in_range(record->header.type, 0, ARRAY_SIZE(sizes) - 1);
	assert_int_equal(record->sections, sizes[record->header.type]);
	assert_in_range(record->header.size, sizeof(*record), STACKPULSE_MAX_RECORD_SIZE);
	assert_int_equal(!record->cookie, record->user_state == STACKPULSE_USER_STRANGER);
	assert_memory_equal(record->comm + length, zeros, sizeof(record->comm) - length);
	assert_memory_equal(record->reserved, zeros, sizeof(record->reserved));
}

const struct sample *parse_sample(const struct stackpulse_record *header)
{
	static struct sample sample;
	const struct stackpulse_sample_record *record = (const void *)header;
	const uint8_t *at = (const uint8_t *)record + record->sections;
	const uint8_t *end = (const uint8_t *)record + header->size;

	check_fixed_part(record);
	sample = (struct sample){ .record = record };
	while (at < end) {
		const struct stackpulse_section *section = (const void *)at;

		assert_true(sizeof(*section) + section->size <= (size_t)(end - at));
		parse_section(&sample, section);
		at = skip_padding(at + sizeof(*section) + section->size, 8);
	}
	assert_ptr_equal(at, end);
	if (header->type == STACKPULSE_RECORD_WAKING) {
		assert_int_equal(sample.kernel_frame_count + sample.segment_count, 0);
		return &sample;
	}
	assert_int_equal(!!sample.kernel_frame_count, !!(record->flags & STACKPULSE_SAMPLE_KERNEL));
	assert_int_equal(sample.has_registers, record->user_state == STACKPULSE_USER_TAKEN);
	if (!sample.has_registers)
		assert_int_equal(sample.label_count + sample.segment_count, 0);
	return &sample;
}

static const struct stackpulse_record *record_at(ssize_t offset, ssize_t size)
{
	const struct stackpulse_record *record = (const void *)((uint8_t *)buffer + offset);

	assert_in_range(record->size, sizeof(*record), size - offset);
	assert_int_equal(record->size % 8, 0);
	return record;
}

const struct sample *next_sample_after(int capture, uint64_t time)
{
	const struct sample *found = NULL;

	while (!found) {
		ssize_t size = read(capture, buffer, sizeof(buffer));

		assert_true(size > 0);
		for (ssize_t offset = 0; offset < size && !found;) {
			const struct stackpulse_record *record = record_at(offset, size);

			/* A process still runs for a moment after it was reaped. */
			if (record->type == STACKPULSE_RECORD_SAMPLE && record->time > time &&
			    !was_ended(
				    (pid_t)((const struct stackpulse_sample_record *)record)->pid))
				found = parse_sample(record);
			offset += record->size;
		}
	}
	return found;
}

const struct sample *next_sample(int capture)
{
	return next_sample_after(capture, 0);
}

void tally_record(struct tally *tally, const struct stackpulse_record *record)
{
	const struct stackpulse_lost_record *loss = (const void *)record;

	if (record->type != STACKPULSE_RECORD_LOST) {
		parse_sample(record);
		tally->samples++;
		return;
	}
	assert_int_equal(record->size, sizeof(*loss));
	assert_true(loss->cpu < cpu_count());
	assert_int_equal(loss->reserved, 0);
	assert_int_not_equal(loss->lost, 0);
	assert_int_equal(loss->lost, loss->ring_full + loss->nested);
	tally->lost += loss->lost;
	tally->ring_full += loss->ring_full;
}

ssize_t tally_read(struct tally *tally, int capture, pid_t pid)
{
	ssize_t size = read(capture, buffer, sizeof(buffer));

	assert_return_code(size, errno);
	for (ssize_t offset = 0; offset < size;) {
		const struct stackpulse_record *record = record_at(offset, size);

		tally_record(tally, record);
		if (record->type == STACKPULSE_RECORD_SAMPLE)
			assert_int_equal(((const struct stackpulse_sample_record *)record)->pid,
					 pid);
		offset += record->size;
	}
	return size;
}

void assert_all_delivered(struct tally *tally, int capture, pid_t pid)
{
	stop(capture);
	while (tally_read(tally, capture, pid) > 0)
		;
	assert_int_equal(tally->samples, COUNTER(capture, RECORDED));
	assert_int_equal(tally->lost, COUNTER(capture, LOST));
	assert_int_equal(tally->ring_full, COUNTER(capture, LOST_RING_FULL));
	assert_int_equal(tally->samples + tally->lost, COUNTER(capture, TAKEN));
}

void assert_target_holds(pid_t target, uint64_t address, const void *bytes, size_t size)
{
	static uint8_t held[STACKPULSE_MAX_STACK_SIZE];
	struct iovec local = { held, size }, remote = { (void *)address, size };

	assert_true(size <= sizeof(held));
	assert_int_equal(process_vm_readv(target, &local, 1, &remote, 1, 0), size);
	if (memcmp(held, bytes, size) != 0)
		fail_msg("the %zu bytes from %p are not the target's", size, remote.iov_base);
}

void assert_stack_is_the_targets(const struct sample *sample)
{
	for (size_t i = 0; i < sample->segment_count; i++) {
		const struct segment *segment = &sample->segments[i];

		assert_target_holds(sample->record->pid, segment->address, segment->bytes,
				    segment->size);
	}
}
