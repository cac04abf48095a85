// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Go. Its programs are unwound and named by their function table, which stripping leaves. */
#include "frames.h"
#include "goroutines.h"
#include "symbol/internal.h"
#include "table.h"

#define INLINING_MAX 256

/* Until Go 1.21, the table calls every instance of a generic function NAME[...]. */
static void add_line(struct symbol_batch *batch, size_t query, struct go_table *table,
		     const struct go_line *found, const char *symbol)
{
	struct symbol_line line = { .function = batch_string(batch, found->function),
				    .file = batch_string(batch, found->file),
				    .number = found->number };

	line.identity.signature = line.function;
	if (strstr(line.function, "[...]")) {
		line.identity.ordinal = go_table_instance(table, found->function);
		line.identity.signature = symbol ? batch_string(batch, symbol) : NULL;
	}
	batch_append(batch, query, &line);
}

static void name(void *table, struct symbol_batch *batch, const struct elf_symbol *symbols)
{
	struct go_line lines[INLINING_MAX];

	for (size_t i = 0; i < batch->queries->len; i++) {
		const struct symbol_query *query = symbol_query(batch, i);
		size_t count = query->lines ? 0
					    : go_table_lines(table, query->address, lines,
							     G_N_ELEMENTS(lines));

		for (size_t j = 0; j < count; j++)
			add_line(batch, i, table, &lines[j],
				 j + 1 == count ? symbols[i].name : NULL);
	}
}

static const struct runtime_tables tables = {
	.open = go_table_open,
	.close = go_table_close,
	.memory = go_table_memory,
	.read_row = go_read_row,
	.refine = go_refine,
	.step = go_step,
	.name = name,
};

const struct runtime runtime_go = { .tables = &tables, .tasks = &go_goroutines };
