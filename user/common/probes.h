/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * Probes, as libstackpulse offers them to spctl. spctl names functions and USDT probes. The library
 * finds their places in each file that a target maps, and stackpulse_next() hands out the hits in
 * time order among the samples.
 */
#pragma once

#include <stdbool.h>

#include <stackpulse/stackpulse.h>

#define SP_MAX_PROBES 16

struct sp_probe {
	/* NULL for any file; a path; or a file's name, which may stop before a '.' or a '-'. */
	const char *file;
	const char *provider; /* of a USDT probe; NULL for a function's first instruction */
	const char *name;
	uint32_t flags;	 /* STACKPULSE_PROBE_* */
	uint32_t period; /* as in struct stackpulse_probe */
};

/*
 * A running process gets its breakpoints one probe after the other, from the last to the first. So
 * list a pair as its hits come, allocations before frees, and none is seen to lack its second.
 */
struct sp_probe_options {
	const struct sp_probe *probes; /* they and their strings must outlive the capture */
	unsigned int count;	       /* below SP_MAX_PROBES, since the event may be one too */
	bool without_samples;	       /* no timer or counter runs */
};

/* Whether stackpulse_options.event names a probe, whose hits are then the samples. */
bool sp_event_is_probe(const char *event);

/* As stackpulse_open(). @probes may be NULL. Only the module has probes. */
int sp_capture_open(const struct stackpulse_options *options, const struct sp_probe_options *probes,
		    struct stackpulse **capture, struct stackpulse_error *error);

/*
 * The library learns of a file some milliseconds after a target has mapped it, and misses the hits
 * until then. This looks into one beforehand, so that none is missed; a probe whose file is a path
 * needs no such call. Returns how many places the file has.
 */
int sp_capture_probe_file(struct stackpulse *capture, const char *path,
			  struct stackpulse_error *error);

/* Whether process @pid now maps a file that has a place of @probe: 1, 0, -EACCES or -ESRCH. */
int sp_capture_process_has_probe(struct stackpulse *capture, uint32_t pid, unsigned int probe);

/* For all its places, present and future. Hits from before may still be in the rings. */
int sp_capture_switch_probe(struct stackpulse *capture, unsigned int probe, bool on,
			    struct stackpulse_error *error);

/* Since the capture was opened, over all of a probe's places. */
struct sp_probe_counts {
	uint64_t places;
	uint64_t recorded;
	uint64_t lost;
};

/* They are final after stackpulse_stop(). */
int sp_capture_read_probe(struct stackpulse *capture, unsigned int probe,
			  struct sp_probe_counts *counts, struct stackpulse_error *error);

struct sp_probe_hit {
	unsigned int probe; /* its index in the options */
	/* A USDT probe's, as its note describes them; or a function's integer argument registers.
	 */
	const uint64_t *arguments;
	unsigned int argument_count;
	uint32_t valid; /* a bit for each argument */
	uint64_t lost;	/* how many of that probe's hits are known to be lost by now */
};

/*
 * Of the sample in hand, or NULL if it is no hit. A hit's record has the type
 * STACKPULSE_RECORD_HIT, and all else that a sample has, as far as the probe's flags ask for it.
 */
const struct sp_probe_hit *sp_sample_hit(const struct stackpulse_sample *sample);
