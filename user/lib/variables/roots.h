/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Finds where a live process has the variables that were chosen for it. */
#pragma once

#include "choice.h"
#include "lib/process/snapshot.h"

/* Returns false if one is left out. Unless the process @may_be_loading, the client is told why. */
bool sp_find_roots(struct sp_recipes *recipes, const struct sp_choice *choice,
		   const struct sp_snapshot *snapshot, const struct sp_variable_client *client,
		   bool may_be_loading);

/* Of one variable of the file at @mapping. Returns NULL, or the problem. */
const char *sp_find_root(struct stackpulse_root *root, const struct sp_snapshot *snapshot,
			 const struct stackpulse_mapping *mapping,
			 const struct sp_variable *variable, bool of_library);
