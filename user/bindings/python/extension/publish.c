// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "publish.h"

#include "layer.h"
#include "stackpulse/labels.h"

#define GUARD_NAME "stackpulse.published"

struct thread {
	struct layer *published; /* a reference, so that a profiler never reads a freed set */
	bool has_guard;
};

static __thread struct thread this_thread;
static PyObject *greenlet_gettrace, *greenlet_settrace;

/* Takes over the reference. */
static void publish(struct layer *layer)
{
	struct layer *previous = this_thread.published;

	stackpulse_labelset_swap(layer ? layer->set : NULL);
	this_thread.published = layer;
	Py_XDECREF(previous);
}

void publish_nothing(void)
{
	publish(NULL);
}

/* After a fork, and at exit, one thread clears the others' states. Their layers are left alone. */
static void end_thread(PyObject *guard)
{
	if (PyCapsule_GetPointer(guard, GUARD_NAME) != &this_thread)
		return;
	this_thread.has_guard = false;
	publish_nothing();
}

/* Has the labels withdrawn when the thread's Python state ends. */
static bool guard_thread(void)
{
	PyObject *state, *guard;

	if (this_thread.has_guard)
		return true;
	state = PyThreadState_GetDict();
	guard = state ? PyCapsule_New(&this_thread, GUARD_NAME, end_thread) : NULL;
	this_thread.has_guard = guard && !PyDict_SetItemString(state, GUARD_NAME, guard);
	Py_XDECREF(guard);
	return this_thread.has_guard;
}

static PyObject *on_greenlet_switch(PyObject *next_tracer, PyObject *arguments)
{
	PyObject *result;

	/* greenlet drops a tracer that fails, so nothing may be left published if the next does. */
	if (next_tracer != Py_None) {
		publish_nothing();
		result = PyObject_Call(next_tracer, arguments, NULL);
		if (!result)
			return NULL;
		Py_DECREF(result);
	}
	publish_context();
	Py_RETURN_NONE;
}

static PyMethodDef tracer_definition = { "publish_labels", on_greenlet_switch, METH_VARARGS, NULL };

/* Asks each time, since every thread has a tracer of its own, and anyone may replace it. */
static bool trace_greenlets(void)
{
	PyObject *gettrace = __atomic_load_n(&greenlet_gettrace, __ATOMIC_ACQUIRE);
	PyObject *tracer, *replaced;

	if (!gettrace)
		return true;
	tracer = PyObject_CallNoArgs(gettrace);
	if (!tracer)
		return false;
	if (PyCFunction_Check(tracer) && PyCFunction_GET_FUNCTION(tracer) == on_greenlet_switch) {
		Py_DECREF(tracer);
		return true;
	}
	Py_SETREF(tracer, PyCFunction_New(&tracer_definition, tracer));
	replaced = tracer ? PyObject_CallOneArg(greenlet_settrace, tracer) : NULL;
	Py_XDECREF(tracer);
	Py_XDECREF(replaced);
	return replaced != NULL;
}

void publish_context(void)
{
	struct layer *top;

	if (layers_top(&top) || (top && !(guard_thread() && trace_greenlets()))) {
		PyErr_Clear();
		Py_CLEAR(top);
	}
	publish(top);
}

void publish_follow_greenlets(PyObject *gettrace, PyObject *settrace)
{
	Py_INCREF(gettrace);
	Py_INCREF(settrace);
	greenlet_settrace = settrace;
	__atomic_store_n(&greenlet_gettrace, gettrace, __ATOMIC_RELEASE);
}
