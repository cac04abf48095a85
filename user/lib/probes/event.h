/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Probes as a capture's event: probe:FILE:FUNCTION, and usdt:[FILE:]PROVIDER:NAME. */
#pragma once

#include "common/probes.h"

/* *@strings gets what @probe points into, and is to be freed even after a failure. */
int sp_probe_event_parse(const struct stackpulse_options *options, struct sp_probe *probe,
			 char **strings, struct stackpulse_error *error);
