// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Runs in the recorder, where both a plan and the bytes that it formats come from a stranger. */
#include "plan.h"

#include <inttypes.h>
#include <string.h>

#define NUMBER_MAX_BYTES 9 /* a packed bit-field may straddle that many */
#define UTF8_MAX_BYTES 4

/* In libc++'s string, the lowest bit marks the long form. The short form's length is above it. */
#define LIBCXX_LONG_BIT 1
#define LIBCXX_LONG_LENGTH_OFFSET 8

static bool is_word_size(unsigned int size)
{
	return size == 1 || size == 2 || size == 4 || size == 8;
}

/* One that the module refused would take the process's other recipes with it. */
static bool recipe_is_sound(const struct stackpulse_recipe *recipe)
{
	struct stackpulse_recipe used = { .root.offset = (int32_t)recipe->root.offset,
					  .size = recipe->size,
					  .shape = recipe->shape,
					  .load_count = recipe->load_count };

	if (!recipe->size || recipe->size > PLAN_MAX_BYTES ||
	    recipe->load_count > STACKPULSE_MAX_LOADS)
		return false;
	memcpy(used.offsets, recipe->offsets, recipe->load_count * sizeof(*used.offsets));
	if (recipe->shape == STACKPULSE_SHAPE_COUNTED) {
		if (!is_word_size(recipe->length_size) || recipe->length_after > recipe->load_count)
			return false;
		used.length_offset = recipe->length_offset;
		used.length_after = recipe->length_after;
		used.length_size = recipe->length_size;
	} else if (recipe->shape != STACKPULSE_SHAPE_BYTES &&
		   recipe->shape != STACKPULSE_SHAPE_STRING) {
		return false;
	}
	/* As bytes: the union's first member is its largest, so all of them are set. */
	return !memcmp((const char *)&used, (const char *)recipe, sizeof(used));
}

static bool number_is_sound(const struct plan_number *number,
			    const struct stackpulse_recipe *recipe)
{
	return recipe->shape == STACKPULSE_SHAPE_BYTES && number->bit_offset < 8 &&
	       number->bit_size && number->bit_size <= number->cast_bit_size &&
	       number->cast_bit_size <= 64 &&
	       recipe->size == (number->bit_offset + number->bit_size + 7) / 8;
}

static bool conditions_are_sound(const struct plan *plan)
{
	const struct plan_layout *layout = &plan->layout;

	if (layout->condition_count > PLAN_MAX_CONDITIONS)
		return false;
	for (size_t i = 0; i < layout->condition_count; i++) {
		const struct plan_condition *condition = &layout->conditions[i];

		if (!is_word_size(condition->size) ||
		    (uint64_t)condition->offset + condition->size > plan->recipes[1].size)
			return false;
	}
	return true;
}

static bool layout_is_sound(const struct plan *plan)
{
	const struct plan_layout *layout = &plan->layout;
	bool has_second = layout->condition_count || layout->kind == PLAN_LIBCXX_STRING;

	if (plan->recipe_count != 1U + has_second || !conditions_are_sound(plan) ||
	    (has_second && plan->recipes[1].shape != STACKPULSE_SHAPE_BYTES))
		return false;
	switch (layout->kind) {
	case PLAN_TEXT:
	case PLAN_FULL_ARRAY:
	case PLAN_TEXT_START:
		return true;
	case PLAN_LIBCXX_STRING:
		return plan->recipes[1].size == PLAN_LIBCXX_STRING_SIZE;
	case PLAN_INTEGER:
	case PLAN_BOOLEAN:
	case PLAN_POINTER:
		return number_is_sound(&layout->number, plan->recipes);
	default:
		return false;
	}
}

static bool is_printable(const char *name, size_t size)
{
	size_t length = 0;

	while (length < size && g_ascii_isprint(name[length]))
		length++;
	return length < size && !name[length];
}

bool plan_is_sound(const struct plan *plan, size_t size)
{
	if (size < sizeof(*plan) || plan->enumerator_count > PLAN_MAX_ENUMERATORS ||
	    size != plan_size(plan) || plan->is_thread_local > 1 || !layout_is_sound(plan) ||
	    !is_printable(plan->type, sizeof(plan->type)))
		return false;
	for (size_t i = 0; i < plan->recipe_count; i++)
		if (!recipe_is_sound(&plan->recipes[i]))
			return false;
	for (size_t i = 0; i < plan->enumerator_count; i++)
		if (!memchr(plan->enumerators[i].name, '\0', PLAN_ENUMERATOR_SIZE) ||
		    (i && plan->enumerators[i - 1].value >= plan->enumerators[i].value))
			return false;
	return true;
}

bool plan_gives_text(const struct plan *plan)
{
	return plan->layout.kind < PLAN_INTEGER;
}

static uint64_t little_endian(const uint8_t *bytes, size_t size)
{
	uint64_t word = 0;

	memcpy(&word, bytes, MIN(size, sizeof(word)));
	return GUINT64_FROM_LE(word);
}

uint64_t plan_extend(uint64_t word, unsigned int bit_size, bool is_signed)
{
	unsigned int unused = 64 - bit_size;

	return is_signed ? (uint64_t)((int64_t)(word << unused) >> unused)
			 : word << unused >> unused;
}

