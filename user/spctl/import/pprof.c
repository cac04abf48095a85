// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Reads a pprof profile. pprof_code.c has its locations. */
#include "import/pprof.h"

#include <inttypes.h>
#include <string.h>

#include "spool/decode/cursor.h"

#define MAX_BYTES (256u << 20)
#define MAX_MEMORY (1u << 30)
#define ALLOCATION_OVERHEAD 32
#define MAX_LABELS 256
/* A bit for the number of each field of a Profile that may have this wire type. */
#define VARINT_FIELDS (0xf << 7 | 0xf << 12)
#define SIZED_FIELDS (0x3f << 1 | 1 << 11 | 1 << 13)

/* The column of values that is imported. */
struct measure {
	size_t index;
	size_t count_index; /* of the samples that each value is from; SIZE_MAX if there is none */
	uint64_t unit_ns;   /* 0 unless it is CPU time */
	uint64_t period;    /* in its own unit; 0 if unknown */
	char *name;
};

/* It has no signature, but its fields are few, and text has no bytes as low as their tags. */
static bool is_pprof(const uint8_t *head, size_t size)
{
	const char *problem = NULL;
	struct cursor cursor = { .next = head, .left = size, .problem = &problem };
	size_t fields = 0, low = 0;

	for (; cursor_more(&cursor); fields++) {
		uint8_t tag = *cursor.next, type = tag & 7;

		if (tag >= 0x80 || (type != 0 && type != 2) ||
		    !((type ? SIZED_FIELDS : VARINT_FIELDS) >> (tag >> 3) & 1))
			return false;
		cursor_number(&cursor);
		if (type)
			cursor_bytes(&cursor);
		else
			cursor_number(&cursor);
	}
	while (low < size && head[low] >= '\t')
		low++;
	return low < size && fields > 1;
}

const char *pprof_text(struct pprof_reader *reader, int64_t index)
{
	const char *text;

	if ((uint64_t)index >= reader->profile->n_string_table) {
		reader->problem = "it is cut short, or refers to a string that it lacks";
		return "";
	}
	if (reader->problem)
		return "";
	text = reader->profile->string_table[index];
	reader->text_bytes += strlen(text);
	if (reader->text_bytes > MAX_MEMORY)
		reader->problem = "its names and labels come to over 1 GiB";
	return text;
}

static void *allocate(void *used, size_t size)
{
	*(size_t *)used += MIN(size, MAX_MEMORY) + ALLOCATION_OVERHEAD;
	return *(size_t *)used > MAX_MEMORY ? NULL : malloc(size);
}

static void release(G_GNUC_UNUSED void *used, void *memory)
{
	free(memory);
}

static void free_profile(Pprof__Profile *profile)
{
	pprof__profile__free_unpacked(profile, NULL);
}

static bool unpack(struct pprof_reader *reader)
{
	struct import_job *job = reader->job;
	size_t size = MAX_BYTES + 1, used = 0;
	const uint8_t *bytes = import_input_peek(job->input, &size);
	ProtobufCAllocator allocator = { allocate, release, &used };

	if (size <= MAX_BYTES)
		reader->profile = pprof__profile__unpack(&allocator, size, bytes);
	if (size > MAX_BYTES || used > MAX_MEMORY)
		return import_refuse(
			job,
			"it has over 256 MiB, or takes over 1 GiB to read; import a shorter profile");
	if (!reader->profile)
		return import_refuse(
			job, "it is a pprof profile that is cut short or damaged; copy it again");
	pool_own(job->pool, reader->profile, free_profile);
	return (reader->profile->n_sample_type && reader->profile->n_string_table) ||
	       import_refuse(
		       job,
		       "it is cut short, or no pprof profile: it has no sample types or no strings; copy it again");
}

static uint64_t nanoseconds_in(const char *unit)
{
	static const char *const names[][2] = { { "nanosecond", "ns" },
						{ "microsecond", "us" },
						{ "millisecond", "ms" },
						{ "second", "s" } };
	uint64_t ns = 1;

	for (size_t i = 0; i < G_N_ELEMENTS(names); i++, ns *= 1000)
		if (g_str_has_prefix(unit, names[i][0]) || !strcmp(unit, names[i][1]))
			return ns;
	return 0;
}

static size_t find_type(struct pprof_reader *reader, const char *name)
{
	for (size_t i = 0; i < reader->profile->n_sample_type; i++)
		if (!g_ascii_strcasecmp(name,
					pprof_text(reader, reader->profile->sample_type[i]->type)))
			return i;
	return SIZE_MAX;
}

static bool refuse_event(struct pprof_reader *reader)
{
	g_autoptr(GString) names = g_string_new(NULL);

	for (size_t i = 0; i < MIN(reader->profile->n_sample_type, 20); i++)
		g_string_append_printf(names, "%s%.80s", i ? ", " : "",
				       pprof_text(reader, reader->profile->sample_type[i]->type));
	return import_refuse(reader->job, "it has no sample type '%s'; choose among %s",
			     reader->job->request->event, names->str);
}

