/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Reads scattered words of a target's memory, at the cost of one system call. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define SP_MAX_TARGET_WORDS 256

/* False unless all were read. None is read before the first one's page. */
bool sp_read_target_words(uint32_t tid, uint64_t *to, const uint64_t *from, size_t count);
