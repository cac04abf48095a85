// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "push/request.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zlib.h>

#include "format/export/series.h"
#include "format/export/packing.h"
#include "ingest.pb-c.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(FILE, fclose)

unsigned request_kinds_with(enum event_kind kind)
{
	if (KIND(kind) & TIME_KINDS)
		return TIME_KINDS;
	return KIND(kind) & LIVE_KINDS ? LIVE_KINDS : ALLOCATED_KINDS;
}

/* The labels that go into the envelope. Parca stores no others, so there it has them all. */
static const struct profile_label *outer_labels(const struct series *series, size_t *count)
{
	const struct profile_label *labels = series_labels(series_row_at(series, 0)->labels, count);

	if (!series->labels)
		*count = SERIES_OWN_LABELS;
	return labels;
}

/* @slice gets a label set for each row, without the first @outer labels. */
static void add_row(struct profile *slice, GArray *rows, const struct series_row *source,
		    size_t outer)
{
	size_t count;
	const struct profile_label *labels = series_labels(source->labels, &count);
	struct profile_label_set set = { NULL, slice->labels->len, count - outer };
	struct profile_row row = { source->stack, slice->label_sets->len, source->weight,
				   source->samples, .kind = source->kind };

	g_array_append_vals(slice->labels, labels + outer, set.count);
	g_array_append_val(slice->label_sets, set);
	g_array_append_val(rows, row);
}

static bool has_any(const struct series *series, unsigned kinds)
{
	for (size_t i = 0; i < series->rows->len; i++)
		if (kinds & KIND(series_row_at(series, i)->kind))
			return true;
	return false;
}

static GBytes *pprof_of(const struct profile *profile, const struct series *series, unsigned kinds)
{
	g_autoptr(pool_t) pool = pool_new();
	GArray *rows = pool_array(pool, struct profile_row, 0);
	g_autoptr(FILE) out = fdopen(memfd_create("pprof", MFD_CLOEXEC), "w");
	g_autoptr(GMappedFile) written = NULL;
	struct profile slice = *profile;
	size_t outer;

	outer_labels(series, &outer);
	slice.groups = pool_array(pool, struct profile_group, 1);
	profile_group_at(&slice, 0)->rows = rows;
	slice.group_keys = pool_list(pool, NULL);
	slice.label_sets = pool_array(pool, struct profile_label_set, 0);
	slice.labels = pool_array(pool, struct profile_label, 0);
	slice.main_mapping = 0;
	slice.event = series_plain_name(profile, profile->event);
	slice.kinds &= kinds;
	/* Parca adds up the profiles that have a duration. */
	if (kinds == LIVE_KINDS) {
		slice.start_epoch_ns += slice.duration_ns;
		slice.duration_ns = 0;
	}
	for (size_t i = 0; i < series->rows->len; i++)
		if (kinds & KIND(series_row_at(series, i)->kind))
			add_row(&slice, rows, series_row_at(series, i), outer);
	if (!out)
		return NULL;
	write_pprof_for_server(&slice, out);
	if (fflush(out) == 0 && !ferror(out))
		written = g_mapped_file_new_from_fd(fileno(out), FALSE, NULL);
	return written ? g_mapped_file_get_bytes(written) : NULL;
}

/* A gzip file ends with it. */
static size_t unpacked_size(ProtobufCBinaryData gzip)
{
	uint32_t size;

	memcpy(&size, gzip.data + gzip.len - sizeof(size), sizeof(size));
	return GUINT32_FROM_LE(size);
}

static void append_for_pyroscope(GByteArray *body, Ingest__LabelSet *labels,
				 Ingest__RawSample *sample)
{
	Ingest__PyroscopeSeries series = INGEST__PYROSCOPE_SERIES__INIT, *only = &series;
	Ingest__PyroscopeRequest request = INGEST__PYROSCOPE_REQUEST__INIT;

	series.n_labels = labels->n_labels;
	series.labels = labels->labels;
	series.n_samples = 1;
	series.samples = &sample;
	request.n_series = 1;
	request.series = &only;
	append_message(body, &request.base);
}

