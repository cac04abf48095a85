/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Feeds a perf map or a jitdump in rounds, whose size the first byte gives, and samples its code.
 */
#pragma once

#include <string.h>

#include "fuzz.h"
#include "runtime/jit/sites.h"

#define MAX_ADDRESSES 16

struct subject {
	uint64_t addresses[MAX_ADDRESSES];
	size_t count;
	uint64_t now;
	uint32_t frames;
};

static inline uint64_t fuzz_clock(G_GNUC_UNUSED void *data, uint64_t stamp, bool in_ticks)
{
	return in_ticks ? 0 : stamp;
}

static inline bool fuzz_code(void *data, void *bytes, size_t size, G_GNUC_UNUSED uint64_t address)
{
	memset(bytes, (int)(((const struct subject *)data)->now / 8), size);
	return true;
}

static inline uint64_t fuzz_now(void *data)
{
	return ((const struct subject *)data)->now;
}

static inline uint32_t fuzz_frame(void *data, G_GNUC_UNUSED uint64_t address)
{
	return ++((struct subject *)data)->frames;
}

/* The index must find each record again, by both of its ends. */
static inline void fuzz_record(void *data, struct jit_log *log, const struct jit_record *record)
{
	const uint64_t ends[] = { record->start, record->end - 1 };
	struct subject *subject = data;
	struct jit_match match;

	for (size_t i = 0; i < G_N_ELEMENTS(ends); i++) {
		g_assert_true(jit_log_find(log, ends[i], UINT64_MAX, &(int64_t){ 10000 }, &match));
		g_assert_true(match.before.end && match.before.position >= record->position);
		subject->addresses[subject->count++ % MAX_ADDRESSES] = ends[i];
	}
}

static inline void fuzz_name(void *data, uint32_t id, G_GNUC_UNUSED uint64_t address,
			     const struct jit_name *name)
{
	g_assert_true(id <= ((const struct subject *)data)->frames && *name->function);
	g_assert_true(strlen(name->function) <= JIT_MAX_NAME && strlen(name->file) <= JIT_MAX_NAME);
}

static inline int fuzz_log(const struct jit_format *format, enum jit_source source,
			   const uint8_t *data, size_t size)
{
	struct subject subject = { 0 };
	struct jit_program program = { .read_code = fuzz_code,
				       .read_clock = fuzz_now,
				       .new_frame = fuzz_frame,
				       .data = &subject };
	struct jit_sites *sites = jit_sites_new(&program);
	int fd = fuzz_file("", 0);
	struct jit_log *log = jit_log_new(fd, format, 2048, fuzz_clock, NULL);

	program.logs[source] = jit_log_new(dup(fd), format, 2048, fuzz_clock, NULL);
	for (size_t done = 1; done < size; done += data[0] + 1) {
		g_assert_true(write(fd, data + done, MIN(size - done, data[0] + 1U)) > 0);
		subject.now += 2;
		jit_log_measure(log);
		jit_log_measure(program.logs[source]);
		jit_log_read(log, subject.now, &(int64_t){ 1000 }, fuzz_record, &subject);
		jit_sites_begin_round(sites, subject.now, &(int64_t){ 1000 });
		for (size_t i = 0; i < MIN(subject.count, MAX_ADDRESSES); i++)
			jit_sites_frame(sites, subject.addresses[i], subject.now - 1);
		if (subject.now % 32 == 0)
			jit_sites_take_frames(sites, fuzz_name, &subject);
	}
	jit_sites_take_frames(sites, fuzz_name, &subject);
	jit_sites_free(sites);
	jit_log_free(program.logs[source]);
	jit_log_free(log);
	return 0;
}
