/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * The addresses in one program's generated code that samples have met, and which function each held
 * when. A record may come long after its code ran, so a name is final only when the frames are
 * taken. docs/reference/stacks.md gives the rules.
 */
#pragma once

#include "runtime/jit/log.h"
#include "runtime/runtime.h"

/* In the order of preference. */
enum jit_source {
	JIT_SOURCE_DUMP,
	JIT_SOURCE_ITT,
	JIT_SOURCE_MAP,
	JIT_SOURCE_COUNT,
};

/* What the owner keeps up to date. */
struct jit_program {
	struct jit_log *logs[JIT_SOURCE_COUNT]; /* any may be NULL */
	enum map_promptness map_promptness;
	bool (*read_code)(void *data, void *bytes, size_t size, uint64_t address);
	uint64_t (*read_clock)(void *data);
	uint32_t (*new_frame)(void *data, uint64_t address);
	void *data;
};

/* Since the frames were last taken. */
struct jit_losses {
	uint64_t in_doubt;	/* frames that could be of more than one function */
	uint64_t not_looked_up; /* for want of budget */
};

typedef void jit_frame_fn(void *data, uint32_t id, uint64_t address, const struct jit_name *name);

struct jit_sites;

/* Borrows @program. */
struct jit_sites *jit_sites_new(const struct jit_program *program);
void jit_sites_free(struct jit_sites *sites);

/* Reads the logs, as measured at @now_ns, while *@budget lasts. Serves the samples up to then. */
void jit_sites_begin_round(struct jit_sites *sites, uint64_t now_ns, int64_t *budget);

/* The frame of @address in a sample taken at @time_ns; or 0, if the work is refused. */
uint32_t jit_sites_frame(struct jit_sites *sites, uint64_t address, uint64_t time_ns);

/* Whether any site's code has been replaced since the last call. */
bool jit_sites_take_changes(struct jit_sites *sites);

/* Whether its frames should be taken soon, to make room. */
bool jit_sites_are_full(const struct jit_sites *sites);

/* Tells @on_named of each frame whose name is sure, and forgets all frames. */
struct jit_losses jit_sites_take_frames(struct jit_sites *sites, jit_frame_fn *on_named,
					void *data);
