// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "record/readings.h"

struct readings {
	const struct wanted *wanted;
	const struct catalog *catalog;
	struct sample_readings read;
	GString *texts[WANTED_MAX_KEYS];
	uint8_t recovered[PLAN_MAX_RECIPES][STACKPULSE_MAX_READ_BYTES];
};

struct readings *readings_new(const struct wanted *wanted, const struct catalog *catalog)
{
	struct readings *readings = g_new0(struct readings, 1);

	readings->wanted = wanted;
	readings->catalog = catalog;
	for (size_t key = 0; key < WANTED_MAX_KEYS; key++)
		readings->texts[key] = g_string_new(NULL);
	return readings;
}

void readings_free(struct readings *readings)
{
	for (size_t key = 0; key < WANTED_MAX_KEYS; key++)
		g_string_free(readings->texts[key], TRUE);
	g_free(readings);
}

static struct sp_value value_of(const struct stackpulse_result *result)
{
	return (struct sp_value){ result->id, result->end, (const void *)(result + 1),
				  result->end <= STACKPULSE_READ_CAP ? result->size : 0 };
}

/* A page that the process has never touched, as a literal's often is, is absent but known. */
static bool recover(struct readings *readings, const struct plan *plan,
		    const struct stackpulse_result *const *own, unsigned int count,
		    const struct stackpulse_sample *sample, struct sp_value *values)
{
	const struct sp_reader untouched = sp_sample_untouched(sample);
	bool has_tried = false;

	for (unsigned int i = 0; i < count; i++) {
		const struct stackpulse_fault *fault = (const void *)(own[i] + 1);

		if (own[i]->end != STACKPULSE_READ_FAULT || own[i]->size != sizeof(*fault) ||
		    plan->recipes[i].size > sizeof(readings->recovered[i]))
			continue;
		values[i] = sp_recipe_follow(&plan->recipes[i], *fault, own[i]->loads, &untouched,
					     readings->recovered[i]);
		readings->read.is_repeatable = false;
		has_tried = true;
	}
	return has_tried;
}

static void read_key(struct readings *readings, const struct catalog_entry *entry,
		     const struct stackpulse_result *const *own, unsigned int count,
		     const struct stackpulse_sample *sample)
{
	unsigned int key = definition_key(entry->definition);
	const char *name = wanted_key(readings->wanted, key);
	struct sample_readings *read = &readings->read;
	struct sp_value values[PLAN_MAX_RECIPES];
	GString *text = readings->texts[key];
	enum reading reading;

	for (unsigned int i = 0; i < count; i++)
		values[i] = value_of(own[i]);
	reading = definition_format(entry->definition, entry->plan, values, text);
	if (reading == READING_UNKNOWN &&
	    recover(readings, entry->plan, own, count, sample, values))
		reading = definition_format(entry->definition, entry->plan, values, text);
	if (reading == READING_UNKNOWN)
		read->state = SPOOL_LABELS_UNREADABLE;
	else if (reading != READING_NONE)
		read->labels[read->count++] =
			(struct spool_label){ name, text->str, strlen(name), text->len };
}

const struct sample_readings *readings_take(struct readings *readings,
					    const struct stackpulse_sample *sample)
{
	const struct sp_results *results = sp_sample_results(sample);
	const struct stackpulse_result *own[PLAN_MAX_RECIPES], *result;
	struct sample_readings *read = &readings->read;
	uint32_t seen = 0, count = 0;

	read->count = 0;
	read->state = SPOOL_LABELS_READ;
	read->is_repeatable = true;
	for (size_t at = 0; (result = sp_next_result(results->bytes, results->size, &at));) {
		const struct catalog_entry *entry = catalog_find(readings->catalog, result->id);

		if (!entry || ((result->id & SP_ID_OF_LIBRARY) && !results->libraries_hold) ||
		    seen & 1U << definition_key(entry->definition))
			continue;
		own[count++] = result;
		if (count < MIN(entry->plan->recipe_count, PLAN_MAX_RECIPES))
			continue;
		if (sample->record->tid == sample->record->pid ||
		    !definition_is_for_main_thread(entry->definition))
			read_key(readings, entry, own, count, sample);
		seen |= 1U << definition_key(entry->definition);
		count = 0;
	}
	if (!results->is_whole && read->state == SPOOL_LABELS_READ &&
	    seen != (1U << wanted_key_count(readings->wanted)) - 1)
		read->state = sample->record->user_state == STACKPULSE_USER_TAKEN
				      ? SPOOL_LABELS_NOT_REGISTERED
				      : SPOOL_LABELS_UNREADABLE;
	return read;
}
