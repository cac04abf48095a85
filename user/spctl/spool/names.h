/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Encodes one file's names. */
#pragma once

#include "base/buffer.h"
#include "spool/layout.h"
#include "symbol/symbol.h"

/* @batch holds all of @file's frames up to the id @last_frame. */
void encode_names(struct buffer streams[STREAM_COUNT], uint32_t file, uint32_t last_frame,
		  const struct symbol_batch *batch);
