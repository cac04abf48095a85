// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* OTLP profiles. */
#include "series.h"

#include <string.h>

#include "otlp.pb-c.h"
#include "packing.h"
#include "runtime/runtime.h"

enum table_name {
	MAPPINGS,
	LOCATIONS,
	FUNCTIONS,
	LINKS,
	STRINGS,
	ATTRIBUTES,
	STACKS,
	TABLE_COUNT
};

struct entries {
	GHashTable *indexes; /* by GBytes */
	GArray *list;	     /* ProtobufCBinaryData */
};

struct encoder {
	const struct profile *profile;
	struct entries tables[TABLE_COUNT];
	int32_t *locations; /* their indexes, by the profile's ids; 0 until there is one */
	int32_t *stacks;
	GHashTable *label_parts; /* struct label_part, by a row's labels */
	GStringChunk *samples;	 /* the packed ones of the resource in hand */
	GByteArray *sample;
};

/* What a set of labels becomes in a sample. */
struct label_part {
	int32_t link;
	uint32_t count;
	int32_t attributes[];
};

/* Takes @entry. */
static int32_t index_of(struct encoder *encoder, enum table_name name, GBytes *entry)
{
	struct entries *table = &encoder->tables[name];
	ProtobufCBinaryData data = binary_data_of(entry);
	void *index;

	if (g_hash_table_lookup_extended(table->indexes, entry, NULL, &index)) {
		g_bytes_unref(entry);
		return GPOINTER_TO_INT(index);
	}
	g_hash_table_insert(table->indexes, entry, GUINT_TO_POINTER(table->list->len));
	return g_array_append_val(table->list, data)->len - 1;
}

static int32_t string_index(struct encoder *encoder, const char *text)
{
	return index_of(encoder, STRINGS, g_bytes_new_static(text, strlen(text)));
}

static int32_t attribute_index(struct encoder *encoder, const char *key, const char *text)
{
	Otlp__Attribute attribute = OTLP__ATTRIBUTE__INIT;
	Otlp__AnyValue value = OTLP__ANY_VALUE__INIT;

	value.string_value = (char *)text;
	attribute.key = string_index(encoder, key);
	attribute.value = &value;
	return index_of(encoder, ATTRIBUTES, pack_message(&attribute.base));
}

/* The protocol has no mapping without a build ID. Its locations keep their names all the same. */
static int32_t mapping_index(struct encoder *encoder, uint32_t id)
{
	const struct profile_mapping *source = profile_mapping_at(encoder->profile, id);
	Otlp__Mapping mapping = OTLP__MAPPING__INIT;
	int32_t build_id;

	if (!id || !*source->build_id)
		return 0;
	build_id = attribute_index(encoder, "process.executable.build_id.gnu", source->build_id);
	mapping.memory_start = source->start;
	mapping.memory_limit = source->limit;
	mapping.file_offset = source->offset;
	mapping.filename = string_index(encoder, source->path);
	mapping.n_attributes = 1;
	mapping.attributes = &build_id;
	return index_of(encoder, MAPPINGS, pack_message(&mapping.base));
}

static void fill_line(struct encoder *encoder, Otlp__Line *line, const struct profile_line *source)
{
	Otlp__Function function = OTLP__FUNCTION__INIT;

	function.name = string_index(encoder, source->function);
	function.filename = string_index(encoder, source->file);
	otlp__line__init(line);
	line->function = index_of(encoder, FUNCTIONS, pack_message(&function.base));
	line->line = source->number;
}

/* NULL where OpenTelemetry has no name for it. */
static const char *type_of(const struct profile *profile, const struct profile_location *location)
{
	switch (profile_line_at(profile, location->first_line)->kind) {
	case FRAME_NATIVE:
		return "native";
	case FRAME_KERNEL:
		return "kernel";
	case FRAME_INTERPRETED:
		return runtime_of_frames(profile_mapping_at(profile, location->mapping)->path)
			->frame_type;
	default:
		return NULL;
	}
}

