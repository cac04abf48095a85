// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "prints.h"

#include <string.h>
#include <zlib.h>

#include "spool/span_model.h"

void prints_take(struct label_prints *prints, const struct stackpulse_sample *sample)
{
	*prints = (struct label_prints){ 0 };
	for (size_t i = 0; i < sample->label_count && prints->count < PRINTS_KEPT; i++) {
		const struct stackpulse_label *label = &sample->labels[i];

		if (span_is_label(label->key, label->key_size))
			continue;
		prints->labels[prints->count].key =
			crc32(0, (const void *)label->key, label->key_size);
		prints->labels[prints->count++].value =
			crc32(0, (const void *)label->value, label->value_size);
	}
}

/* The place in @prints of the key that @of has at @i; or -1. */
static int find_key(const struct label_prints *prints, const struct label_prints *of, int i)
{
	for (int place = 0; place < prints->count; place++)
		if (prints->labels[place].key == of->labels[i].key)
			return place;
	return -1;
}

bool prints_conflict(const struct label_prints *a, const struct label_prints *b)
{
	for (int i = 0; i < b->count; i++) {
		int place = find_key(a, b, i);

		if (place >= 0 && a->labels[place].value != b->labels[i].value)
			return true;
	}
	return false;
}

bool prints_have_keys(const struct label_prints *prints, const struct label_prints *of)
{
	for (int i = 0; i < of->count; i++)
		if (find_key(prints, of, i) < 0)
			return false;
	return true;
}

bool prints_are_equal(const struct label_prints *a, const struct label_prints *b)
{
	return a->count == b->count && prints_have_keys(a, b) && !prints_conflict(a, b);
}
