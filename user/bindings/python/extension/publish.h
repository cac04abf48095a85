/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Shows profilers the labels of the context that the calling thread is in. */
#pragma once

#include <Python.h>

/* Neither may be called with an exception set. They raise none, but publish no labels instead. */
void publish_context(void);
void publish_nothing(void);

/* Takes greenlet's functions of those names. Its switches change the context without notice. */
void publish_follow_greenlets(PyObject *gettrace, PyObject *settrace);
