/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What the reader of each format works with. */
#pragma once

#include "import/import.h"
#include "spool/writer.h"

#define IMPORT_DAMAGED "; the file is damaged, so copy or record it again"

struct import_job {
	struct pool *pool;
	struct import_input *input;
	const struct import_request *request;
	struct import_summary *summary;
	GError **error;

	struct spool_writer *writer; /* NULL until import_begin() */
	struct spool_counters counters;
	uint64_t weight; /* of all the samples so far */
};

struct importer {
	/* @head is the file's first 64 KiB or more, or all of it. */
	bool (*recognises)(const uint8_t *head, size_t size);
	/* The caller ends the spool that this begins. */
	bool (*read)(struct import_job *job);
};

extern const struct importer importer_perf, importer_pprof, importer_folded;

/* Gives the cause and the remedy, unless a failure to read came first. */
void import_complain(struct import_job *job, const char *format, ...) G_GNUC_PRINTF(2, 3);
#define import_refuse(...) (import_complain(__VA_ARGS__), false)

/* Warns now, and in `spctl info`. */
void import_note(struct import_job *job, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* The texts of @info may be NULL. */
bool import_begin(struct import_job *job, struct spool_info info);
bool import_add_sample(struct import_job *job, const struct spool_sample *sample, uint64_t weight);

/* So many samples with one stack, and their weight together. They have no time and no thread. */
struct import_tally {
	uint32_t stack, labels;
	uint64_t count, weight;
};

bool import_add_tallies(struct import_job *job, const GArray *tallies, const char *exe);
