// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* stackpulse._core, which _core.pyi describes. */
#include "layer.h"

#include "labels/set.h"
#include "publish.h"
#include "switches.h"

/* A lone surrogate, as in a file name that is not UTF-8, must not fail the work that it labels. */
static PyObject *to_bytes(PyObject *value)
{
	PyObject *text;

	if (PyBytes_Check(value))
		return PyBytes_FromStringAndSize(PyBytes_AS_STRING(value), PyBytes_GET_SIZE(value));
	text = PyObject_Str(value);
	if (text)
		Py_SETREF(text, PyUnicode_AsEncodedString(text, NULL, "backslashreplace"));
	return text;
}

/* Takes over the reference to @pairs, which may be NULL after an error. */
static PyObject *make_block(PyTypeObject *type, PyObject *pairs, bool hides_outer)
{
	struct block *block = pairs ? (struct block *)type->tp_alloc(type, 0) : NULL;

	if (!block) {
		Py_XDECREF(pairs);
		return NULL;
	}
	block->pairs = pairs;
	block->hides_outer = hides_outer;
	return &block->base;
}

/* Sets the tuple's item, or else drops the tuple. */
static void put_item(PyObject **tuple, Py_ssize_t index, PyObject *item)
{
	if (item)
		PyTuple_SET_ITEM(*tuple, index, item);
	else
		Py_CLEAR(*tuple);
}

static PyObject *new_block(PyTypeObject *type, PyObject *arguments, PyObject *keywords)
{
	Py_ssize_t position = 0, count = 0;
	PyObject *pairs, *pair[2];

	if (PyTuple_GET_SIZE(arguments))
		return PyErr_Format(PyExc_TypeError,
				    "labels() takes only keywords, as in "
				    "labels(tenant=\"acme\") or labels(**mapping)");
	pairs = PyTuple_New(keywords ? 2 * PyDict_Size(keywords) : 0);
	while (pairs && count < PyTuple_GET_SIZE(pairs) &&
	       PyDict_Next(keywords, &position, &pair[0], &pair[1]))
		for (int i = 0; pairs && i < 2; i++)
			put_item(&pairs, count++, to_bytes(pair[i]));
	return make_block(type, pairs, false);
}

static void free_block(PyObject *self)
{
	Py_DECREF(((struct block *)self)->pairs);
	Py_TYPE(self)->tp_free(self);
}

static PyObject *enter_block(PyObject *self, PyObject *unused)
{
	if (layers_enter((struct block *)self))
		return NULL;
	switches_refresh();
	Py_RETURN_NONE;
}

static PyObject *leave_block(PyObject *self, bool keeps_inner)
{
	PyObject *inner = PyList_New(0);
	int err = !inner || layers_leave((struct block *)self, inner) || PyList_Reverse(inner);

	for (Py_ssize_t i = 0; !err && keeps_inner && i < PyList_GET_SIZE(inner); i++)
		err = layers_enter((struct block *)PyList_GET_ITEM(inner, i));
	switches_refresh();
	if (err)
		Py_CLEAR(inner);
	return inner;
}

/* A generator's block may end inside one that its consumer entered later, which goes on. */
static PyObject *exit_block(PyObject *self, PyObject *const *arguments, Py_ssize_t count)
{
	PyObject *inner = leave_block(self, true);

	if (!inner)
		return NULL;
	Py_DECREF(inner);
	Py_RETURN_NONE;
}

static PyObject *unwind_block(PyObject *self, PyObject *unused)
{
	return leave_block(self, false);
}

static PyObject *copy_block(PyObject *self, PyObject *unused)
{
	const struct block *block = (struct block *)self;

	Py_INCREF(block->pairs);
	return make_block(Py_TYPE(self), block->pairs, block->hides_outer);
}

static PyMethodDef block_methods[] = {
	{ "__enter__", enter_block, METH_NOARGS, NULL },
	{ "__exit__", (PyCFunction)(void (*)(void))exit_block, METH_FASTCALL, NULL },
	{ "_unwind", unwind_block, METH_NOARGS, NULL },
	{ "_copy", copy_block, METH_NOARGS, NULL },
	{ NULL, NULL, 0, NULL },
};

static PyTypeObject block_type = {
	.ob_base = { PyObject_HEAD_INIT(NULL) 0 },
	.tp_name = "stackpulse._core.Block",
	.tp_basicsize = sizeof(struct block),
	.tp_new = new_block,
	.tp_dealloc = free_block,
	.tp_methods = block_methods,
	.tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE,
};

static PyObject *pairs_in(const struct stackpulse_labelset *set)
{
	Py_ssize_t count = set ? (Py_ssize_t)set->count : 0;
	PyObject *pairs = PyTuple_New(2 * count);

	for (Py_ssize_t i = 0; pairs && i < count; i++) {
		const struct slot *slot = &set->slots[i];

		put_item(&pairs, 2 * i,
			 PyBytes_FromStringAndSize(slot->key, (Py_ssize_t)slot->key_size));
		if (pairs)
			put_item(&pairs, 2 * i + 1,
				 PyBytes_FromStringAndSize(slot->value,
							   (Py_ssize_t)slot->value_size));
	}
	return pairs;
}

static PyObject *snapshot(PyObject *module, PyObject *unused)
{
	struct layer *top;
	PyObject *pairs;

	if (layers_top(&top))
		return NULL;
	pairs = pairs_in(top ? top->set : NULL);
	Py_XDECREF(top);
	return make_block(&block_type, pairs, true);
}

static PyObject *follow_library(PyObject *module, PyObject *path)
{
	PyObject *bytes;

	if (!PyUnicode_FSConverter(path, &bytes))
		return NULL;
	switches_follow_library(PyBytes_AS_STRING(bytes));
	Py_DECREF(bytes);
	Py_RETURN_NONE;
}

static PyObject *follow_greenlets(PyObject *module, PyObject *arguments)
{
	PyObject *gettrace, *settrace;

	if (!PyArg_ParseTuple(arguments, "OO", &gettrace, &settrace))
		return NULL;
	publish_follow_greenlets(gettrace, settrace);
	switches_refresh();
	Py_RETURN_NONE;
}

static int init_module(PyObject *module)
{
	static PyInterpreterState *owner;

	if (!owner) {
		if (layers_init() || switches_follow())
			return -1;
		owner = PyInterpreterState_Get();
	}
	if (owner != PyInterpreterState_Get()) {
		PyErr_SetString(PyExc_ImportError,
				"stackpulse serves one interpreter of a process, and another has "
				"imported it; give each application its own process");
		return -1;
	}
	return PyModule_AddType(module, &block_type);
}

static PyMethodDef functions[] = {
	{ "snapshot", snapshot, METH_NOARGS, NULL },
	{ "follow_library", follow_library, METH_O, NULL },
	{ "follow_greenlets", follow_greenlets, METH_VARARGS, NULL },
	{ NULL, NULL, 0, NULL },
};

static PyModuleDef_Slot slots[] = {
	{ Py_mod_exec, init_module },
#ifdef Py_GIL_DISABLED
	{ Py_mod_gil, Py_MOD_GIL_NOT_USED },
#endif
	{ 0, NULL },
};

static PyModuleDef definition = {
	.m_base = PyModuleDef_HEAD_INIT,
	.m_name = "stackpulse._core",
	.m_methods = functions,
	.m_slots = slots,
};

PyMODINIT_FUNC PyInit__core(void);

PyMODINIT_FUNC PyInit__core(void)
{
	return PyModuleDef_Init(&definition);
}
