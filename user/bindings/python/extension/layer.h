/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What a context holds: a stack of layers, with one for each block that it has entered. */
#pragma once

#include <Python.h>
#include <stdbool.h>

/* The object that `labels(...)` returns. It never changes, so any number of tasks may be in it. */
struct block {
	PyObject base;
	PyObject *pairs; /* a tuple of bytes: key, value, key, value and so on */
	bool hides_outer;
};

struct layer {
	PyObject base;
	struct stackpulse_labelset *set; /* with the outer layers' labels; it never changes */
	struct block *block;
	const void *context; /* the one that entered the block; others only inherit the layer */
	struct layer *outer; /* NULL once left, or tasks that spawn tasks would keep all layers */
};

/* These return 0, or -1 with an exception. None of them publishes. */
int layers_init(void);

/* Gives a new reference to the current context's innermost layer, or NULL if it has none. */
int layers_top(struct layer **top);

int layers_enter(struct block *block);

/*
 * Leaves @block and those entered since, and appends the latter to the list @inner, the innermost
 * first. Does nothing in a context that is not in @block, as when it collects another's generator.
 */
int layers_leave(const struct block *block, PyObject *inner);
