// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "outline.h"

#include <stdlib.h>
#include <string.h>

#include "common/limits/quota.h"
#include "heap.h"

#define MAX_DEPTH 1024
#define MAX_CLASS_NAME 256
#define CLASS_OVERHEAD 32
#define TOKENS_BETWEEN_CHECKS 16384
/* A slash that begins no pattern after all must not have the rest of a long line searched. */
#define MAX_PATTERN 32768

struct member {
	uint32_t position;
	uint32_t class; /* from 1 */
};

struct bracket {
	char closer;	  /* a backquote for a template's placeholder */
	uint32_t class;	  /* whose body it is, or 0 */
	uint32_t pending; /* a class whose body is the next brace in it, or 0 */
};

struct scanner {
	const gunichar2 *text;
	size_t length, at;
	struct v8_outline *outline;
	bool after_value; /* so a slash divides */
	bool after_dot, after_class;
	size_t depth;
	struct bracket brackets[MAX_DEPTH];
};

static gunichar2 peek(const struct scanner *scanner, size_t ahead)
{
	return scanner->at + ahead < scanner->length ? scanner->text[scanner->at + ahead] : 0;
}

static bool ends_line(gunichar2 unit)
{
	return unit == '\n' || unit == '\r' || (unit | 1) == 0x2029;
}

static bool is_space(gunichar2 unit)
{
	return unit < 128 ? unit <= ' ' : unit == 0xfeff || g_unichar_isspace(unit);
}

static bool is_in_word(gunichar2 unit)
{
	return unit < 128 ? g_ascii_isalnum(unit) || unit == '_' || unit == '$' || unit == '#' ||
				    unit == '\\'
			  : !is_space(unit);
}

static bool word_is(const gunichar2 *word, size_t length, const char *text)
{
	while (length && *word == (gunichar2)*text && *text)
		length--, word++, text++;
	return !length && !*text;
}

static bool precedes_value(const gunichar2 *word, size_t length)
{
	static const char *const keywords[] = { "return", "typeof", "case",	 "in",	  "of",
						"else",	  "do",	    "void",	 "yield", "await",
						"throw",  "delete", "instanceof" };

	for (size_t i = 0; i < G_N_ELEMENTS(keywords); i++)
		if (word_is(word, length, keywords[i]))
			return true;
	return false;
}

static void scan_word(struct scanner *scanner, bool after_dot, bool after_class)
{
	const gunichar2 *word = scanner->text + scanner->at;
	struct v8_outline *outline = scanner->outline;
	size_t length = 1;

	while (is_in_word(peek(scanner, length)))
		length++;
	scanner->at += length;
	scanner->after_value = after_dot || !precedes_value(word, length);
	scanner->after_class = !after_dot && word_is(word, length, "class");
	if (!after_class || length > MAX_CLASS_NAME || word_is(word, length, "extends"))
		return;
	g_ptr_array_add(outline->classes, v8_to_utf8(word, length));
	outline->memory += CLASS_OVERHEAD + 3 * length;
	scanner->brackets[scanner->depth].pending = outline->classes->len;
}

static bool open_bracket(struct scanner *scanner, char closer)
{
	struct bracket *outer = &scanner->brackets[scanner->depth];

	if (closer == ')' && outer->class) {
		g_array_append_val(scanner->outline->members,
				   ((struct member){ scanner->at - 1, outer->class }));
		scanner->outline->memory += 2 * sizeof(struct member);
	}
	if (++scanner->depth == MAX_DEPTH)
		return false;
	outer[1] = (struct bracket){ closer, closer == '}' ? outer->pending : 0, 0 };
	if (closer == '}')
		outer->pending = 0;
	return true;
}

/* From after the opening quote, or a placeholder. */
static bool scan_quoted(struct scanner *scanner, gunichar2 quote)
{
	while (scanner->at < scanner->length) {
		gunichar2 unit = scanner->text[scanner->at++];

		if (unit == quote)
			return scanner->after_value = true;
		if (unit == '\\')
			scanner->at += 1 + (peek(scanner, 0) == '\r' && peek(scanner, 1) == '\n');
		if (quote != '`' && unit == '\n')
			return false;
		if (quote == '`' && unit == '$' && peek(scanner, 0) == '{') {
			scanner->at++;
			return open_bracket(scanner, '`');
		}
	}
	return false;
}

static bool close_bracket(struct scanner *scanner, gunichar2 unit)
{
	const char closer = scanner->brackets[scanner->depth].closer;

	if (!scanner->depth--)
		return false;
	if (closer == '`' && unit == '}')
		return scan_quoted(scanner, '`');
	scanner->after_value = unit != '}';
	return unit == (gunichar2)closer;
}

