// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The values that samples have for keys, and warnings for keys and values that none has. */
#include <string.h>

#include "profile/build.h"
#include "profile/cgroup.h"
#include "profile/span_paths.h"
#include "profile/spans.h"
#include "profile/text.h"
#include "spool/reasons.h"

#define LISTED_MAX 12

static int compare_strings(const void *left, const void *right)
{
	return strcmp(*(const char *const *)left, *(const char *const *)right);
}

static void add_sorted(GPtrArray *list, GHashTable *set)
{
	GHashTableIter iterator;
	void *member;

	g_hash_table_iter_init(&iterator, set);
	while (g_hash_table_iter_next(&iterator, &member, NULL))
		g_ptr_array_add(list, member);
	g_ptr_array_sort(list, compare_strings);
}

void profile_add_labels(struct profile *profile, const struct spool *spool)
{
	g_autoptr(GHashTable) keys = g_hash_table_new(NULL, NULL);

	for (uint32_t i = 0; i < spool->labels->len; i++) {
		const struct spool_label *raw = spool_label_at(spool, i);
		struct profile_label label = {
			profile_take_text(profile, text_of_key(raw->key, raw->key_size)),
			profile_take_text(profile, text_of_value(raw->value, raw->value_size)),
		};

		g_array_append_val(profile->labels, label);
		g_hash_table_add(keys, (void *)label.key);
	}
	for (uint32_t id = 0; id < spool->label_sets->len; id++) {
		const struct spool_label_set *raw = spool_label_set_at(spool, id);
		struct profile_label_set set = { NULL, raw->first, raw->count };

		if (raw->state != SPOOL_LABELS_READ)
			set.doubt = g_string_chunk_insert_const(
				profile->strings, spool_label_states[raw->state].name);
		g_array_append_val(profile->label_sets, set);
	}
	add_sorted(profile->label_keys, keys);
}

static void clear_bound_term(void *element)
{
	g_free(((struct bound_term *)element)->by_thread);
}

GArray *profile_bind_terms(struct profile *profile, const struct spool *spool, const GArray *terms)
{
	GArray *bound = g_array_new(FALSE, FALSE, sizeof(struct bound_term));

	g_array_set_clear_func(bound, clear_bound_term);
	for (size_t i = 0; i < terms->len; i++) {
		const struct query_term *term = query_term_at(terms, i);
		struct bound_term copy = { term,
					   g_string_chunk_insert_const(profile->strings, term->key),
					   g_new0(const char *, spool->threads->len) };

		g_array_append_val(bound, copy);
	}
	return bound;
}

static char *name_or_unknown(const char *name)
{
	return *name ? text_of_value(name, strlen(name)) : g_strdup(TEXT_UNKNOWN);
}

static char *part_of_cgroup(const char *cgroup, char *(*find)(const char *path))
{
	g_autofree char *part = find(cgroup);

	if (part)
		return name_or_unknown(part);
	return g_strdup(*cgroup ? TEXT_NONE : TEXT_UNKNOWN);
}

static char *thread_value(const struct spool *spool, enum key_kind kind,
			  const struct spool_thread *thread)
{
	const struct spool_process *process = spool_process_at(spool, thread->process);

	switch (kind) {
	case KEY_PID:
		return g_strdup_printf("%u", process->pid);
	case KEY_TID:
		return g_strdup_printf("%u", thread->tid);
	case KEY_COMM:
		return name_or_unknown(thread->comm);
	case KEY_EXE:
		return name_or_unknown(process->exe);
	case KEY_CMDLINE:
		return name_or_unknown(process->cmdline);
	case KEY_CGROUP:
		return name_or_unknown(thread->cgroup);
	case KEY_UNIT:
		return part_of_cgroup(thread->cgroup, cgroup_unit);
	default:
		return part_of_cgroup(thread->cgroup, cgroup_container);
	}
}

static char *span_value(const struct span_paths *paths, const struct spool *spool,
			const struct spool_sample *sample)
{
	uint32_t path = paths->by_sample[sample - spool_sample_at(spool, 0)].path;
	uint32_t location = span_node_at(paths, path)->location;
	const char *name = spool_span_location_at(spool, location)->name;

	if (!location)
		return g_strdup(path ? TEXT_UNKNOWN : TEXT_NONE);
	return text_of_value(name, strlen(name));
}

static const char *built_in_value(struct profile *profile, const struct spool *spool,
				  const struct bound_term *term, const struct spool_sample *sample)
{
	const struct spool_thread *thread = spool_thread_at(spool, sample->thread);
	const char **value = &term->by_thread[sample->thread];

	if (term->typed->kind == KEY_CPU)
		return profile_take_text(profile, g_strdup_printf("%u", sample->cpu));
	if (term->typed->kind == KEY_SPAN)
		return profile_take_text(profile, span_value(profile->span_paths, spool, sample));
	if (!*value)
		*value = profile_take_text(profile, thread_value(spool, term->typed->kind, thread));
	return *value;
}

