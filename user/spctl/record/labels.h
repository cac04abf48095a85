/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Turns a sample's published labels, and the results of its recipes, into one set in the spool. */
#pragma once

#include "record/key_census.h"
#include "record/label_filter.h"
#include "spool/writer.h"
#include "variable/catalog.h"

struct label_totals {
	uint64_t labelled;
	uint64_t unknown;
	uint64_t unreadable;	 /* of those, for want of memory to read them from */
	struct key_census *keys; /* of the samples and the waits */
};

struct label_choice {
	const struct label_filter *filter; /* NULL if the source has no labels */
	const struct wanted *wanted;	   /* NULL if no variables are read */
	const struct catalog *catalog;
};

struct labels;

struct labels *labels_new(struct spool_writer *writer, const struct label_choice *choice);
void labels_free(struct labels *labels);
void labels_next_spool(struct labels *labels, struct spool_writer *writer);

/* These return the set's id. Only the first adds to the totals. */
uint32_t labels_intern(struct labels *labels, const struct stackpulse_sample *sample);
uint32_t labels_intern_uncounted(struct labels *labels, const struct stackpulse_sample *sample);

const struct label_totals *labels_totals(const struct labels *labels);
