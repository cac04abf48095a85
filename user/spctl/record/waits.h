/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Joins the module's waits with their wakers, and stores them. */
#pragma once

#include <stackpulse/stackpulse.h>

#include "spool/writer.h"

/* The wakers of the threads that have not run yet. Their ids are those of one spool. */
GHashTable *wakers_new(void);

/* In both, @ids has the thread, labels and any stack of @record, as interned. */
void wakers_note(GHashTable *wakers, const struct stackpulse_waking_record *record,
		 const struct spool_sample *ids);
/* Returns the time that it adds to the totals. */
uint64_t waits_store(struct spool_writer *writer, GHashTable *wakers,
		     const struct stackpulse_wait_record *record, const struct spool_sample *ids);
