// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Gzipped pprof. Protocol buffers that follow one another merge into one, so each item goes out as
 * a profile of its own, and the whole is never in memory.
 */
#include "series.h"

#include <zlib.h>

#include "base/sort.h"
#include "base/text.h"
#include "packing.h"
#include "pprof.pb-c.h"

#define BLOCK_SIZE (1 << 16)
#define GZIP_WINDOW_BITS (16 + MAX_WBITS)
#define ZLIB_MEMORY_LEVEL 8

struct encoder {
	const struct profile *profile;
	FILE *out;
	z_stream gzip;
	GByteArray *packed;    /* and yet to be compressed */
	GHashTable *strings;   /* the indexes of the profile's strings */
	GHashTable *functions; /* their ids, by the indexes of name and file */
	/* By the profile's ids; 0 until written. Parca wants them to run 1, 2, 3 in the file. */
	uint32_t *mapping_ids, *location_ids;
	uint32_t mapping_count, location_count;
	bool for_server;
	const char *state_key;
	GPtrArray *metrics; /* a sample has its count, and then a value for each of these */
	int64_t *values;
	GArray *labels; /* that are yet to be packed */

	/* A sample is put together from parts in the same way, and most of them are packed once. */
	GByteArray *sample;
	uint32_t stack; /* whose locations it begins with */
	size_t stack_size;
	/* As they are needed. */
	GByteArray **label_sets; /* by id */
	GByteArray **built_ins;	 /* by group and kind */
	struct pool *pool;
};

struct item {
	const struct profile_row *row;
	uint32_t stack, group;
};

static void compress_packed(struct encoder *encoder, int flush)
{
	z_stream *gzip = &encoder->gzip;
	uint8_t block[BLOCK_SIZE];

	gzip->next_in = encoder->packed->data;
	gzip->avail_in = encoder->packed->len;
	do {
		gzip->next_out = block;
		gzip->avail_out = sizeof(block);
		deflate(gzip, flush);
		fwrite(block, 1, sizeof(block) - gzip->avail_out, encoder->out);
	} while (!gzip->avail_out);
	g_byte_array_set_size(encoder->packed, 0);
}

static void emit(struct encoder *encoder, const ProtobufCMessage *part)
{
	append_message(encoder->packed, part);
	if (encoder->packed->len >= BLOCK_SIZE)
		compress_packed(encoder, Z_NO_FLUSH);
}

#define EMIT_ITEM(encoder, field, item)                     \
	do {                                                \
		Pprof__Profile part = PPROF__PROFILE__INIT; \
		typeof(*part.field) only = (item);          \
                                                            \
		part.n_##field = 1;                         \
		part.field = &only;                         \
		emit(encoder, &part.base);                  \
	} while (0)

static int64_t string_index(struct encoder *encoder, const char *string)
{
	void *index;

	if (!g_hash_table_lookup_extended(encoder->strings, string, NULL, &index)) {
		index = GUINT_TO_POINTER(g_hash_table_size(encoder->strings));
		g_hash_table_insert(encoder->strings, (void *)string, index);
		EMIT_ITEM(encoder, string_table, (char *)string);
	}
	return GPOINTER_TO_UINT(index);
}

static int64_t word_index(struct encoder *encoder, const char *word)
{
	return string_index(encoder, profile_text(encoder->profile, word));
}

static uint64_t function_id(struct encoder *encoder, const struct profile_line *line)
{
	Pprof__Function function = PPROF__FUNCTION__INIT;
	void *key;

	function.name = string_index(encoder, line->function);
	function.filename = string_index(encoder, line->file);
	key = GSIZE_TO_POINTER(function.filename << 32 | function.name);
	function.id = GPOINTER_TO_SIZE(g_hash_table_lookup(encoder->functions, key));
	if (!function.id) {
		function.id = g_hash_table_size(encoder->functions) + 1;
		g_hash_table_insert(encoder->functions, key, GSIZE_TO_POINTER(function.id));
		EMIT_ITEM(encoder, function, &function);
	}
	return function.id;
}

