// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "record/labels.h"

#include "base/memo.h"
#include "record/readings.h"
#include "spool/span_model.h"

/* In the memo, beside the id of a set. Only sets that are whole are there. */
#define IS_LABELLED (1U << 31)

struct labels {
	struct spool_writer *writer;
	const struct label_filter *filter;
	struct readings *readings; /* NULL if no variables are read */
	struct label_totals totals;
	struct memo sets;     /* by their bytes in the ring */
	uint32_t unsupported; /* every sample's set, if the source has no labels */
};

struct interned {
	uint32_t id;
	enum spool_label_state state;
	bool is_labelled;
	bool is_repeatable; /* the same bytes in the ring will always give it */
};

void labels_next_spool(struct labels *labels, struct spool_writer *writer)
{
	labels->writer = writer;
	memo_forget(&labels->sets);
	if (!labels->filter)
		labels->unsupported =
			spool_intern_labels(writer, SPOOL_LABELS_NOT_SUPPORTED, NULL, 0);
}

struct labels *labels_new(struct spool_writer *writer, const struct label_choice *choice)
{
	struct labels *labels = g_new0(struct labels, 1);

	labels->filter = choice->filter;
	labels->readings = choice->wanted ? readings_new(choice->wanted, choice->catalog) : NULL;
	labels->totals.keys = key_census_new();
	memo_init(&labels->sets);
	labels_next_spool(labels, writer);
	return labels;
}

void labels_free(struct labels *labels)
{
	memo_release(&labels->sets);
	g_clear_pointer(&labels->readings, readings_free);
	key_census_free(labels->totals.keys);
	g_free(labels);
}

const struct label_totals *labels_totals(const struct labels *labels)
{
	return &labels->totals;
}

static enum spool_label_state state_of(enum stackpulse_label_state state)
{
	switch (state) {
	case STACKPULSE_LABELS_READ:
	case STACKPULSE_LABELS_NONE:
		return SPOOL_LABELS_READ;
	case STACKPULSE_LABELS_NOT_REGISTERED:
		return SPOOL_LABELS_NOT_REGISTERED;
	case STACKPULSE_LABELS_CUT:
		return SPOOL_LABELS_CUT;
	default:
		return SPOOL_LABELS_UNREADABLE;
	}
}

static bool has_key(const struct spool_label *set, size_t count,
		    const struct stackpulse_label *label)
{
	while (count--)
		if (set[count].key_size == label->key_size &&
		    !memcmp(set[count].key, label->key, label->key_size))
			return true;
	return false;
}

static size_t add_readings(struct labels *labels, const struct stackpulse_sample *sample,
			   struct spool_label *set, struct interned *interned)
{
	const struct sample_readings *read = readings_take(labels->readings, sample);
	size_t count = 0;

	for (size_t i = 0; i < read->count; i++)
		if (label_filter_passes(labels->filter, read->labels[i].key,
					read->labels[i].key_size))
			set[count++] = read->labels[i];
	if (interned->state == SPOOL_LABELS_READ)
		interned->state = read->state;
	interned->is_repeatable = read->is_repeatable;
	return count;
}

/* A variable that the user has asked for wins over a published label with its key. */
static struct interned intern(struct labels *labels, const struct stackpulse_sample *sample,
			      bool has_new_bytes)
{
	struct interned interned = { .state = state_of(sample->label_state),
				     .is_repeatable = true };
	struct spool_label set[WANTED_MAX_KEYS + STACKPULSE_MAX_LABELS];
	size_t read = labels->readings ? add_readings(labels, sample, set, &interned) : 0;
	const struct stackpulse_label *scopes = NULL;
	size_t count = read;

	for (size_t i = 0; i < sample->label_count; i++) {
		const struct stackpulse_label *label = &sample->labels[i];

		if (span_is_label(label->key, label->key_size))
			scopes = label;
		else if (label_filter_passes(labels->filter, label->key, label->key_size) &&
			 !has_key(set, read, label))
			set[count++] = (struct spool_label){ label->key, label->value,
							     label->key_size, label->value_size };
	}
	interned.is_labelled = count;
	if (count)
		key_census_add(labels->totals.keys, set, count);
	if (scopes)
		set[count++] = (struct spool_label){ scopes->key, scopes->value, scopes->key_size,
						     scopes->value_size };
	/* So a label that never repeats costs no table of its values. */
	if (has_new_bytes && !read && count && count == sample->label_count &&
	    interned.state == SPOOL_LABELS_READ)
		interned.id = spool_add_labels(labels->writer, set, count);
	else
		interned.id = spool_intern_labels(labels->writer, interned.state, set, count);
	return interned;
}

/* Of all that the sample's set follows from; 0 where that is more than its bytes in the ring. */
static inline uint64_t fingerprint(const struct labels *labels,
				   const struct stackpulse_sample *sample)
{
	const struct stackpulse_sample_record *record = sample->record;
	const struct stackpulse_label *last;
	uint64_t print = 1;
	const char *start;

	if (labels->readings) {
		const struct sp_results *results = sp_sample_results(sample);

		if (!results->is_whole)
			return 0;
		print = memo_print(&labels->sets, record->tid == record->pid, results->bytes,
				   results->size);
	}
	if (sample->label_state != STACKPULSE_LABELS_READ)
		return sample->label_state == STACKPULSE_LABELS_NONE ? print : 0;
	if (!sample->label_count)
		return print;
	/* Labels that the library adds come last, and their keys are not in the record. */
	last = &sample->labels[sample->label_count - 1];
	if ((uintptr_t)last->key - (uintptr_t)record >= record->header.size)
		return 0;
	start = sample->labels[0].key - sizeof(struct stackpulse_label_entry);
	return memo_print(&labels->sets, print, start, last->value + last->value_size - start);
}

static G_GNUC_NO_INLINE uint32_t intern_anew(struct labels *labels,
					     const struct stackpulse_sample *sample, uint64_t print,
					     struct label_totals *totals)
{
	struct interned interned = intern(labels, sample, print);

	totals->labelled += interned.is_labelled;
	totals->unknown += interned.state != SPOOL_LABELS_READ;
	totals->unreadable += interned.state == SPOOL_LABELS_UNREADABLE &&
			      sample->record->user_state == STACKPULSE_USER_TAKEN;
	if (print && interned.state == SPOOL_LABELS_READ && interned.is_repeatable &&
	    interned.id < IS_LABELLED)
		memo_note(&labels->sets, print,
			  interned.id | (interned.is_labelled ? IS_LABELLED : 0));
	return interned.id;
}

/* Most samples repeat a set, which then needs no filtering or encoding. */
static inline uint32_t recall(struct labels *labels, const struct stackpulse_sample *sample,
			      struct label_totals *totals)
{
	uint32_t known;
	uint64_t print;

	if (labels->unsupported)
		return labels->unsupported;
	print = fingerprint(labels, sample);
	known = print ? memo_recall(&labels->sets, print) : 0;
	if (!known)
		return intern_anew(labels, sample, print, totals);
	totals->labelled += known >= IS_LABELLED;
	return known & ~IS_LABELLED;
}

uint32_t labels_intern(struct labels *labels, const struct stackpulse_sample *sample)
{
	return recall(labels, sample, &labels->totals);
}

uint32_t labels_intern_uncounted(struct labels *labels, const struct stackpulse_sample *sample)
{
	return recall(labels, sample, &(struct label_totals){ 0 });
}
