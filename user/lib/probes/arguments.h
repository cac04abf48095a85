/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Says where a probe's arguments are. These set only the arguments of @probe, and their count. */
#pragma once

#include <stackpulse/abi.h>

/* At a function's first instruction. */
void sp_arguments_of_function(struct stackpulse_probe *probe, enum stackpulse_arch arch);

/* From a USDT note, as in "-4@%edi 8@16(%rsp)". One that cannot be followed is UNKNOWN. */
void sp_arguments_parse(struct stackpulse_probe *probe, enum stackpulse_arch arch,
			const char *text);
