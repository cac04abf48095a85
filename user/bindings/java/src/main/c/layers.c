// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "layers.h"

#include <stdint.h>
#include <stdlib.h>

#include "labels/set.h"

struct layer {
	struct stackpulse_labelset *set; /* with the outer layers' labels; it never changes */
	struct layer *outer;
};

static __thread struct layers *shown;

void layers_show(struct layers *layers)
{
	shown = layers;
	stackpulse_labelset_swap(layers && layers->top ? layers->top->set : NULL);
}

static void set_top(struct layers *layers, struct layer *top)
{
	layers->top = top;
	if (layers == shown)
		layers_show(layers);
}

static const char *unpack(const char **packed, uint32_t *size)
{
	const char *text = *packed + sizeof(*size);

	memcpy(size, *packed, sizeof(*size));
	*packed = text + *size;
	return text;
}

static struct stackpulse_labelset *make_set(const char *packed, const char *end)
{
	struct stackpulse_labelset *set = stackpulse_labelset_new();

	while (set && packed < end) {
		uint32_t key_size, value_size;
		const char *key = unpack(&packed, &key_size);
		const char *value = unpack(&packed, &value_size);

		if (stackpulse_labelset_set(set, key, key_size, value, value_size)) {
			stackpulse_labelset_free(set);
			return NULL;
		}
	}
	return set;
}

bool layers_push(struct layers *layers, const char *packed, size_t size)
{
	struct layer *layer = malloc(sizeof(*layer));

	if (!layer)
		return false;
	*layer = (struct layer){ make_set(packed, packed + size), layers->top };
	if (!layer->set) {
		free(layer);
		return false;
	}
	layer->set->outer = layer->outer ? layer->outer->set : NULL;
	set_top(layers, layer);
	return true;
}

void layers_pop(struct layers *layers)
{
	struct layer *layer = layers->top;

	set_top(layers, layer->outer);
	stackpulse_labelset_free(layer->set);
	free(layer);
}

void layers_clear(struct layers *layers)
{
	while (layers->top)
		layers_pop(layers);
}