/* The default is pprof's: the one that the profile names, or else the last. */
static bool choose_measure(struct pprof_reader *reader, struct measure *measure)
{
	const Pprof__Profile *profile = reader->profile;
	const char *asked = reader->job->request->event, *type, *unit;

	measure->index =
		find_type(reader, asked ?: pprof_text(reader, profile->default_sample_type));
	if (measure->index == SIZE_MAX && asked)
		return refuse_event(reader);
	measure->index = MIN(measure->index, profile->n_sample_type - 1);
	type = pprof_text(reader, profile->sample_type[measure->index]->type);
	unit = pprof_text(reader, profile->sample_type[measure->index]->unit);
	if (!g_ascii_strcasecmp(type, "cpu") || g_str_has_prefix(type, "cpu-clock") ||
	    !strcmp(type, "cpu-time"))
		measure->unit_ns = nanoseconds_in(unit);
	measure->count_index =
		!strcmp(unit, "count") ? measure->index : find_type(reader, "samples");
	if (profile->period_type && profile->period > 0 && measure->unit_ns &&
	    nanoseconds_in(pprof_text(reader, profile->period_type->unit)) == measure->unit_ns)
		measure->period = profile->period;
	measure->name = pool_own(reader->job->pool,
				 measure->unit_ns || !strcmp(unit, "count")
					 ? g_strdup(type)
					 : g_strconcat(type, "/", unit, NULL),
				 g_free);
	return true;
}

static bool begin(struct pprof_reader *reader, const struct measure *measure)
{
	const Pprof__Profile *profile = reader->profile;
	struct import_job *job = reader->job;
	uint64_t sample_ns = measure->unit_ns * CLAMP(measure->period, 1, UINT32_MAX);

	if (!import_begin(job, (struct spool_info){
				       .source = "pprof",
				       .event = measure->name,
				       .period = sample_ns ?: 1,
				       .sample_ns = sample_ns,
				       .start_epoch_ns = profile->time_nanos > 0
								 ? (uint64_t)profile->time_nanos
								 : job->input->written_epoch_ns }))
		return false;
	job->counters.time_ns = MAX(profile->duration_nanos, 0);
	job->counters.run = SPOOL_RUN_WHOLE;
	return true;
}

static bool has_key(const struct spool_label *labels, size_t count, const char *key)
{
	for (size_t i = 0; i < count; i++)
		if (!strcmp(labels[i].key, key))
			return true;
	return false;
}

static uint32_t intern_labels(struct pprof_reader *reader, const Pprof__Sample *sample)
{
	char numbers[MAX_LABELS][sizeof("-9223372036854775808")];
	struct spool_label labels[MAX_LABELS];
	size_t count = 0;

	for (size_t i = 0; i < MIN(sample->n_label, MAX_LABELS); i++) {
		const Pprof__Label *label = sample->label[i];
		const char *key = pprof_text(reader, label->key), *value = numbers[count];

		if (label->str || (!label->num && !label->num_unit))
			value = pprof_text(reader, label->str);
		else
			g_snprintf(numbers[count], sizeof(*numbers), "%" PRId64, label->num);
		if (*key && !has_key(labels, count, key))
			labels[count++] =
				(struct spool_label){ key, value, strlen(key), strlen(value) };
	}
	return spool_intern_labels(
		reader->job->writer,
		sample->n_label > MAX_LABELS ? SPOOL_LABELS_CUT : SPOOL_LABELS_READ, labels, count);
}

static bool add_tally(struct pprof_reader *reader, const struct measure *measure,
		      const Pprof__Sample *sample, GArray *tallies)
{
	struct import_tally tally;
	int64_t value;

	if (sample->n_value != reader->profile->n_sample_type) {
		reader->problem = "a sample lacks a value for each type";
		return true;
	}
	value = sample->value[measure->index];
	if (value < 0)
		return import_refuse(reader->job,
				     "it has negative values, as a difference does; give "
				     "the two profiles to `spctl diff`");
	if (!value)
		return true;
	if (__builtin_mul_overflow(value, measure->unit_ns ?: 1, &tally.weight))
		tally.weight = UINT64_MAX;
	tally.count = measure->count_index != SIZE_MAX
			      ? (uint64_t)CLAMP(sample->value[measure->count_index], 1, value)
			      : value / (measure->period ?: (uint64_t)value);
	tally.stack = pprof_code_stack(reader, sample);
	tally.labels = intern_labels(reader, sample);
	g_array_append_val(tallies, tally);
	return true;
}

static bool read_pprof(struct import_job *job)
{
	struct pprof_reader reader = { .job = job };
	GArray *tallies = pool_array(job->pool, struct import_tally, 0);
	struct measure measure = { 0 };
	const char *exe;

	if (!unpack(&reader) || !choose_measure(&reader, &measure) || !begin(&reader, &measure))
		return false;
	pprof_code_index(&reader);
	exe = reader.profile->n_mapping ? pprof_text(&reader, reader.profile->mapping[0]->filename)
					: "";
	for (size_t i = 0; i < reader.profile->n_sample && !reader.problem; i++)
		if (!add_tally(&reader, &measure, reader.profile->sample[i], tallies))
			return false;
	if (reader.problem)
		return import_refuse(job, "%s; copy or record it again", reader.problem);
	return import_add_tallies(job, tallies, exe) && pprof_code_write_names(&reader);
}

const struct importer importer_pprof = { is_pprof, read_pprof };
