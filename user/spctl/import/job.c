// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "import/job.h"

#include <inttypes.h>

#include "base/message.h"

#define SAMPLES_IN_CHUNK (1 << 16)
#define MAX_WEIGHT (UINT64_C(1) << 62)
/* Past this, a sample stands for several, so that a report's memory does not follow the counts. */
#define MAX_SPREAD_SAMPLES 2000000

void import_complain(struct import_job *job, const char *format, ...)
{
	g_autofree char *cause = NULL;
	va_list arguments;

	va_start(arguments, format);
	cause = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	g_set_error(job->error, SPOOL_ERROR, 0, "cannot import %s: %s", job->input->name,
		    job->input->problem ?: cause);
}

void import_note(struct import_job *job, const char *format, ...)
{
	g_autofree char *text = NULL;
	va_list arguments;

	va_start(arguments, format);
	text = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	msg_warn("%s", text);
	spool_add_note(job->writer, text);
}

bool import_begin(struct import_job *job, struct spool_info info)
{
	job->writer = pool_own(
		job->pool,
		spool_writer_new(job->request->fd, job->request->output, &info, job->error),
		spool_writer_free);
	job->counters.time_ns = info.start_ns;
	return job->writer;
}

bool import_add_sample(struct import_job *job, const struct spool_sample *sample, uint64_t weight)
{
	if (weight > MAX_WEIGHT - job->weight)
		return import_refuse(job, "its samples add up to more than 2^62" IMPORT_DAMAGED);
	job->weight += weight;
	spool_add_weighted_sample(job->writer, sample, weight);
	return ++job->summary->samples % SAMPLES_IN_CHUNK ||
	       spool_flush(job->writer, NULL, job->error);
}

/* The chance of sampling is judged by the number of samples, so each is stored. */
bool import_add_tallies(struct import_job *job, const GArray *tallies, const char *exe)
{
	const struct import_tally *all = (const void *)tallies->data;
	uint32_t process = spool_add_process(job->writer, &(struct spool_process){ 0, exe, "" });
	uint32_t thread = spool_intern_thread(
		job->writer, &(struct spool_thread){ .process = process, .comm = "" });
	unsigned __int128 total = 0, scale;

	for (size_t i = 0; i < tallies->len; i++)
		total += all[i].count;
	scale = MAX((total + MAX_SPREAD_SAMPLES - 1) / MAX_SPREAD_SAMPLES, 1);
	for (size_t i = 0; i < tallies->len; i++) {
		struct spool_sample sample = { .thread = thread,
					       .stack = all[i].stack,
					       .labels = all[i].labels };
		uint64_t parts = MAX(all[i].count / scale, 1);

		for (uint64_t j = 0; j < parts; j++)
			if (!import_add_sample(job, &sample,
					       all[i].weight / parts + (j < all[i].weight % parts)))
				return false;
	}
	return true;
}
