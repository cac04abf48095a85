// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "import/job.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "ucx/import.h"

#define HEAD_SIZE (64 << 10)

static bool is_ucx(const uint8_t *head, size_t size)
{
	uint32_t version = 0;

	if (size >= sizeof(version))
		memcpy(&version, head, sizeof(version));
	return version == 2 || version == 3;
}

static bool read_ucx(struct import_job *job)
{
	size_t size = (size_t)INT32_MAX + 1;
	const uint8_t *bytes = import_input_peek(job->input, &size);

	if (size > INT32_MAX || job->input->problem)
		return import_refuse(job, "it has 2 GiB or more; lower UCX_PROFILE_LOG_SIZE");
	if (job->request->event)
		return import_refuse(job, "a UCX profile has no events; leave out --event");
	job->summary->has_spans = true;
	return ucx_import(bytes, size, job->input->name, job->request->fd, job->request->output,
			  job->error);
}

static const struct importer importer_ucx = { is_ucx, read_ucx };

/* Those that have a signature come first. */
static const struct importer *const importers[] = { &importer_perf, &importer_ucx, &importer_pprof,
						    &importer_folded };

static bool is_spool(struct import_input *input)
{
	size_t size = strlen(SPOOL_MAGIC);
	const uint8_t *head = import_input_peek(input, &size);

	return size >= strlen(SPOOL_MAGIC) && !memcmp(head, SPOOL_MAGIC, strlen(SPOOL_MAGIC));
}

static const struct importer *find_importer(struct import_input *input)
{
	size_t size = HEAD_SIZE;
	const uint8_t *head;

	import_input_undo_gzip(input);
	if (is_spool(input))
		return NULL;
	head = import_input_peek(input, &size);
	for (size_t i = 0; i < G_N_ELEMENTS(importers); i++)
		if (importers[i]->recognises(head, size))
			return importers[i];
	return NULL;
}

static bool run(struct import_job *job, const struct importer *importer)
{
	if (!importer && is_spool(job->input))
		return import_refuse(job, "it is a spool already; %s",
				     job->input->is_gzip ? "unpack it with gunzip"
							 : "give it to `spctl report`");
	if (!importer)
		return import_refuse(job,
				     "it is %snot a UCX profile, perf.data, a pprof profile or "
				     "folded stacks; name one of those",
				     job->input->window.size ? "" : "empty, and so ");
	if (!importer->read(job))
		return false;
	if (job->input->problem)
		return import_refuse(job, "it cannot be read");
	if (job->summary->has_spans)
		return true;
	return spool_flush(job->writer, &job->counters, job->error) &&
	       spool_finish(job->writer, job->error);
}

bool import_profile(struct import_input *input, const struct import_request *request,
		    struct import_summary *summary, GError **error)
{
	g_autoptr(pool_t) pool = pool_new();
	struct import_job job = {
		.pool = pool, .input = input, .request = request, .summary = summary, .error = error
	};

	*summary = (struct import_summary){ 0 };
	return run(&job, find_importer(input));
}

static struct spool_reader *import_to_memory(struct import_input *input, GError **error)
{
	struct import_request request = { .fd = memfd_create("spool", MFD_CLOEXEC),
					  .output = "a spool in memory" };
	struct import_summary summary;

	if (request.fd < 0) {
		g_set_error(error, SPOOL_ERROR, 0, "cannot read %s: %s; try `spctl import`",
			    input->name, g_strerror(errno));
		return NULL;
	}
	if (!import_profile(input, &request, &summary, error)) {
		close(request.fd);
		return NULL;
	}
	lseek(request.fd, 0, SEEK_SET);
	return spool_reader_new(input->name, request.fd, NULL, error);
}

struct spool_reader *import_open_reader(const char *path, bool *is_imported, GError **error)
{
	g_autoptr(import_input_t) input = import_input_open(path);
	bool is_foreign = input && (find_importer(input) || input->is_gzip);
	int fd;

	if (is_imported)
		*is_imported = is_foreign;
	if (!input)
		return spool_reader_open(path, 0, error);
	if (is_foreign)
		return import_to_memory(input, error);
	/* A spool's first bytes may be damaged, so whatever else it is goes to their reader. */
	fd = input->fd;
	input->fd = -1;
	return spool_reader_new(input->name, fd, &input->window, error);
}