const char *profile_key_value(struct profile *profile, const struct spool *spool,
			      const struct bound_term *term, const struct spool_sample *sample)
{
	const char *value;
	bool in_doubt;

	if (term->typed->kind != KEY_LABEL)
		return built_in_value(profile, spool, term, sample);
	value = profile_label(profile, sample->labels, term->key);
	if (value)
		return value;
	in_doubt = profile_label_set_at(profile, sample->labels)->doubt;
	return g_string_chunk_insert_const(profile->strings, in_doubt ? TEXT_UNKNOWN : TEXT_NONE);
}

static char *list_some(const GPtrArray *list)
{
	GString *text = g_string_new(NULL);

	for (size_t i = 0; i < MIN(list->len, LISTED_MAX); i++) {
		g_autofree char *item = text_cut(list->pdata[i]);

		g_string_append_printf(text, "%s'%s'", i ? ", " : "", item);
	}
	if (list->len > LISTED_MAX)
		g_string_append_printf(text, " and %u more", list->len - LISTED_MAX);
	return g_string_free(text, FALSE);
}

/* Returns a warning if no sample has the key. */
static char *check_key(const struct profile *profile, const struct bound_term *term)
{
	g_autofree char *keys = list_some(profile->label_keys);

	if (term->typed->kind != KEY_LABEL ||
	    g_ptr_array_find(profile->label_keys, term->key, NULL))
		return NULL;
	return g_strdup_printf(
		"no sample has the label '%s'; %s%s; built-in keys begin with @, as @comm does",
		term->key, *keys ? "the recording's keys are " : "the recording has no labels",
		keys);
}

/* Returns a warning if no sample has the value. */
static char *check_value(struct profile *profile, const struct spool *spool,
			 const struct bound_term *term)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
	g_autoptr(GPtrArray) values = g_ptr_array_new();
	const struct query_term *typed = term->typed;
	bool means_pattern = !typed->is_pattern && *typed->value == '~';
	g_autofree char *listed = NULL;

	for (size_t i = 0; i < spool->samples->len; i++) {
		const char *value =
			profile_key_value(profile, spool, term, spool_sample_at(spool, i));

		if (query_judge(term->typed, value) == VERDICT_YES)
			return NULL;
		g_hash_table_add(seen, (void *)value);
	}
	add_sorted(values, seen);
	listed = list_some(values);
	return g_strdup_printf("no sample has %s%s'%s'; its values are %s%s", term->key,
			       query_operator(typed), typed->value, listed,
			       means_pattern ? "; for a pattern, write KEY~REGEX" : "");
}

static char *check_spans(const struct profile *profile, const struct spool *spool)
{
	if (spool->tracks->len == 1)
		return g_strdup("the recording has no spans; mark some with <stackpulse/trace.h>, "
				"or record a program that uses ITT with --itt");
	if (profile->spans && !profile->spans->thread_count)
		return g_strdup_printf("no thread with spans has %s; --format spans --group-by "
				       "lists the values",
				       profile->filter);
	return NULL;
}

void profile_check_query(struct profile *profile, const struct spool *spool,
			 const struct query *query, GPtrArray *warnings)
{
	g_autoptr(GArray) where = profile_bind_terms(profile, spool, query->where);
	g_autoptr(GArray) group_by = profile_bind_terms(profile, spool, query->group_by);
	size_t earlier = warnings->len;
	char *warning;

	warning = query->of_spans || query_has_kind(query, KEY_SPAN) ? check_spans(profile, spool)
								     : NULL;
	if (warning)
		g_ptr_array_add(warnings, warning);
	if (query->of_spans)
		return;
	if (!profile->recorded && spool->tracks->len > 1) {
		g_ptr_array_add(warnings, g_strdup("the recording has no samples, only spans; "
						   "use --format spans or --format log"));
		return;
	}
	if (!profile->recorded) {
		g_ptr_array_add(
			warnings,
			g_strconcat("the recording has no samples: its targets ",
				    profile->sample_ns
					    ? "used too little CPU time; record longer, or raise -F"
					    : "caused too few events; record longer, or lower -c",
				    NULL));
		return;
	}
	for (size_t i = 0; i < where->len; i++) {
		warning = check_key(profile, bound_term_at(where, i));
		if (!warning && !profile->samples)
			warning = check_value(profile, spool, bound_term_at(where, i));
		if (warning)
			g_ptr_array_add(warnings, warning);
	}
	if (!profile->samples && warnings->len == earlier)
		g_ptr_array_add(warnings, g_strdup_printf("no sample has all of %s; each --where "
							  "narrows the others, so drop one",
							  profile->filter));
	for (size_t i = 0; i < group_by->len; i++) {
		warning = check_key(profile, bound_term_at(group_by, i));
		if (warning)
			g_ptr_array_add(warnings, warning);
	}
}
