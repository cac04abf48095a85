/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Estimates what the trap of a probe costs on this machine, which the module cannot time. */
#pragma once

#include <stdint.h>

/* Starts as zeros. */
struct trap_costs {
	uint64_t emulated_ns;
	uint64_t stepped_ns; /* a second trap follows the instruction, which a hypervisor makes slow
			      */
};

/* For the instruction at @offset of the file @fd. */
uint64_t trap_cost(struct trap_costs *costs, int fd, uint64_t offset);