static void append_for_parca(GByteArray *body, Ingest__LabelSet *labels, Ingest__RawSample *sample)
{
	Ingest__ParcaSeries series = INGEST__PARCA_SERIES__INIT, *only = &series;
	Ingest__ParcaRequest request = INGEST__PARCA_REQUEST__INIT;

	series.labels = labels;
	series.n_samples = 1;
	series.samples = &sample;
	request.n_series = 1;
	request.series = &only;
	append_message(body, &request.base);
}

static Ingest__Label label(const char *name, const char *value)
{
	Ingest__Label result = INGEST__LABEL__INIT;

	result.name = (char *)name;
	result.value = (char *)value;
	return result;
}

/* A request for one series. Such requests merge when they follow one another. */
static void append_series(GByteArray *body, enum protocol protocol, const struct profile *profile,
			  const struct series *series, unsigned kinds, GBytes *pprof)
{
	size_t count;
	const struct profile_label *outer = outer_labels(series, &count);
	g_autofree Ingest__Label *labels = g_new(Ingest__Label, count + 2);
	g_autofree Ingest__Label **pointers = pointers_to(labels, count + 2, sizeof(*labels));
	Ingest__LabelSet set = INGEST__LABEL_SET__INIT;
	Ingest__RawSample sample = INGEST__RAW_SAMPLE__INIT;

	labels[0] = label("__name__", kinds & HEAP_KINDS   ? "memory"
				      : profile->sample_ns ? "process_cpu"
							   : "process_events");
	for (size_t i = 0; i < count; i++)
		labels[i + 1] = label(outer[i].key, outer[i].value);
	set.n_labels = count + 1;
	/* Or it would take them for totals since the program's start, as Go's are. */
	if (protocol == PROTOCOL_PYROSCOPE && kinds == ALLOCATED_KINDS)
		labels[set.n_labels++] = label("__delta__", "false");
	set.labels = pointers;
	sample.raw_profile = binary_data_of(pprof);
	(protocol == PROTOCOL_PARCA ? append_for_parca : append_for_pyroscope)(body, &set, &sample);
}

/* gRPC puts a flag and the length before a message. */
static void add_frame(GByteArray *body)
{
	uint32_t length = GUINT32_TO_BE(body->len);

	g_byte_array_prepend(body, (const uint8_t *)&length, sizeof(length));
	g_byte_array_prepend(body, (const uint8_t *)"", 1);
}

static GBytes *wrap_pprofs(enum protocol protocol, const struct profile *profile,
			   const GArray *list, size_t *size)
{
	g_autoptr(GByteArray) body = g_byte_array_new();

	*size = 0;
	for (size_t i = 0; i < list->len; i++) {
		for (unsigned left = ALL_KINDS, kinds; left; left &= ~kinds) {
			g_autoptr(GBytes) pprof = NULL;

			kinds = request_kinds_with(__builtin_ctz(left));
			if (!has_any(series_at(list, i), kinds))
				continue;
			pprof = pprof_of(profile, series_at(list, i), kinds);
			if (!pprof)
				return NULL;
			append_series(body, protocol, profile, series_at(list, i), kinds, pprof);
			*size += unpacked_size(binary_data_of(pprof));
		}
	}
	if (protocol == PROTOCOL_PARCA)
		add_frame(body);
	*size = MAX(*size, body->len);
	return g_byte_array_free_to_bytes(g_steal_pointer(&body));
}

static int store(GBytes *body, bool compressed)
{
	int fd = memfd_create("request", MFD_CLOEXEC), cause;
	gzFile out = gzdopen(dup(fd), compressed ? "wb" : "wbT");
	bool written = out && gzwrite(out, g_bytes_get_data(body, NULL), g_bytes_get_size(body));

	if (gzclose(out) == Z_OK && written)
		return fd;
	cause = errno;
	if (fd >= 0)
		close(fd);
	errno = cause;
	return -1;
}

int request_write(enum protocol protocol, const struct profile *profile, const GArray *list,
		  size_t *size)
{
	g_autoptr(GBytes) body = NULL;

	if (protocol == PROTOCOL_OTLP) {
		body = otlp_encode(profile, list);
		*size = g_bytes_get_size(body);
	} else {
		body = wrap_pprofs(protocol, profile, list, size);
	}
	return body ? store(body, protocol == PROTOCOL_OTLP) : -1;
}
