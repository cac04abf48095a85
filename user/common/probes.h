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

/* Of one probe in one file. An inlined USDT probe has one for each copy. */
#define SP_MAX_PLACES 128

struct sp_places {
	/* With their offsets, semaphores and arguments. */
	struct stackpulse_probe place[SP_MAX_PLACES];
	unsigned int count;
	/* NULL, or why the file has the name but not all of its places are here; and the remedy. */
	const char *problem;
	const char *absence; /* why there may be none otherwise */
};

/* Finds a function's or a USDT probe's places in the ELF file that is open as @fd. */
void sp_places_find(struct sp_places *places, int fd, const struct sp_probe *probe);

#define SP_MAX_GATED 16

/* Probes in one file that share a gate. A running process gets their breakpoints in this order. */
struct sp_gated_probes {
	struct stackpulse_probe probe[SP_MAX_GATED]; /* the id is the client's, and below 32 */
	unsigned int count;
	/* A bit for each id that is always on, since the program limits its rate. */
	uint32_t ungated;
};

/* For probes whose places the client finds itself. It is asked about each file that a target maps.
 */
struct sp_gate_client {
	void *data;
	/* Returns its own record of the file, or NULL if it wants nothing of it. */
	void *(*examine)(void *data, int fd, const char *path, struct sp_gated_probes *found);
	/* Once those are added, if there are any. Their @gate is shut; or 0, with a @problem. */
	void (*placed)(void *owner, uint32_t gate, const char *problem);
	/* When the probes are gone, at the latest in stackpulse_close(). */
	void (*release)(void *owner);
};

/*
 * A running process gets its breakpoints one probe after the other, from the last to the first. So
 * list a pair as its hits come, allocations before frees, and none is seen to lack its second.
 */
struct sp_probe_options {
	const struct sp_probe *probes; /* they and their strings must outlive the capture */
	unsigned int count;	       /* below SP_MAX_PROBES, since the event may be one too */
	bool without_samples;	       /* no timer or counter runs */
	const struct sp_gate_client *gated; /* or NULL. It too must outlive the capture */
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

/* As STACKPULSE_CMD_SET_GATE. */
int sp_capture_set_gate(struct stackpulse *capture, const struct stackpulse_gate *request,
			struct stackpulse_gate_state *state, struct stackpulse_error *error);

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
	unsigned int probe; /* its index in the options; or behind a gate, the client's id */
	bool is_gated;
	void *owner; /* behind a gate, the client's record of the file; NULL once that is released
		      */
	/* A USDT probe's, as its note describes them; or a function's integer argument registers.
	 */
	const uint64_t *arguments;
	unsigned int argument_count;
	uint32_t valid; /* a bit for each argument */
	uint64_t lost;	/* how many of that probe's hits are known to be lost before it */
};

/*
 * Of the sample in hand, or NULL if it is no hit. A hit's record has the type
 * STACKPULSE_RECORD_HIT, and all else that a sample has, as far as the probe's flags ask for it.
 */
const struct sp_probe_hit *sp_sample_hit(const struct stackpulse_sample *sample);