static uint64_t mapping_id(struct encoder *encoder, uint32_t id)
{
	const struct profile_mapping *source = profile_mapping_at(encoder->profile, id);
	Pprof__Mapping mapping = PPROF__MAPPING__INIT;

	if (!id || encoder->mapping_ids[id])
		return encoder->mapping_ids[id];
	mapping.id = encoder->mapping_ids[id] = ++encoder->mapping_count;
	mapping.memory_start = source->start;
	mapping.memory_limit = source->limit;
	mapping.file_offset = source->offset;
	mapping.filename = string_index(encoder, source->path);
	mapping.build_id = string_index(encoder, source->build_id);
	/* Every location has a name of some kind, so readers need not look for the binaries. */
	mapping.has_functions = mapping.has_filenames = true;
	mapping.has_line_numbers = mapping.has_inline_frames = true;
	EMIT_ITEM(encoder, mapping, &mapping);
	return mapping.id;
}

static void emit_location(struct encoder *encoder, uint32_t id)
{
	const struct profile_location *source = profile_location_at(encoder->profile, id);
	g_autofree Pprof__Line *lines = g_new(Pprof__Line, source->line_count);
	Pprof__Location location = PPROF__LOCATION__INIT;

	for (uint32_t i = 0; i < source->line_count; i++) {
		const struct profile_line *line =
			profile_line_at(encoder->profile, source->first_line + i);

		pprof__line__init(&lines[i]);
		lines[i].function_id = function_id(encoder, line);
		lines[i].line = line->number;
	}
	location.id = encoder->location_ids[id] = ++encoder->location_count;
	location.mapping_id = mapping_id(encoder, source->mapping);
	location.address = source->address;
	location.n_line = source->line_count;
	location.line = pointers_to(lines, location.n_line, sizeof(*lines));
	EMIT_ITEM(encoder, location, &location);
	g_free(location.line);
}

/* Readers drop a label whose value is the empty string. */
static void add_label(struct encoder *encoder, const char *key, const char *value)
{
	Pprof__Label label = PPROF__LABEL__INIT;

	label.key = *key ? string_index(encoder, key) : word_index(encoder, TEXT_EMPTY);
	label.str = *value ? string_index(encoder, value) : word_index(encoder, TEXT_EMPTY);
	g_array_append_val(encoder->labels, label);
}

/* Takes the labels that were added. */
static void append_part(struct encoder *encoder, GByteArray *packed, Pprof__Sample *part)
{
	part->n_label = encoder->labels->len;
	part->label = pointers_to(encoder->labels->data, part->n_label, sizeof(Pprof__Label));
	append_message(packed, &part->base);
	g_free(part->label);
	g_array_set_size(encoder->labels, 0);
}

/* Takes the labels that were added. */
static GByteArray *pack_labels(struct encoder *encoder)
{
	GByteArray *packed = pool_own(encoder->pool, g_byte_array_sized_new(1), g_byte_array_unref);
	Pprof__Sample part = PPROF__SAMPLE__INIT;

	append_part(encoder, packed, &part);
	return packed;
}

static GByteArray *pack_label_set(struct encoder *encoder, uint32_t id)
{
	const struct profile *profile = encoder->profile;
	const struct profile_label_set *set = profile_label_set_at(profile, id);

	for (uint32_t i = set->first; i < set->first + set->count; i++)
		add_label(encoder, profile_label_at(profile, i)->key,
			  profile_label_at(profile, i)->value);
	if (set->unread)
		add_label(encoder, profile_text(profile, "@labels"), set->unread);
	for (size_t i = 0; set->unread && i < profile->label_keys->len; i++)
		if (!profile_label(profile, id, profile->label_keys->pdata[i]))
			add_label(encoder, profile->label_keys->pdata[i], profile->unknown);
	return pack_labels(encoder);
}

static void pack_stack(struct encoder *encoder, uint32_t stack)
{
	g_autoptr(GArray) ids = g_array_new(FALSE, FALSE, sizeof(uint64_t));
	Pprof__Sample part = PPROF__SAMPLE__INIT;

	for (uint32_t id = stack; id; id = profile_node_at(encoder->profile, id)->parent) {
		uint64_t location = profile_node_at(encoder->profile, id)->location;

		if (!encoder->location_ids[location])
			emit_location(encoder, location);
		location = encoder->location_ids[location];
		g_array_append_val(ids, location);
	}
	part.n_location_id = ids->len;
	part.location_id = (uint64_t *)ids->data;
	append_part(encoder, g_byte_array_set_size(encoder->sample, 0), &part);
	encoder->stack = stack;
	encoder->stack_size = encoder->sample->len;
}