static int32_t add_location(struct encoder *encoder, const struct profile_location *source)
{
	const struct profile_line *first = profile_line_at(encoder->profile, source->first_line);
	g_autofree Otlp__Line *lines = g_new(Otlp__Line, source->line_count);
	g_autofree Otlp__Line **pointers = pointers_to(lines, source->line_count, sizeof(*lines));
	Otlp__Location location = OTLP__LOCATION__INIT;
	const char *type = type_of(encoder->profile, source);
	int32_t frame_type;

	for (uint32_t i = 0; i < source->line_count; i++)
		fill_line(encoder, &lines[i], &first[i]);
	location.mapping = mapping_index(encoder, source->mapping);
	location.address = source->address;
	location.n_lines = source->line_count;
	location.lines = pointers;
	if (type) {
		frame_type = attribute_index(encoder, "profile.frame.type", type);
		location.n_attributes = 1;
		location.attributes = &frame_type;
	}
	return index_of(encoder, LOCATIONS, pack_message(&location.base));
}

static int32_t add_stack(struct encoder *encoder, uint32_t innermost)
{
	const struct profile *profile = encoder->profile;
	g_autoptr(GArray) locations = g_array_new(FALSE, FALSE, sizeof(int32_t));
	Otlp__Stack stack = OTLP__STACK__INIT;

	for (uint32_t node = innermost; node; node = profile_node_at(profile, node)->parent) {
		uint32_t id = profile_node_at(profile, node)->location;

		if (!encoder->locations[id])
			encoder->locations[id] =
				add_location(encoder, profile_location_at(profile, id));
		g_array_append_val(locations, encoder->locations[id]);
	}
	stack.n_locations = locations->len;
	stack.locations = (int32_t *)locations->data;
	return index_of(encoder, STACKS, pack_message(&stack.base));
}

/* Returns 0 if there is none. */
static int32_t link_index(struct encoder *encoder, const struct profile_label *labels, size_t count)
{
	Otlp__Link link = OTLP__LINK__INIT;
	struct series_link ids;

	if (!series_find_link(labels, count, &ids))
		return 0;
	link.trace_id = (ProtobufCBinaryData){ sizeof(ids.trace), ids.trace };
	link.span_id = (ProtobufCBinaryData){ sizeof(ids.span), ids.span };
	return index_of(encoder, LINKS, pack_message(&link.base));
}

static struct label_part *label_part_of(struct encoder *encoder, GBytes *set)
{
	struct label_part *part = g_hash_table_lookup(encoder->label_parts, set);
	const struct profile_label *labels;
	size_t count;

	if (part)
		return part;
	labels = series_labels(set, &count);
	part = g_malloc0(sizeof(*part) + count * sizeof(*part->attributes));
	part->link = link_index(encoder, labels, count);
	for (size_t i = SERIES_OWN_LABELS; i < count; i++)
		if (!part->link || !series_is_id(labels[i].key))
			part->attributes[part->count++] =
				attribute_index(encoder, labels[i].key, labels[i].value);
	g_hash_table_insert(encoder->label_parts, set, part);
	return part;
}

static ProtobufCBinaryData pack_sample(struct encoder *encoder, const struct series_row *row,
				       int64_t value)
{
	Otlp__Sample sample = OTLP__SAMPLE__INIT;
	GByteArray *packed = encoder->sample;
	struct label_part *labels;
	char *kept;

	if (!encoder->stacks[row->stack])
		encoder->stacks[row->stack] = add_stack(encoder, row->stack);
	labels = label_part_of(encoder, row->labels);
	sample.stack = encoder->stacks[row->stack];
	sample.link = labels->link;
	sample.n_attributes = labels->count;
	sample.attributes = labels->attributes;
	sample.n_values = 1;
	sample.values = &value;
	append_message(g_byte_array_set_size(packed, 0), &sample.base);
	kept = g_string_chunk_insert_len(encoder->samples, (char *)packed->data, packed->len);
	return (ProtobufCBinaryData){ packed->len, (uint8_t *)kept };
}

