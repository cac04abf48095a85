/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Where one version of CPython keeps things. scripts/python-layout makes the rows of layouts.inc.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* From 3.13 on a build states these itself, and a row says where in _PyRuntime it does. */
struct python_threads {
	uint32_t interpreter;  /* in _PyRuntime */
	uint32_t first;	       /* in an interpreter, of its first thread state */
	uint32_t next, handle; /* in a thread state; the handle is its pthread_t */
	uint32_t frame;	       /* there too, or in 3.11 and 3.12 in its innermost call */
	uint32_t gil;	       /* in _PyRuntime; from 3.12 on, of a pointer in an interpreter */
};

/* Of a string's state, counted from its kind. */
#define PYTHON_ASCII_BIT 4

/*
 * The offsets are 0 where a version has no such field. A call is the record that 3.10 to 3.12 keep
 * on the C stack for each call of the evaluation function.
 */
struct python_layout {
	uint8_t minor;
	bool is_free_threaded;
	struct python_threads threads;
	uint16_t state_interpreter, state_id, state_call, call_previous, gil_holder;
	uint16_t frame_previous, frame_code, frame_position;
	uint16_t frame_kind; /* whether it is executing; is_entry in 3.11; then its owner */
	uint16_t frame_copy; /* which of the code's copies a free thread runs */
	uint16_t code_name, code_file, code_lines, code_first_line, code_first_traced, code_copies;
	uint16_t code_version;
	uint16_t code_size; /* from 3.11 on, its instructions come next */
	uint16_t object_type, object_length, type_size, bytes_start;
	uint16_t text_state, text_kind_bit, ascii_start, wide_start;
};

/* Before that, a code object has no version, and is told from its successors by its strings. */
static inline bool python_numbers_code(const struct python_layout *layout)
{
	return layout->minor >= 12;
}