static GByteArray *pack_built_ins(struct encoder *encoder, const struct item *item)
{
	const struct profile *profile = encoder->profile;
	bool has_state = false;

	for (size_t i = 0; i < profile->group_keys->len; i++) {
		const char *key = profile->group_keys->pdata[i];

		if (*key == '@')
			add_label(encoder, key, profile_group_at(profile, item->group)->values[i]);
		has_state |= key == encoder->state_key;
	}
	if (profile_has_states(profile) && KIND(item->row->kind) & TIME_KINDS &&
	    !encoder->for_server && !has_state)
		add_label(encoder, encoder->state_key,
			  profile_text(profile, event_kind_names[item->row->kind]));
	return pack_labels(encoder);
}

static void emit_sample(struct encoder *encoder, const struct item *item)
{
	const struct profile_row *row = item->row;
	GByteArray *sample = encoder->sample;
	GByteArray **labels = &encoder->label_sets[row->label_set];
	GByteArray **built_ins = &encoder->built_ins[item->group * EVENT_KIND_COUNT + row->kind];
	Pprof__SampleInProfile whole = PPROF__SAMPLE_IN_PROFILE__INIT;
	Pprof__Sample rest = PPROF__SAMPLE__INIT;

	if (row->stack != encoder->stack)
		pack_stack(encoder, row->stack);
	if (!*labels)
		*labels = pack_label_set(encoder, row->label_set);
	if (!*built_ins)
		*built_ins = pack_built_ins(encoder, item);
	g_byte_array_set_size(sample, encoder->stack_size);
	g_byte_array_append(sample, (*labels)->data, (*labels)->len);
	rest.value = encoder->values;
	if (encoder->profile->kinds & KIND(EVENT_CPU))
		rest.value[rest.n_value++] = row->kind == EVENT_CPU ? row->samples : 0;
	for (size_t i = 0; i < encoder->metrics->len; i++)
		rest.value[rest.n_value++] =
			metric_counts(encoder->metrics->pdata[i], row->kind) ? row->weight : 0;
	append_part(encoder, sample, &rest);
	g_byte_array_append(sample, (*built_ins)->data, (*built_ins)->len);
	whole.sample = (ProtobufCBinaryData){ sample->len, sample->data };
	emit(encoder, &whole.base);
}

static Pprof__ValueType emit_sample_type(struct encoder *encoder, const char *type,
					 const char *unit)
{
	Pprof__ValueType value_type = PPROF__VALUE_TYPE__INIT;

	value_type.type = word_index(encoder, type);
	value_type.unit = word_index(encoder, unit);
	EMIT_ITEM(encoder, sample_type, &value_type);
	return value_type;
}

static void emit_comment(struct encoder *encoder, const char *text)
{
	EMIT_ITEM(encoder, comment, word_index(encoder, text));
}

static void emit_comments(struct encoder *encoder)
{
	const struct profile *profile = encoder->profile;

	emit_comment(encoder, profile->command);
	for (enum codec_id id = 0; id < CODEC_COUNT; id++) {
		const struct event_codec *codec = event_codecs[id];
		g_autofree char *text = g_strdup_printf("%s are estimates, %s", codec->weights,
							codec->why_estimated);

		if (profile_estimates(profile, codec->kinds & profile->kinds))
			emit_comment(encoder, text);
	}
	for (size_t i = 0; i < profile->caveats->len; i++)
		emit_comment(encoder, profile->caveats->pdata[i]);
}