static Otlp__ValueType value_type(struct encoder *encoder, const char *type, const char *unit)
{
	Otlp__ValueType result = OTLP__VALUE_TYPE__INIT;

	result.type = string_index(encoder, type);
	result.unit = string_index(encoder, unit);
	return result;
}

/* A profile has one type of sample, so each metric gets its own. */
struct typed_profile {
	Otlp__Profile message;
	Otlp__ValueType sample_type, period_type;
};

/* Receivers know CPU time best as a count and a period, which needs all periods to be equal. */
static bool counts_samples(const struct profile *profile, const struct metric *metric)
{
	return metric->counts_samples && profile->sample_ns && !profile->periods_differ;
}

static void describe(struct encoder *encoder, struct typed_profile *typed,
		     const struct metric *metric)
{
	const struct profile *profile = encoder->profile;
	const struct unit *unit = profile_unit(profile, metric);
	const char *type = unit == &unit_events ? series_plain_name(profile, profile->event)
						: metric->server_type;

	typed->message.time_unix_nano = profile->start_epoch_ns;
	typed->message.duration_nano = profile->duration_ns;
	/* Receivers add up the profiles that have a duration. */
	if (metric_is_level(metric)) {
		typed->message.time_unix_nano += profile->duration_ns;
		typed->message.duration_nano = 0;
	}
	typed->message.sample_type = &typed->sample_type;
	typed->message.period_type = &typed->period_type;
	typed->period_type = value_type(encoder, type, unit->name);
	typed->sample_type = counts_samples(profile, metric)
				     ? value_type(encoder, "samples", "count")
				     : typed->period_type;
	/* Only samples have a period, but Parca refuses a profile without one. */
	typed->message.period = metric->counts_samples ? profile->sample_ns ?: profile->period : 1;
}

static void free_profile(void *typed)
{
	g_free(((struct typed_profile *)typed)->message.samples);
	g_free(typed);
}

/* Adds nothing to @list if there are no samples. */
static void add_profile(struct encoder *encoder, GPtrArray *list, const struct series *series,
			const struct metric *metric)
{
	struct typed_profile *typed = g_new(struct typed_profile, 1);
	Otlp__Profile *message = &typed->message;
	bool counted = counts_samples(encoder->profile, metric);

	otlp__profile__init(message);
	message->samples = g_new(ProtobufCBinaryData, series->rows->len);
	for (size_t i = 0; i < series->rows->len; i++) {
		const struct series_row *row = series_row_at(series, i);

		if (metric_counts(metric, row->kind))
			message->samples[message->n_samples++] =
				pack_sample(encoder, row, counted ? row->samples : row->weight);
	}
	if (!message->n_samples) {
		free_profile(typed);
		return;
	}
	describe(encoder, typed, metric);
	g_ptr_array_add(list, message);
}

/* Requests that follow one another merge into one, so each resource is packed as its own. */
static void append_resource(GByteArray *out, const struct series *series,
			    Otlp__ScopeProfiles *profiles)
{
	Otlp__AnyValue values[] = { OTLP__ANY_VALUE__INIT, OTLP__ANY_VALUE__INIT };
	Otlp__KeyValue service = OTLP__KEY_VALUE__INIT, host = OTLP__KEY_VALUE__INIT;
	Otlp__KeyValue *attributes[] = { &service, &host };
	Otlp__Resource resource = OTLP__RESOURCE__INIT;
	Otlp__ResourceProfiles all = OTLP__RESOURCE_PROFILES__INIT, *only = &all;
	Otlp__Request request = OTLP__REQUEST__INIT;

	service.key = "service.name";
	service.value = &values[0];
	values[0].string_value = (char *)series->service;
	host.key = "host.name";
	host.value = &values[1];
	values[1].string_value = (char *)series->host;
	resource.n_attributes = G_N_ELEMENTS(attributes);
	resource.attributes = attributes;
	all.resource = &resource;
	all.n_scope_profiles = 1;
	all.scope_profiles = &profiles;
	request.n_resource_profiles = 1;
	request.resource_profiles = &only;
	append_message(out, &request.base);
}

