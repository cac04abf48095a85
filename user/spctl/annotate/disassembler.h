/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Turns x86-64 and arm64 machine code into text. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/pool.h"

struct decoded {
	size_t size;	 /* at least 1, also for bytes that are no instruction */
	uint64_t target; /* of a direct call or jump; or 0 */
	char text[256];
};

struct disassembler;

/* @machine is as ELF numbers it. Returns NULL, with cause and remedy in @problem, if it cannot. */
struct disassembler *disassembler_new(struct pool *pool, uint16_t machine, const char **problem);

/* The first instruction of the @size bytes that are at @address. */
struct decoded disassemble(const struct disassembler *disassembler, const uint8_t *bytes,
			   size_t size, uint64_t address);
