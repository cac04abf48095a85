/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * All that the rest of spctl knows of language runtimes. Each has a folder here, which defines one
 * struct runtime, and a line in list.h.
 */
#pragma once

#include <glib.h>
#include <stackpulse/stackpulse.h>

#include "common/interpreters.h"
#include "unwind/state.h"

struct elf_image;
struct elf_symbol;
struct spans;
struct spool_writer;
struct symbol_batch;
struct unwind_cursor;
struct unwind_mapping;
struct unwind_row;
struct unwind_site;
struct unwind_text;
struct walk;

/*
 * For binaries that describe their code in tables of their own, which come before CFI and DWARF.
 * Here and below, no operation may be NULL unless it says so.
 */
struct runtime_tables {
	/* NULL unless @image, which outlives the result, has them. */
	void *(*open)(const struct elf_image *image);
	void (*close)(void *tables);
	size_t (*memory)(const void *tables);

	/* False where they say nothing. @row gets addresses in place of offsets. */
	bool (*read_row)(void *tables, uint64_t address, struct unwind_row *row);
	/* May improve a new site's rule from the instructions there. */
	void (*refine)(struct unwind_site *site, struct unwind_text *text, bool is_caller);
	/* Leaves a frame whose rule is RULE_INJECTED, or of a kind from RULE_OF_RUNTIME on. */
	enum unwind_end (*step)(struct walk *walk, struct unwind_cursor *cursor);
	bool steps_quickly; /* as a plain rule does, so the budget is not asked */

	/* Names the queries that have no name yet. @symbols has an element for each. */
	void (*name)(void *tables, struct symbol_batch *batch, const struct elf_symbol *symbols);
};

/* For code that is in no file, which must be followed and named while the recording runs. */
struct runtime_recorder {
	void *(*create)(struct spool_writer *writer, struct spans *spans);
	void (*destroy)(void *recorder);

	/*
	 * Is told of every sample, before that is unwound. Returns 0, or a frame to put outermost,
	 * which says what the thread is for. This and the next may both be NULL.
	 */
	uint32_t (*begin_sample)(void *recorder, const struct stackpulse_sample *sample);
	/* The rules and frame at @address, until the next sample. False if it is not its code. */
	bool (*find)(void *recorder, const struct stackpulse_mapping *mapping, uint64_t address,
		     struct unwind_mapping *found);

	/* Between batches: writes the names of the programs that have ended, and forgets those. */
	bool (*release_ended)(void *recorder, GError **error);
	/* As a spool ends. Another may follow. */
	bool (*write_names)(void *recorder, GError **error);
	void (*next_spool)(void *recorder, struct spool_writer *writer);

	/* These may be NULL. Whether its code is read from memory, so samples should not wait. */
	bool (*is_impatient)(const void *recorder);
	/* Whether code has lately gone before it was read, so that they should wait even less. */
	bool (*is_too_late)(const void *recorder);
	/* NULL, or a sentence for the summary. */
	const char *(*advice)(const void *recorder);
};

/* The start of a runtime's own description of a file. g_free() frees all of it. */
struct interpreter_build {
	const struct runtime *runtime;
	char problem[128]; /* empty, or why its frames cannot be read, and the remedy */
};

/* A sample's user frames, leaf first. */
struct native_stack {
	const struct stackpulse_process *process;
	const uint32_t *frames;
	const uint64_t *addresses;
	const uint64_t *fps; /* 0 for those that the module walked; only if is_on_native_stack */
	size_t count;
	const uint64_t *caller_sps; /* of the first few, and never of the last */
	size_t caller_sp_count;
	bool is_whole;
};

#define UNKNOWN_HOLDER UINT32_MAX

struct merged_stack {
	uint32_t *frames; /* with room for the native ones, and STACKPULSE_MAX_NODES more */
	size_t count;
	bool is_whole;	  /* none of the interpreter's is missing or unnamed */
	bool is_in_doubt; /* what some were named by may have changed since the sample */
	uint32_t holder;  /* for a wait for the interpreter's own lock: the tid that had it */
};

/* For a language whose frames are named by what its objects say. It needs a runtime_recorder too.
 */
struct runtime_interpreter {
	/* As in struct sp_interpreter_client. The second gets no build that has a problem. */
	struct interpreter_build *(*examine)(int fd);
	bool (*find_recipes)(const struct interpreter_build *build,
			     const struct sp_interpreter_site *site, struct sp_recipes *recipes);
	/* For each sample of such a build, once it is unwound. */
	void (*merge)(void *recorder, const struct stackpulse_sample *sample,
		      const struct native_stack *native, struct merged_stack *merged);
	/*
	 * Its frames take the place of native ones. So they are merged under any source, and
	 * reports leave out only what has one of its own_prefixes.
	 */
	bool is_on_native_stack;
};

/* When a perf map gets its lines. */
enum map_promptness {
	JIT_MAP_MAY_LAG,
	JIT_MAP_SEEMS_PROMPT, /* until a line is seen to come late */
	JIT_MAP_IS_PROMPT,    /* before the code runs */
	JIT_MAP_IS_SNAPSHOT,  /* all at once, for the code that is there then */
};

struct runtime {
	/* Any may be NULL. */
	const struct runtime_tables *tables;
	const struct runtime_recorder *recorder;
	const struct runtime_interpreter *interpreter;
	const struct runtime_tasks *tasks; /* see tasks.h */

	/* With frames of its own. */
	const char *language;
	const char *frames_file; /* the path of its frames' file in a spool */
	const char *frame_type;	 /* OpenTelemetry's name for them */
	/* Of its functions, to tell them apart where it is linked into another program. */
	const char *own_prefixes[3];

	/* Patterns for the names of its program and its libraries. With any, set all below. */
	const char *files[4]; /* up to three: the last stays NULL */
	enum map_promptness map_promptness;
	const char *if_cut; /* advice for stacks that end in its code */
	const char *if_guessed;
	const char *if_unnamed;
};

#define RUNTIME_CROSSED "generated code has no CFI, and was crossed by its frame pointer"

#define RUNTIME(name) extern const struct runtime runtime_##name;
#include "list.h"
#undef RUNTIME

/* Ends with NULL. */
extern const struct runtime *const runtime_table[];

/* The runtime that the program or library at @path is, or NULL. */
const struct runtime *runtime_of_file(const char *path);

/* The runtime whose frames_file is @path, or NULL. */
const struct runtime *runtime_of_frames(const char *path);

/* Whether that function is one by which tasks wait and wake. */
bool runtime_schedules_in(const char *function);

/* Lets the library find the interpreters of them all. */
extern const struct sp_interpreter_client runtime_interpreters;

/* Returns the reader of @image's own tables, and opens them as *@tables; or NULL. */
const struct runtime_tables *runtime_open_tables(const struct elf_image *image, void **tables);