static void append_series(struct encoder *encoder, GByteArray *out, const struct series *series)
{
	Otlp__ScopeProfiles profiles = OTLP__SCOPE_PROFILES__INIT;
	Otlp__Scope scope = OTLP__SCOPE__INIT;
	g_autoptr(GPtrArray) list = g_ptr_array_new_with_free_func(free_profile);

	scope.name = "stackpulse";
	scope.version = STACKPULSE_VERSION;
	profiles.scope = &scope;
	for (const struct metric *metric = metrics; metric->name; metric++)
		if (metric->in_otlp)
			add_profile(encoder, list, series, metric);
	profiles.n_profiles = list->len;
	profiles.profiles = (Otlp__Profile **)list->pdata;
	append_resource(out, series, &profiles);
	g_string_chunk_clear(encoder->samples);
}

static ProtobufCBinaryData *entries_of(const struct encoder *encoder, enum table_name name,
				       size_t *count)
{
	*count = encoder->tables[name].list->len;
	return (ProtobufCBinaryData *)encoder->tables[name].list->data;
}

static void append_dictionary(const struct encoder *encoder, GByteArray *out)
{
	Otlp__Dictionary all = OTLP__DICTIONARY__INIT;
	Otlp__Request request = OTLP__REQUEST__INIT;

	all.mappings = entries_of(encoder, MAPPINGS, &all.n_mappings);
	all.locations = entries_of(encoder, LOCATIONS, &all.n_locations);
	all.functions = entries_of(encoder, FUNCTIONS, &all.n_functions);
	all.links = entries_of(encoder, LINKS, &all.n_links);
	all.strings = entries_of(encoder, STRINGS, &all.n_strings);
	all.attributes = entries_of(encoder, ATTRIBUTES, &all.n_attributes);
	all.stacks = entries_of(encoder, STACKS, &all.n_stacks);
	request.dictionary = &all;
	append_message(out, &request.base);
}

GBytes *otlp_encode(const struct profile *profile, const GArray *list)
{
	g_autoptr(pool_t) pool = pool_new();
	struct encoder encoder = {
		.profile = profile,
		.locations = pool_new0(pool, int32_t, profile->locations->len),
		.stacks = pool_new0(pool, int32_t, profile->nodes->len),
		.label_parts = pool_hash_table(pool, NULL, NULL, NULL, g_free),
		.samples = pool_strings(pool),
		.sample = pool_bytes(pool),
	};
	GByteArray *out = g_byte_array_new();

	for (enum table_name name = 0; name < TABLE_COUNT; name++) {
		encoder.tables[name] = (struct entries){
			pool_hash_table(pool, g_bytes_hash, g_bytes_equal,
					(GDestroyNotify)g_bytes_unref, NULL),
			pool_array(pool, ProtobufCBinaryData, 0),
		};
		/* Index 0 means "none", and holds the empty entry. */
		index_of(&encoder, name, g_bytes_new_static("", 0));
	}
	for (size_t i = 0; i < list->len; i++)
		append_series(&encoder, out, series_at(list, i));
	append_dictionary(&encoder, out);
	return g_byte_array_free_to_bytes(out);
}

static void write_otlp(const struct profile *profile, FILE *out)
{
	g_autoptr(pool_t) pool = pool_new();
	const struct series_table *table = series_table_new(pool, profile, SERIES_FOR_OTLP);
	const GArray *list = series_gather(pool, table, 0, table->rows->len, false);
	g_autoptr(GBytes) request = otlp_encode(profile, list);

	fwrite(g_bytes_get_data(request, NULL), g_bytes_get_size(request), 1, out);
}

const struct format format_otlp = {
	.name = "otlp",
	.summary = "an export request of OpenTelemetry profiles",
	.binary = true,
	.needs = NEEDS_ALL_METRICS,
	.prepare = series_prepare_query,
	.write = write_otlp,
};
