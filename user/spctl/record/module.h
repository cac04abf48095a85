/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Loads the installed stackpulse.ko, or says what stands in the way. */
bool module_load(GError **error);
