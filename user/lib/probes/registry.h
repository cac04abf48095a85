/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * Gives the module the places of a capture's probes. A file keeps its places for as long as the
 * library knows of it, or to the end if it was looked into beforehand.
 */
#pragma once

#include <sys/queue.h>
#include <sys/stat.h>

#include "common/probes.h"

struct sp_file;
struct sp_sample;
struct sp_source;

/* The low bits of a place's id are its probe's index. */
struct sp_place {
	uint32_t id;
	uint64_t lost_before_hit;
	struct stackpulse_probe_counts counts; /* as far as they are known */
	struct sp_probed_file *file;
	LIST_ENTRY(sp_place) link;
};

/* One version of a file that has places. */
struct sp_probed_file {
	struct stat status;
	uint32_t probes; /* a bit for each that it was searched for */
	unsigned int holders;
	bool was_examined; /* by the gates' client */
	void *owner;	   /* that one's record of it, or NULL */
	uint32_t gate;	   /* or 0 */
	unsigned int gated_count;
	uint8_t gated_ids[SP_MAX_GATED]; /* the client's */
	bool stays;
	LIST_ENTRY(sp_probed_file) link;
};

struct sp_wanted_probe {
	struct sp_probe public;
	char *path; /* with no links, if its file is a path */
	struct sp_probe_counts counts;
	uint64_t lost_before_hit;
};

struct sp_probes {
	const struct sp_source *source;
	const struct stackpulse_options *options;
	struct sp_wanted_probe wanted[SP_MAX_PROBES];
	unsigned int count;
	bool without_samples;
	const struct sp_gate_client *gated;		      /* or NULL */
	struct sp_probed_file *by_gate[STACKPULSE_MAX_GATES]; /* by its number, less 1 */
	char *event; /* NULL unless that is the last probe */
	char *event_strings;
	LIST_HEAD(, sp_probed_file) files;
	LIST_HEAD(, sp_place) places;
	uint32_t last_id;
	uint64_t warnings;
};

static inline bool sp_probes_are_wanted(const struct sp_probes *probes)
{
	return probes->count || probes->gated;
}

/* Before the source is opened. @wanted may be NULL. */
int sp_probes_init(struct sp_probes *probes, const struct sp_probe_options *wanted,
		   struct stackpulse_error *error);
/* After it is: looks into the files that the probes name. */
int sp_probes_prepare(struct sp_probes *probes, struct stackpulse_error *error);
/* Tells the source nothing, whose probes end with it. */
void sp_probes_free(struct sp_probes *probes);

/*
 * Adds the places that the file open as @fd has of the probes in the mask @which. *@held gets a
 * hold on it, or NULL if it has none. Returns the first error, but goes on after it.
 */
int sp_probes_search(struct sp_probes *probes, int fd, const char *path, uint32_t which,
		     struct sp_probed_file **held, struct stackpulse_error *error);
void sp_probes_let_go(struct sp_probes *probes, struct sp_probed_file *file);
/* The mask of the probes that are for a file at @path. */
uint32_t sp_probes_for_path(const struct sp_probes *probes, const char *path);
unsigned int sp_probes_count_places(const struct sp_probes *probes,
				    const struct sp_probed_file *file, uint32_t which);

/* While its descriptor still leads to the file itself. */
void sp_probes_on_file(struct sp_probes *probes, struct sp_file *file);
void sp_probes_on_hit(struct sp_probes *probes, struct sp_sample *sample);

/* Switches a place if @on is 0 or 1, and brings its counts and its probe's up to date. */
int sp_place_update(struct sp_probes *probes, struct sp_place *place, int on,
		    struct stackpulse_error *error);

static inline unsigned int sp_place_probe(uint32_t id)
{
	return id % SP_MAX_PROBES;
}