static void emit_description(struct encoder *encoder)
{
	const struct profile *profile = encoder->profile;
	Pprof__Profile description = PPROF__PROFILE__INIT;
	Pprof__ValueType period_type;

	word_index(encoder, "");
	if (profile->kinds & KIND(EVENT_CPU))
		emit_sample_type(encoder, "samples", "count");
	for (size_t i = 0; i < encoder->metrics->len; i++) {
		const struct metric *metric = encoder->metrics->pdata[i];
		const struct unit *unit = profile_unit(profile, metric);
		const char *name = encoder->for_server || metric->has_standard_type
					   ? metric->server_type
					   : metric->name;
		Pprof__ValueType type = emit_sample_type(
			encoder, unit == &unit_events ? profile->event : name, unit->name);

		if (metric->counts_samples) {
			period_type = type;
			description.period_type = &period_type;
		}
		if (metric == profile->metric && encoder->metrics->len > 1)
			description.default_sample_type = type.type;
	}
	description.time_nanos = profile->start_epoch_ns;
	description.duration_nanos = profile->duration_ns;
	description.period = profile->sample_ns ?: profile->period;
	/* As Go's heap profiles have it. The values are weighted already. */
	if (!description.period_type) {
		pprof__value_type__init(&period_type);
		period_type.type = word_index(encoder, "space");
		period_type.unit = word_index(encoder, "bytes");
		description.period_type = &period_type;
		description.period = 1;
	}
	emit(encoder, &description.base);
	emit_comments(encoder);
}

static uint32_t stack_of(const void *item, G_GNUC_UNUSED void *data)
{
	return ((const struct item *)item)->stack;
}

/* Those of one stack come together, which makes them quick to compress. */
static GArray *order_rows(const struct profile *profile)
{
	GArray *items = g_array_new(FALSE, FALSE, sizeof(struct item));

	for (uint32_t i = 0; i < profile->groups->len; i++) {
		const struct profile_group *group = profile_group_at(profile, i);

		for (uint32_t j = 0; j < group->rows->len; j++)
			g_array_append_vals(items,
					    &(struct item){ profile_row_at(group, j),
							    profile_row_at(group, j)->stack, i },
					    1);
	}
	array_sort_by_id(items, profile->nodes->len, stack_of, NULL);
	return items;
}

static void emit_profile(struct encoder *encoder)
{
	const struct profile *profile = encoder->profile;
	g_autoptr(GArray) items = order_rows(profile);

	emit_description(encoder);
	mapping_id(encoder, profile->main_mapping);
	for (uint32_t id = 1; !encoder->for_server && id < profile->mappings->len; id++)
		mapping_id(encoder, id);
	for (size_t i = 0; i < items->len && !ferror(encoder->out); i++)
		emit_sample(encoder, &g_array_index(items, struct item, i));
}

static void encode(const struct profile *profile, FILE *out, bool for_server)
{
	g_autoptr(pool_t) pool = pool_new();
	struct encoder encoder = {
		.profile = profile,
		.out = out,
		.packed = pool_bytes(pool),
		.strings = pool_map(pool),
		.functions = pool_map(pool),
		.mapping_ids = pool_new0(pool, uint32_t, profile->mappings->len),
		.location_ids = pool_new0(pool, uint32_t, profile->locations->len),
		.for_server = for_server,
		.state_key = profile_text(profile, built_in_keys[KEY_STATE]),
		.metrics = pool_list(pool, NULL),
		.labels = pool_array(pool, Pprof__Label, 0),
		.sample = pool_bytes(pool),
		.label_sets = pool_new0(pool, GByteArray *, profile->label_sets->len),
		.built_ins = pool_new0(pool, GByteArray *,
				       (size_t)profile->groups->len * EVENT_KIND_COUNT),
		.pool = pool,
	};

	for (const struct metric *metric = metrics; metric->name; metric++)
		if (profile_has_metric(profile, metric))
			g_ptr_array_add(encoder.metrics, (void *)metric);
	encoder.values = pool_new0(pool, int64_t, encoder.metrics->len + 1);
	if (deflateInit2(&encoder.gzip, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW_BITS,
			 ZLIB_MEMORY_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK)
		g_error("out of memory");
	emit_profile(&encoder);
	compress_packed(&encoder, Z_FINISH);
	deflateEnd(&encoder.gzip);
}

static void write_pprof(const struct profile *profile, FILE *out)
{
	encode(profile, out, false);
}

void write_pprof_for_server(const struct profile *profile, FILE *out)
{
	encode(profile, out, true);
}

const struct format format_pprof = {
	.name = "pprof",
	.summary = "for go tool pprof and other viewers",
	.endings = { ".pb.gz", ".pprof.gz" },
	.shared_ending = ".prof",
	.binary = true,
	.needs = NEEDS_LABELS | NEEDS_ALL_METRICS,
	.write = write_pprof,
};
