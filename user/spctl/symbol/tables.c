// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Reads the tables of one binary and its debug files, the most telling first. */
#include <sys/stat.h>
#include <unistd.h>

#include "runtime/runtime.h"
#include "symbol/budget.h"

#define MIB (1ull << 20)

/* Each try leaves out more of what may have ended the one before. */
enum reach {
	REACH_EVERYTHING,
	REACH_SYMBOLS,
	REACH_BARE_SYMBOLS,
	REACH_COUNT
};

struct attempt {
	const struct sources *sources;
	enum reach reach;
};

static void search_runtime_tables(struct symbol_batch *batch, const struct elf_image *image,
				  const struct elf_symbol *symbols)
{
	void *tables;
	const struct runtime_tables *runtime = runtime_open_tables(image, &tables);

	if (!runtime)
		return;
	runtime->name(tables, batch, symbols);
	runtime->close(tables);
}

static void search_dwarf(struct symbol_batch *batch, const struct sources *sources,
			 const struct elf_symbol *symbols)
{
	Dwarf *dwarf = sources_open_dwarf(sources, &batch->problem);

	if (dwarf)
		debuginfo_search(sources, dwarf, batch, symbols);
}

static bool has_unnamed(const struct symbol_batch *batch)
{
	for (size_t i = 0; i < batch->queries->len; i++)
		if (!symbol_query(batch, i)->lines)
			return true;
	return false;
}

static void name_remainder(struct symbol_batch *batch, const struct elf_symbol *symbols,
			   bool demangle)
{
	const struct elf_symbol *last = NULL;
	struct symbol_line line;

	for (size_t i = 0; i < batch->queries->len; i++) {
		if (symbol_query(batch, i)->lines || !symbols[i].name)
			continue;
		if (!demangle) {
			batch_add_line(batch, i, symbols[i].name, NULL, 0);
			continue;
		}
		if (!last || last->name != symbols[i].name || last->start != symbols[i].start)
			line = describe_symbol(batch, &symbols[i]);
		last = &symbols[i];
		batch_append(batch, i, &line);
	}
}

static void search(struct symbol_batch *batch, const void *context)
{
	const struct attempt *attempt = context;
	const struct sources *sources = attempt->sources;
	const struct elf_image *binary = sources->binary.image;
	Elf *debug = sources->debug.image ? elf_image_libelf(sources->debug.image) : NULL;
	g_autofree struct elf_symbol *symbols = g_new0(struct elf_symbol, batch->queries->len + 1);

	if (binary)
		symtab_search(elf_image_libelf(binary), batch, symbols);
	if (attempt->reach != REACH_BARE_SYMBOLS) {
		Elf *mini = binary ? sections_unpack_symbols(binary) : NULL;
		size_t count = batch->queries->len;

		symtab_search(debug, batch, symbols);
		symtab_search(mini, batch, symbols);
		if (!namesakes_search(debug, symbols, count) && binary &&
		    !namesakes_search(elf_image_libelf(binary), symbols, count))
			namesakes_search(mini, symbols, count);
		if (binary) {
			plt_search(binary, debug, batch);
			search_runtime_tables(batch, binary, symbols);
		}
	}
	if (attempt->reach == REACH_EVERYTHING && sources->dwarf && has_unnamed(batch))
		search_dwarf(batch, sources, symbols);
	name_remainder(batch, symbols, attempt->reach != REACH_BARE_SYMBOLS);
}

/* Holes do not count: they cost their maker nothing. */
static uint64_t stored_size(const struct located *file)
{
	struct stat status;

	return file->image && !fstat(file->fd, &status) ? status.st_blocks * 512ull : 0;
}

struct limits tables_limits(const struct symbol_batch *batch, const struct sources *sources)
{
	uint64_t size = stored_size(&sources->binary) + stored_size(&sources->debug) +
			stored_size(&sources->supplement);
	uint64_t memory = sysconf(_SC_PHYS_PAGES) * (uint64_t)getpagesize();

	return (struct limits){ 30 + size / MIB + batch->queries->len / 1000,
				MIN(SP_MEMORY_NAMING + 32 * size, memory / 2), 0 };
}

bool tables_search(struct symbol_batch *batch, const struct sources *sources)
{
	struct limits limits = tables_limits(batch, sources);

	for (struct attempt attempt = { sources, 0 }; attempt.reach < REACH_COUNT;
	     attempt.reach++) {
		if (!budget_limit(&limits, attempt.reach != REACH_BARE_SYMBOLS)) {
			batch->problem = BUDGET_NO_TIME;
			continue;
		}
		if (name_in_child(batch, &limits, search, &attempt))
			return true;
		batch->problem =
			"reading it crashed, or took too much time or memory; "
			"it or its debug file may be damaged, so install or build it again";
	}
	return false;
}
