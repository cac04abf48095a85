/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Turns the library's samples into the spool's: unwinds and interns them. */
#pragma once

#include <stackpulse/stackpulse.h>

#include "record/label_filter.h"
#include "spool/writer.h"

struct recorder_totals {
	uint64_t samples;
	uint64_t with_user_stack;
	uint64_t complete;
	uint64_t labelled;
	uint64_t labels_unknown;
	char *first_key; /* of the first labelled sample, or NULL */
};

struct recorder;

/* @filter is NULL if the source has no labels. */
struct recorder *recorder_new(struct spool_writer *writer, const struct label_filter *filter);
void recorder_free(struct recorder *recorder);

void recorder_add(struct recorder *recorder, const struct stackpulse_sample *sample);

/* Needs the capture still open, since that holds the files. */
bool recorder_write_names(struct recorder *recorder, GError **error);

const struct recorder_totals *recorder_totals(const struct recorder *recorder);
