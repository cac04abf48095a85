/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* A Java thread's labels: a stack of sets, with one for each scope that it has open. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct layers {
	struct layer *top;
};

/* @packed is keys and values in turn, each after its size in four bytes. False if memory ran out.
 */
bool layers_push(struct layers *layers, const char *packed, size_t size);
void layers_pop(struct layers *layers);
void layers_clear(struct layers *layers);

/* Has the calling system thread show these, as they change. NULL stands for no labels. */
void layers_show(struct layers *layers);
