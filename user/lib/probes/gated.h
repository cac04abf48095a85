/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The probes that a client finds itself. Those of one file share a gate. */
#pragma once

#include "registry.h"

/* Asks the client about @file, unless it has been, and adds what it finds. */
void sp_gated_add(struct sp_probes *probes, struct sp_probed_file *file, int fd, const char *path);
void sp_gated_remove(struct sp_probes *probes, struct sp_probed_file *file);

/* False unless @id is that of such a probe. */
bool sp_gated_describe(const struct sp_probes *probes, uint32_t id, struct sp_probe_hit *hit);
