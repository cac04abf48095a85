// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "code.h"

#include <stackpulse/fingerprint.h>

#include "common/host/tls.h"

#define MAX_CODE_SIZE 256
#define MAX_CHARACTERS 4096
#define MAX_LINES_BYTES (256 << 10)
#define READ_STEP (32 << 10)
#define MAX_COPIES (1 << 16)

/* The bits of a string's state, from its kind on. */
#define KIND_MASK 7
#define IS_COMPACT 8
#define IS_ASCII (1 << PYTHON_ASCII_BIT)

/* In a free-threaded object. */
#define LOCAL_REFERENCES 12
#define SHARED_REFERENCES 16
#define SHARED_FLAG_BITS 2

struct piece {
	uint64_t address;
	const struct stackpulse_result *result;
};

/* Either pieces or a thread. */
struct memory {
	struct piece pieces[PYTHON_DETAILS];
	uint32_t tid;
};

/* Returns how much of it was there. */
static size_t read_some(const struct memory *memory, void *to, uint64_t from, size_t size)
{
	size_t done = 0;

	while (memory->tid && done < size &&
	       sp_read_target(memory->tid, (char *)to + done, from + done,
			      MIN(size - done, READ_STEP)))
		done += MIN(size - done, READ_STEP);
	for (size_t i = 0; i < PYTHON_DETAILS && memory->pieces[i].result; i++) {
		const struct stackpulse_result *result = memory->pieces[i].result;

		if (memory->pieces[i].address == from && result->end <= STACKPULSE_READ_CAP &&
		    MIN(size, result->size) > done) {
			done = MIN(size, result->size);
			memcpy(to, result + 1, done);
		}
	}
	return done;
}

static bool read_all(const struct memory *memory, void *to, uint64_t from, size_t size)
{
	return read_some(memory, to, from, size) == size;
}

static uint64_t word_in(const void *object, size_t offset)
{
	uint64_t word;

	memcpy(&word, (const char *)object + offset, sizeof(word));
	return word;
}

static int32_t int_in(const void *object, size_t offset)
{
	int32_t number;

	memcpy(&number, (const char *)object + offset, sizeof(number));
	return number;
}

static char *read_text(const struct python_layout *layout, const struct memory *memory,
		       uint64_t address)
{
	uint8_t header[MAX_CODE_SIZE], characters[MAX_CHARACTERS * sizeof(gunichar)];
	size_t length, width;
	GString *text;
	uint32_t state;

	if (!read_all(memory, header, address, layout->ascii_start))
		return NULL;
	state = (uint32_t)int_in(header, layout->text_state) >> layout->text_kind_bit;
	length = MIN(word_in(header, layout->object_length), MAX_CHARACTERS);
	width = state & KIND_MASK;
	if (!(state & IS_COMPACT) || (width != 1 && width != 2 && width != 4) ||
	    !read_all(memory, characters,
		      address + (state & IS_ASCII ? layout->ascii_start : layout->wide_start),
		      length * width))
		return NULL;
	text = g_string_sized_new(length);
	for (size_t i = 0; i < length; i++) {
		gunichar character = 0;

		memcpy(&character, characters + i * width, width);
		/* Python keeps a path's bytes that are not UTF-8 as surrogates. */
		if (character >= 0xdc80 && character <= 0xdcff)
			g_string_append_c(text, (char)character);
		else
			g_string_append_unichar(text, character && g_unichar_validate(character)
							      ? character
							      : 0xfffd);
	}
	return g_string_free(text, FALSE);
}

static void read_lines(const struct python_layout *layout, const struct memory *memory,
		       uint64_t address, struct python_code *code)
{
	uint8_t header[MAX_CODE_SIZE];
	uint64_t size;

	if (!read_all(memory, header, address, layout->bytes_start))
		return;
	size = word_in(header, layout->object_length);
	code->lines = g_malloc(MIN(size, MAX_LINES_BYTES));
	code->lines_size = read_some(memory, code->lines, address + layout->bytes_start,
				     MIN(size, MAX_LINES_BYTES));
	code->lines = g_realloc(code->lines, code->lines_size);
	code->has_all_lines = code->lines_size == size;
}

