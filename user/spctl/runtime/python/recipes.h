/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What the module is to read of a Python thread, and what it then has read. */
#pragma once

#include "build.h"

/* For each new code object, in this order. A string has three: see enum python_text_part. */
enum python_detail {
	PYTHON_CODE,
	PYTHON_NAME,
	PYTHON_FILE = PYTHON_NAME + 3,
	PYTHON_LINES_HEADER = PYTHON_FILE + 3,
	PYTHON_LINES,
	PYTHON_DETAILS
};

enum python_text_part {
	PYTHON_TEXT_HEADER,
	PYTHON_TEXT_ASCII,
	PYTHON_TEXT_WIDE,
};

/* The words of a frame's node. */
enum {
	PYTHON_POSITION,
	PYTHON_KIND, /* the aligned word that frame_kind and frame_copy are in */
};

/* The node of a call, whose first word is its innermost frame in 3.11 and 3.12. */
struct python_call {
	uint64_t address;
	uint64_t words[STACKPULSE_NODE_WORDS];
};

struct python_reading {
	bool has_state;
	bool is_whole;
	const struct stackpulse_node *frames; /* innermost first, as are the calls */
	size_t frame_count;
	const struct python_call *calls;
	size_t call_count;
	const uint8_t *details, *details_end; /* results */
	/* Only of a wait, and 0 where unknown. The ids are of thread states. */
	uint64_t first_argument; /* of its system call */
	uint64_t own_id, holder_id;
};

bool python_find_recipes(const struct interpreter_build *build,
			 const struct sp_interpreter_site *site, struct sp_recipes *recipes);

/* The marks and texts by which the module tells code objects apart. */
struct stackpulse_list python_frame_list(const struct python_layout *layout);

void python_parse_results(const struct sp_interpreter *interpreter, struct python_reading *reading);
