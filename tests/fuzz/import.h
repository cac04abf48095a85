/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What the targets of the importers share. Their seeds tell them apart. */
#pragma once

#include "base/message.h"
#include "format/format.h"
#include "fuzz.h"
#include "import/import.h"
#include "profile/build/build.h"

/* Counts can ask for millions of samples, and a report of those finds nothing new. */
#define MAX_REPORTED_SAMPLES 10000

static inline void ignore_warning(G_GNUC_UNUSED const char *message)
{
}

static inline void fuzz_report_samples(int fd, uint64_t samples)
{
	g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);
	g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(query_t) query = query_parse(NULL, NULL, NULL);
	g_autoptr(GError) error = NULL;
	g_autoptr(spool_t) spool = spool_read(path, &error);
	g_autoptr(profile_t) profile = NULL;
	FILE *out = fopen("/dev/null", "we");

	g_assert_no_error(error);
	g_assert_true(!spool->damage && spool_count(spool, CODEC_SAMPLES) == samples);
	profile = profile_build(spool, query, warnings);
	format_named("folded")->write(profile, out);
	fclose(out);
}

/* It is refused with a reason, or gives a spool that opens. */
static inline int fuzz_import(const uint8_t *data, size_t size)
{
	int fd = fuzz_file(data, size);
	g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);
	g_autoptr(import_input_t) input = import_input_open(path);
	struct import_request request = { .fd = fuzz_file("", 0), .output = "output" };
	g_autoptr(GError) error = NULL;
	struct import_summary summary;

	message_divert_warnings(ignore_warning);
	if (!import_profile(input, &request, &summary, &error))
		g_assert_nonnull(error);
	else if (summary.samples <= MAX_REPORTED_SAMPLES)
		fuzz_report_samples(request.fd, summary.samples);
	close(request.fd);
	close(fd);
	return 0;
}
