/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The source code that a page holds on request: only the lines around those of its frames. */
#pragma once

#include "data.h"

struct page_sources;

/* NULL unless the sides' views ask for sources. It lasts as long as @data's pool. */
struct page_sources *page_sources_new(struct page_data *data);

/* Call it for each frame but the root, in their order. */
void page_sources_add_frame(struct page_sources *sources, const struct profile *side,
			    uint32_t mapping, const struct profile_line *line);

/* Adds them to the page, and warns of those that are in doubt. */
void page_sources_finish(struct page_sources *sources);