/* A freed object keeps its fields, but its count is 0 or has become the allocator's pointer. */
static bool is_alive(const struct python_layout *layout, const uint8_t *object)
{
	if (layout->is_free_threaded)
		return int_in(object, LOCAL_REFERENCES) ||
		       word_in(object, SHARED_REFERENCES) >> SHARED_FLAG_BITS;
	return int_in(object, 0) && !(uint16_t)(word_in(object, 0) >> 32);
}

static struct python_code *read_code(const struct python_layout *layout,
				     const struct memory *memory,
				     const struct stackpulse_node *node,
				     uint8_t object[MAX_CODE_SIZE])
{
	struct python_code *code;

	if (!read_all(memory, object, node->object, layout->code_size) || !is_alive(layout, object))
		return NULL;
	code = g_new(struct python_code, 1);
	*code = (struct python_code){
		.fingerprint = node->fingerprint & ~STACKPULSE_OBJECT_IS_NEW,
		.name = read_text(layout, memory, word_in(object, layout->code_name)),
		.file = read_text(layout, memory, word_in(object, layout->code_file)),
		.first_line = int_in(object, layout->code_first_line),
	};
	if (layout->code_first_traced) {
		code->first_traced = int_in(object, layout->code_first_traced);
		code->length = word_in(object, layout->object_length);
	}
	if (!code->name || !code->file) {
		python_code_free(code);
		return NULL;
	}
	read_lines(layout, memory, word_in(object, layout->code_lines), code);
	return code;
}

static void place_text(const struct python_layout *layout, struct piece *pieces, uint64_t address)
{
	pieces[PYTHON_TEXT_HEADER].address = address;
	pieces[PYTHON_TEXT_ASCII].address = address + layout->ascii_start;
	pieces[PYTHON_TEXT_WIDE].address = address + layout->wide_start;
}

struct python_code *
python_code_from_details(const struct python_layout *layout, const struct stackpulse_node *node,
			 const struct stackpulse_result *const details[PYTHON_DETAILS])
{
	const void *copy = details[PYTHON_CODE] + 1;
	uint8_t object[MAX_CODE_SIZE];
	struct memory memory = { 0 };
	struct piece *pieces = memory.pieces;

	if (details[PYTHON_CODE]->size != layout->code_size)
		return NULL;
	for (size_t i = 0; i < PYTHON_DETAILS; i++)
		pieces[i].result = details[i];
	pieces[PYTHON_CODE].address = node->object;
	place_text(layout, pieces + PYTHON_NAME, word_in(copy, layout->code_name));
	place_text(layout, pieces + PYTHON_FILE, word_in(copy, layout->code_file));
	pieces[PYTHON_LINES_HEADER].address = word_in(copy, layout->code_lines);
	pieces[PYTHON_LINES].address = pieces[PYTHON_LINES_HEADER].address + layout->bytes_start;
	return read_code(layout, &memory, node, object);
}

/* Returns @narrow if the text has no wide characters. */
static uint64_t digest_wide_text(uint32_t tid, const struct stackpulse_wide_text *wide,
				 uint64_t digest, uint64_t narrow, uint64_t address)
{
	uint64_t words[STACKPULSE_MAX_TEXT / sizeof(uint64_t)], form, length;
	size_t count;

	if (!sp_read_target(tid, &form, address + wide->form_offset, sizeof(form)) ||
	    !sp_read_target(tid, &length, address + wide->length_offset, sizeof(length)))
		return 0;
	count = stackpulse_wide_words(wide, form, length);
	if (!count)
		return narrow;
	if (!sp_read_target(tid, words, address + wide->start, count * sizeof(*words)))
		return 0;
	for (size_t i = 0; i < count; i++)
		digest = stackpulse_mix(digest, words[i]);
	return digest;
}