/* From after a slash. If no pattern ends on this line, the slash was a division after all. */
static void scan_pattern(struct scanner *scanner)
{
	bool in_set = false;

	for (size_t i = 0; i < MAX_PATTERN && scanner->at + i < scanner->length; i++) {
		gunichar2 unit = peek(scanner, i);

		if (ends_line(unit))
			return;
		if (unit == '/' && !in_set) {
			scanner->at += i + 1;
			scanner->after_value = true;
			return;
		}
		in_set = unit == '[' || (in_set && unit != ']');
		i += unit == '\\';
	}
}

/* Returns false if there is none. */
static bool skip_blank(struct scanner *scanner)
{
	const gunichar2 first = peek(scanner, 0), second = peek(scanner, 1);

	if (is_space(first)) {
		scanner->at++;
	} else if ((first == '/' && second == '/') ||
		   (first == '#' && second == '!' && !scanner->at)) {
		while (scanner->at < scanner->length && !ends_line(peek(scanner, 0)))
			scanner->at++;
	} else if (first == '/' && second == '*') {
		scanner->at += 2;
		while (scanner->at < scanner->length &&
		       (peek(scanner, 0) != '*' || peek(scanner, 1) != '/'))
			scanner->at++;
		scanner->at += 2;
	} else {
		return false;
	}
	return true;
}

/* False if the text cannot be what it was taken for. */
static bool scan_token(struct scanner *scanner)
{
	const bool after_value = scanner->after_value, after_dot = scanner->after_dot,
		   after_class = scanner->after_class;
	const gunichar2 unit = peek(scanner, 0);

	scanner->after_value = scanner->after_class = false;
	scanner->after_dot = unit == '.';
	if (is_in_word(unit)) {
		scan_word(scanner, after_dot, after_class);
		return true;
	}
	scanner->at++;
	switch (unit) {
	case '(':
		return open_bracket(scanner, ')');
	case '[':
		return open_bracket(scanner, ']');
	case '{':
		return open_bracket(scanner, '}');
	case ')':
	case ']':
	case '}':
		return close_bracket(scanner, unit);
	case '\'':
	case '"':
	case '`':
		return scan_quoted(scanner, unit);
	case '/':
		if (!after_value)
			scan_pattern(scanner);
		return sp_work_allowed();
	case '+':
	case '-':
		if (peek(scanner, 0) == unit) {
			scanner->at++;
			scanner->after_value = after_value;
		}
		return true;
	default:
		return true;
	}
}

static bool find_members(struct v8_outline *outline, const gunichar2 *text, size_t length,
			 size_t most)
{
	g_autofree struct scanner *scanner = g_new0(struct scanner, 1);

	scanner->text = text;
	scanner->length = length;
	scanner->outline = outline;
	for (size_t tokens = 1; scanner->at < length; tokens++)
		if ((!skip_blank(scanner) && !scan_token(scanner)) || outline->memory > most ||
		    (tokens % TOKENS_BETWEEN_CHECKS == 0 && !sp_work_allowed()))
			return false;
	return !scanner->depth;
}

struct v8_outline *v8_outline_new(const gunichar2 *text, size_t length, size_t most)
{
	struct v8_outline *outline = g_new(struct v8_outline, 1);

	*outline =
		(struct v8_outline){ g_array_new(FALSE, FALSE, sizeof(uint32_t)),
				     g_array_new(FALSE, FALSE, sizeof(struct member)),
				     g_ptr_array_new_with_free_func(g_free), 4 * sizeof(*outline) };
	for (uint32_t i = 0; i < length && outline->memory <= most; i++) {
		if (!ends_line(text[i]) ||
		    (text[i] == '\r' && i + 1 < length && text[i + 1] == '\n'))
			continue;
		g_array_append_val(outline->line_ends, i);
		outline->memory += 2 * sizeof(i);
	}
	if (!find_members(outline, text, length, most))
		g_array_set_size(outline->members, 0);
	if (outline->memory > most || sp_work_was_refused())
		g_clear_pointer(&outline, v8_outline_free);
	return outline;
}

void v8_outline_free(struct v8_outline *outline)
{
	g_array_unref(outline->line_ends);
	g_array_unref(outline->members);
	g_ptr_array_unref(outline->classes);
	g_free(outline);
}

uint32_t v8_outline_line(const struct v8_outline *outline, uint32_t position)
{
	uint32_t low = 0, high = outline->line_ends->len;

	while (low < high) {
		uint32_t middle = low + (high - low) / 2;

		if (g_array_index(outline->line_ends, uint32_t, middle) < position)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static int compare_members(const void *left, const void *right)
{
	const struct member *a = left, *b = right;

	return (a->position > b->position) - (a->position < b->position);
}

const char *v8_outline_class(const struct v8_outline *outline, uint32_t position)
{
	const struct member *member =
		outline->members->len
			? bsearch(&(struct member){ position, 0 }, outline->members->data,
				  outline->members->len, sizeof(*member), compare_members)
			: NULL;

	return member ? outline->classes->pdata[member->class - 1] : NULL;
}
