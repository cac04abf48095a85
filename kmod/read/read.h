/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef STACKPULSE_READ_H
#define STACKPULSE_READ_H

/* For all of these the thread's memory is open. They are safe in NMI. */

#include <stackpulse/abi.h>

struct sp_draft;
struct sp_recipes;
struct sp_thread;

/* Adds the section of results. */
void sp_read_all(struct sp_draft *draft, const struct sp_recipes *recipes,
		 const struct sp_thread *thread);

/* Adds a result, or returns NULL if the ring is full. @object is 0 unless the root is in one. */
struct stackpulse_result *sp_read_one(struct sp_draft *draft,
				      const struct stackpulse_recipe *recipe,
				      const struct sp_thread *thread, u64 object);

/* Does only the loads, and makes @result an empty one. Returns the last place, or 0. */
u64 sp_read_place(const struct stackpulse_recipe *recipe, const struct sp_thread *thread,
		  struct stackpulse_result *result);

#endif