static uint64_t digest_text(uint32_t tid, const struct stackpulse_list *list, uint64_t seed,
			    uint64_t address)
{
	const uint64_t from = address + list->text_start;
	char text[STACKPULSE_MAX_TEXT] = { 0 };
	size_t size = 0, length;
	uint64_t digest = seed;

	/* In steps that cross no page. */
	while (size < sizeof(text) && !memchr(text, 0, size)) {
		size_t part = MIN(sizeof(text) - size, sizeof(text) - (from + size) % sizeof(text));

		if (!sp_read_target(tid, text + size, from + size, part))
			return 0;
		size += part;
	}
	length = strnlen(text, sizeof(text));
	memset(text + length, 0, sizeof(text) - length);
	for (size_t at = 0; at <= length && at < sizeof(text); at += sizeof(uint64_t))
		digest = stackpulse_mix(digest, word_in(text, at));
	return length < STACKPULSE_SHORT_TEXT
		       ? digest_wide_text(tid, &list->wide, seed, digest, address)
		       : digest;
}

/* Either string may have been on a page that the module could not read. */
static bool has_fingerprint(const struct python_layout *layout, const struct stackpulse_node *node,
			    uint32_t tid, const uint8_t *object)
{
	const struct stackpulse_list list = python_frame_list(layout);
	uint64_t digests[STACKPULSE_OBJECT_TEXTS] = { 0 };
	__u64 marks[STACKPULSE_OBJECT_MARKS];

	for (size_t i = 0; i < STACKPULSE_OBJECT_MARKS; i++)
		marks[i] = word_in(object, list.mark_offsets[i]);
	for (size_t i = 0; i < list.text_count; i++)
		digests[i] = digest_text(tid, &list, i + 1, word_in(object, list.text_offsets[i]));
	for (unsigned int read = 0; read < 4; read++)
		if (stackpulse_fingerprint(node->object, marks,
					   (read & 1 ? digests[0] : 0) ^
						   (read & 2 ? digests[1] : 0)) ==
		    (node->fingerprint & ~STACKPULSE_OBJECT_IS_NEW))
			return true;
	return false;
}

static bool is_still_there(const struct python_layout *layout, const struct stackpulse_node *node,
			   uint32_t tid, uint8_t object[MAX_CODE_SIZE])
{
	return sp_read_target(tid, object, node->object, layout->code_size) &&
	       is_alive(layout, object) && has_fingerprint(layout, node, tid, object);
}

struct python_code *python_code_from_process(const struct python_layout *layout,
					     const struct stackpulse_node *node, uint32_t tid)
{
	uint8_t object[MAX_CODE_SIZE];
	struct python_code *code;

	if (!is_still_there(layout, node, tid, object))
		return NULL;
	code = read_code(layout, &(struct memory){ .tid = tid }, node, object);
	if (code && !is_still_there(layout, node, tid, object))
		g_clear_pointer(&code, python_code_free);
	return code;
}

void python_code_free(struct python_code *code)
{
	g_free(code->name);
	g_free(code->file);
	g_free(code->lines);
	g_free(code);
}

size_t python_code_memory(const struct python_code *code)
{
	/* The allocator's and the table's share too. */
	return 2 * sizeof(*code) + (code->name ? strlen(code->name) + strlen(code->file) : 0) +
	       code->lines_size;
}

/* The copies are an array of pointers after its length. */
uint64_t python_code_find_copy(const struct python_layout *layout,
			       const struct stackpulse_node *node, uint32_t tid, uint32_t copy)
{
	uint8_t object[MAX_CODE_SIZE];
	uint64_t address;

	if (copy >= MAX_COPIES || !is_still_there(layout, node, tid, object) ||
	    !sp_read_target(tid, &address,
			    word_in(object, layout->code_copies) + (copy + 1) * sizeof(address),
			    sizeof(address)))
		return 0;
	return address;
}