static enum reading reading_of(const struct sp_value *value)
{
	switch (value->end) {
	case STACKPULSE_READ_WHOLE:
		return READING_WHOLE;
	case STACKPULSE_READ_CAP:
		return READING_CUT;
	case STACKPULSE_READ_NULL:
		return READING_NONE;
	default:
		return READING_UNKNOWN;
	}
}

static enum reading reading_of_bytes(const struct sp_value *value, size_t size)
{
	enum reading reading = reading_of(value);

	if (reading == READING_CUT || (reading == READING_WHOLE && value->size != size))
		return READING_UNKNOWN;
	return reading;
}

static size_t without_partial_character(const uint8_t *bytes, size_t size)
{
	for (size_t tail = 1; tail < UTF8_MAX_BYTES && tail <= size; tail++) {
		uint8_t byte = bytes[size - tail];

		if ((byte & 0xc0) != 0x80)
			return byte >= 0xc0 && (size_t)g_utf8_skip[byte] > tail ? size - tail
										: size;
	}
	return size;
}

static enum reading append_text(const uint8_t *bytes, size_t size, enum reading reading,
				GString *text)
{
	if (reading == READING_CUT)
		size = without_partial_character(bytes, size);
	if (size && (reading == READING_WHOLE || reading == READING_CUT))
		g_string_append_len(text, (const char *)bytes, size);
	return reading;
}

static enum reading format_text(const struct plan *plan, const struct sp_value *value,
				GString *text)
{
	enum reading reading = reading_of(value);

	if (plan->layout.kind == PLAN_FULL_ARRAY && reading == READING_CUT)
		reading = READING_WHOLE;
	else if (plan->layout.kind == PLAN_TEXT_START && reading == READING_WHOLE)
		reading = READING_CUT;
	return append_text(value->bytes, value->size, reading, text);
}

static enum reading format_libcxx_string(const struct plan *plan, const struct sp_value *values,
					 GString *text)
{
	const uint8_t *object = values[1].bytes;
	size_t most = plan->recipes[0].size;
	bool is_long = *object & LIBCXX_LONG_BIT;
	uint64_t length = is_long ? little_endian(object + LIBCXX_LONG_LENGTH_OFFSET, 8)
				  : (uint64_t)(*object >> 1);
	enum reading reading = length > most ? READING_CUT : READING_WHOLE;

	if (!is_long && length >= PLAN_LIBCXX_STRING_SIZE)
		return READING_UNKNOWN;
	/* The two reads disagree if another thread changed the string between them. */
	if (is_long && (reading_of(values) != reading || values->size != MIN(length, most)))
		return READING_UNKNOWN;
	return append_text(is_long ? values->bytes : object + 1, MIN(length, most), reading, text);
}

static const char *enumerator_name(const struct plan *plan, int64_t value)
{
	size_t low = 0, high = plan->enumerator_count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (plan->enumerators[middle].value == value)
			return plan->enumerators[middle].name;
		if (plan->enumerators[middle].value < value)
			low = middle + 1;
		else
			high = middle;
	}
	return NULL;
}

static uint64_t number_in(const struct plan_number *number, const struct sp_value *value)
{
	uint64_t word = little_endian(value->bytes, value->size) >> number->bit_offset;

	if (value->size == NUMBER_MAX_BYTES)
		word |= (uint64_t)value->bytes[NUMBER_MAX_BYTES - 1] << (64 - number->bit_offset);
	word = plan_extend(word, number->bit_size, number->is_signed);
	return plan_extend(word, number->cast_bit_size, number->cast_is_signed);
}

static enum reading format_number(const struct plan *plan, const struct sp_value *value,
				  GString *text)
{
	enum reading reading = reading_of_bytes(value, plan->recipes[0].size);
	char digits[sizeof("-9223372036854775808")];
	const char *name;
	uint64_t word;

	if (reading != READING_WHOLE)
		return reading;
	word = number_in(&plan->layout.number, value);
	name = enumerator_name(plan, word);
	if (plan->layout.kind == PLAN_BOOLEAN)
		name = word ? "true" : "false";
	if (!name)
		g_snprintf(digits, sizeof(digits),
			   plan->layout.kind == PLAN_POINTER	? "0x%" PRIx64
			   : plan->layout.number.cast_is_signed ? "%" PRId64
								: "%" PRIu64,
			   word);
	g_string_append(text, name ?: digits);
	return READING_WHOLE;
}

static bool conditions_hold(const struct plan_layout *layout, const uint8_t *tags)
{
	for (size_t i = 0; i < layout->condition_count; i++) {
		const struct plan_condition *condition = &layout->conditions[i];
		uint64_t tag = little_endian(tags + condition->offset, condition->size);

		if (condition->must_differ ? tag == condition->value : tag != condition->value)
			return false;
	}
	return true;
}

enum reading plan_format(const struct plan *plan, const struct sp_value *values, GString *text)
{
	if (plan->recipe_count > 1) {
		enum reading reading = reading_of_bytes(&values[1], plan->recipes[1].size);

		if (reading != READING_WHOLE)
			return reading;
		if (!conditions_hold(&plan->layout, values[1].bytes))
			return READING_NONE;
	}
	if (plan->layout.kind == PLAN_LIBCXX_STRING)
		return format_libcxx_string(plan, values, text);
	return plan_gives_text(plan) ? format_text(plan, values, text)
				     : format_number(plan, values, text);
}
