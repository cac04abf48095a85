/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Mapping and task records of one CPU, from a dummy perf event: the module has no hook for them. */
#pragma once

#include <limits.h>
#include <linux/perf_event.h>
#include <stdbool.h>

#include "file.h"

struct sp_sideband {
	int fd;
	struct perf_event_mmap_page *page;
	uint64_t head;
	uint64_t tail;
	bool overflowed; /* records after @head may have been dropped */
};

enum sp_change_kind {
	SP_CHANGE_NONE,
	SP_CHANGE_FORK,
	SP_CHANGE_EXEC,
	SP_CHANGE_MAP,
	SP_CHANGE_LEADER_EXIT,
	SP_CHANGE_LOST,
};

struct sp_change {
	enum sp_change_kind kind;
	uint64_t time;
	uint32_t pid;
	uint32_t parent;     /* FORK */
	uint64_t lost;	     /* LOST */
	struct sp_area area; /* MAP; its path is in @record */
	uint64_t record[(PATH_MAX + 256) / sizeof(uint64_t)];
};

/* Returns -ENODEV if @cpu is offline. */
int sp_sideband_open(struct sp_sideband *sideband, unsigned int cpu);
void sp_sideband_close(struct sp_sideband *sideband);

void sp_sideband_refresh(struct sp_sideband *sideband);
bool sp_sideband_peek_time(const struct sp_sideband *sideband, uint64_t *time);
void sp_sideband_take(struct sp_sideband *sideband, struct sp_change *change);
