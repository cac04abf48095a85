// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Python 3.14 reports each switch to a watcher. Before that, a context is entered in two ways, and
 * both are wrapped here: Context.run(), and PyContext_Enter(), which uvloop and eager tasks call.
 */
#include "switches.h"

#include <stdbool.h>

#include "publish.h"
#include "redirect.h"

static void keeping_exception(void (*function)(void))
{
	PyObject *type, *value, *traceback;

	PyErr_Fetch(&type, &value, &traceback);
	function();
	PyErr_Restore(type, value, traceback);
}

#if PY_VERSION_HEX >= 0x030e0000

void switches_refresh(void)
{
	keeping_exception(publish_context);
}

static int on_switch(PyContextEvent event, PyObject *context)
{
	if (event == Py_CONTEXT_SWITCHED)
		switches_refresh();
	return 0;
}

int switches_follow(void)
{
	return PyContext_AddWatcher(on_switch) < 0 ? -1 : 0;
}

void switches_follow_library(const char *path)
{
}

#else

/* The wrappers serve the whole process, but the labels belong to one interpreter. */
static PyInterpreterState *interpreter;

/* The context last published. */
static __thread const PyObject *seen;

/*
 * One that was entered past the wrappers, as is the one that imports this module. Nor will its exit
 * be seen, so its labels would stay on whatever runs next, and are not published.
 */
static __thread const PyObject *unseen;

/* A thread's or a greenlet's first context is current without having been entered. */
static bool is_entered(PyObject *context)
{
	if (!PyContext_Enter(context) && !PyContext_Exit(context))
		return false;
	PyErr_Clear();
	return true;
}

static void notice_unseen(void)
{
	PyObject *context = PyThreadState_Get()->context;

	if (context == seen)
		return;
	if (context && is_entered(context))
		unseen = context;
	else if (context == unseen)
		unseen = NULL;
}

static void publish_if_seen(void)
{
	const PyThreadState *thread = PyThreadState_Get();

	if (thread->interp != interpreter || (unseen && thread->context == unseen)) {
		publish_nothing();
		return;
	}
	seen = thread->context;
	publish_context();
}

void switches_refresh(void)
{
	keeping_exception(notice_unseen);
	keeping_exception(publish_if_seen);
}

static int enter_context(PyObject *context)
{
	keeping_exception(notice_unseen);
	if (PyContext_Enter(context))
		return -1;
	if (context == unseen)
		unseen = NULL;
	keeping_exception(publish_if_seen);
	return 0;
}

static int exit_context(PyObject *context)
{
	if (PyContext_Exit(context))
		return -1;
	keeping_exception(publish_if_seen);
	return 0;
}

static PyObject *run_in_context(PyObject *context, PyObject *const *arguments, Py_ssize_t count,
				PyObject *keywords)
{
	PyObject *result;

	if (count < 1)
		return PyErr_Format(PyExc_TypeError,
				    "run() missing 1 required positional argument");
	if (enter_context(context))
		return NULL;
	result = PyObject_Vectorcall(arguments[0], arguments + 1, count - 1, keywords);
	if (exit_context(context))
		Py_CLEAR(result);
	return result;
}

void switches_follow_library(const char *path)
{
	static const struct redirection redirections[] = {
		{ "PyContext_Exit", exit_context },
		{ "PyContext_Enter", enter_context },
		{ NULL, NULL },
	};

	redirect_imports(path, redirections);
}

int switches_follow(void)
{
	interpreter = PyInterpreterState_Get();
	/* In the definition itself, so that methods which are already bound change too. */
	for (PyMethodDef *method = PyContext_Type.tp_methods; method->ml_name; method++) {
		if (!strcmp(method->ml_name, "run") &&
		    method->ml_flags == (METH_FASTCALL | METH_KEYWORDS)) {
			method->ml_meth = (PyCFunction)(void (*)(void))run_in_context;
			switches_follow_library(NULL);
			return 0;
		}
	}
	PyErr_SetString(PyExc_ImportError, "stackpulse does not know this Python's Context.run()");
	return -1;
}

#endif
