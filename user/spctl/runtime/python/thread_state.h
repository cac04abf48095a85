/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Finds out how a thread of a live process gets to its own thread state. */
#pragma once

#include "build.h"

#define PYTHON_MAX_WAYS 2

/*
 * Sets the roots and loads of @ways, whose last place then holds the pointer, and returns how many
 * there are. Of two, one is NULL while the GIL is released. 0 if Python has not started.
 */
unsigned int python_find_state(const struct python_build *build,
			       const struct sp_interpreter_site *site,
			       struct stackpulse_recipe ways[PYTHON_MAX_WAYS]);
