// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "layer.h"

#include "labels/set.h"

#if PY_VERSION_HEX < 0x030d0000
#define Py_BEGIN_CRITICAL_SECTION(object) {
#define Py_END_CRITICAL_SECTION() }
#endif

static PyObject *top_variable;

/* Only the layer's own context changes the field, but those that inherit it read it. */
static struct layer *outer_of(struct layer *layer)
{
	struct layer *outer;

	Py_BEGIN_CRITICAL_SECTION(layer);
	outer = layer->outer;
	Py_XINCREF(outer);
	Py_END_CRITICAL_SECTION();
	return outer;
}

static struct layer *take_outer(struct layer *layer)
{
	struct layer *outer;

	Py_BEGIN_CRITICAL_SECTION(layer);
	outer = layer->outer;
	layer->outer = NULL;
	Py_END_CRITICAL_SECTION();
	return outer;
}

static void free_layer(PyObject *self)
{
	struct layer *layer = (struct layer *)self, *outer = layer->outer;

	/* A loop, since blocks that are never left can pile up deeper than the C stack. */
	while (outer && Py_REFCNT(outer) == 1)
		Py_SETREF(outer, take_outer(outer));
	Py_XDECREF(outer);
	stackpulse_labelset_free(layer->set);
	Py_DECREF(layer->block);
	PyObject_Free(self);
}

static PyTypeObject layer_type = {
	.ob_base = { PyObject_HEAD_INIT(NULL) 0 },
	.tp_name = "stackpulse._core.Layer",
	.tp_basicsize = sizeof(struct layer),
	.tp_dealloc = free_layer,
	.tp_flags = Py_TPFLAGS_DEFAULT,
};

int layers_init(void)
{
	if (PyType_Ready(&layer_type))
		return -1;
	top_variable = PyContextVar_New("stackpulse.labels", NULL);
	return top_variable ? 0 : -1;
}

int layers_top(struct layer **top)
{
	PyObject *value;

	*top = NULL;
	if (PyContextVar_Get(top_variable, NULL, &value))
		return -1;
	if (value && Py_IS_TYPE(value, &layer_type))
		*top = (struct layer *)value;
	else
		Py_XDECREF(value);
	return 0;
}

static int set_top(struct layer *top)
{
	PyObject *token = PyContextVar_Set(top_variable, top ? &top->base : Py_None);

	Py_XDECREF(token);
	return token ? 0 : -1;
}

static bool fill_set(const struct layer *layer)
{
	PyObject *pairs = layer->block->pairs;
	const struct stackpulse_labelset *outer =
		layer->outer && !layer->block->hides_outer ? layer->outer->set : NULL;

	layer->set->outer = layer->outer ? layer->outer->set : NULL;
	for (size_t i = 0; outer && i < outer->count; i++) {
		const struct slot *slot = &outer->slots[i];

		if (stackpulse_labelset_set(layer->set, slot->key, slot->key_size, slot->value,
					    slot->value_size))
			return false;
	}
	for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(pairs); i += 2) {
		PyObject *key = PyTuple_GET_ITEM(pairs, i), *value = PyTuple_GET_ITEM(pairs, i + 1);

		if (stackpulse_labelset_set(layer->set, PyBytes_AS_STRING(key),
					    PyBytes_GET_SIZE(key), PyBytes_AS_STRING(value),
					    PyBytes_GET_SIZE(value)))
			return false;
	}
	return true;
}

int layers_enter(struct block *block)
{
	struct layer *layer = PyObject_New(struct layer, &layer_type);
	int err;

	if (!layer)
		return -1;
	Py_INCREF(block);
	layer->block = block;
	layer->set = stackpulse_labelset_new();
	err = layers_top(&layer->outer);
	if (!err && !(layer->set && fill_set(layer))) {
		PyErr_NoMemory();
		err = -1;
	}
	if (!err)
		err = set_top(layer);
	/* Only now, since a thread gets its first context when it first sets a variable. */
	layer->context = PyThreadState_Get()->context;
	Py_DECREF(layer);
	return err;
}

/* Returns a new reference to the innermost layer that @context made for @block, or NULL. */
static struct layer *find_layer(struct layer *layer, const struct block *block, const void *context)
{
	Py_XINCREF(layer);
	while (layer && (layer->block != block || layer->context != context))
		Py_SETREF(layer, outer_of(layer));
	return layer;
}

int layers_leave(const struct block *block, PyObject *inner)
{
	const void *context = PyThreadState_Get()->context;
	struct layer *layer, *own;
	int err = layers_top(&layer);

	own = find_layer(layer, block, context);
	if (own) {
		while (layer && layer != own) {
			if (!err)
				err = PyList_Append(inner, &layer->block->base);
			Py_SETREF(layer,
				  layer->context == context ? take_outer(layer) : outer_of(layer));
		}
		Py_XSETREF(layer, take_outer(own));
		if (!err)
			err = set_top(layer);
		Py_DECREF(own);
	}
	Py_XDECREF(layer);
	return err;
}
