// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Names kernel addresses from kallsyms. */
#include <string.h>

#include "base/progress.h"
#include "symbol/internal.h"
#include "symbol/kernel/table.h"
#include "symbol/stash.h"

#define SMALLEST_PAGE 4096

/* How many of @count elements, which are in order of their first word, have one below @key. */
static size_t count_below(const void *elements, size_t count, size_t size, uint64_t key)
{
	size_t low = 0;

	while (low < count) {
		size_t middle = (low + count) / 2;

		if (*(const uint64_t *)((const char *)elements + middle * size) < key)
			low = middle + 1;
		else
			count = middle;
	}
	return low;
}

static bool is_bpf(const struct kernel_table *table, const struct kernel_symbol *symbol)
{
	return !strcmp(kernel_table_string(table, symbol->module), "bpf");
}

/* NULL for none. What follows a module's last function may be anyone's, from the next page on. */
static const struct kernel_symbol *find_function(const struct kernel_table *table, uint64_t address)
{
	size_t next = count_below(table->symbols, table->symbol_count, sizeof(*table->symbols),
				  MAX(address, address + 1));
	const struct kernel_symbol *above = &table->symbols[next], *below;

	if (!next || !above[-1].is_function)
		return NULL;
	below = above - 1;
	if (next < table->symbol_count && above->module == below->module &&
	    (!below->module || above->is_text))
		return below;
	return address / SMALLEST_PAGE == below->address / SMALLEST_PAGE || is_bpf(table, below)
		       ? below
		       : NULL;
}

static bool has_lasted(const struct kernel_table *table, GHashTable **programs,
		       const struct kernel_symbol *symbol, uint64_t address)
{
	if (is_bpf(table, symbol))
		return kernel_code_has_program(programs, symbol->address, address);
	return !symbol->module ||
	       kernel_code_has_module(kernel_table_string(table, symbol->module));
}

struct twins {
	uint32_t count;
	uint32_t below; /* those that lie below the one in question */
};

/* Those whose name is the first @length bytes of @symbol's. */
static struct twins count_twins(const struct kernel_table *table,
				const struct kernel_symbol *symbol, size_t length)
{
	const struct kernel_namesake *all = kernel_table_namesakes(table);
	uint64_t hash =
		kernel_hash_name(symbol->module, kernel_table_string(table, symbol->name), length);
	struct twins twins = { 0 };

	for (size_t at = count_below(all, table->namesake_count, sizeof(*all), hash);
	     at < table->namesake_count && all[at].hash == hash; at++) {
		twins.count++;
		twins.below += all[at].address < symbol->address;
	}
	return twins;
}

/* Parts come in the order of their functions, which tells whose they are if each has one. */
static struct symbol_line describe(struct symbol_batch *batch, const struct kernel_table *table,
				   const struct kernel_symbol *symbol)
{
	const char *name = kernel_table_string(table, symbol->name);
	struct symbol_line line = describe_name(batch, name);
	struct twins own = count_twins(table, symbol, strlen(name));
	struct twins whole = count_twins(table, symbol, name_length_without_part(name));

	if (own.count > 1 && (!whole.count || whole.count == own.count))
		line.identity.ordinal = own.below + 1;
	line.identity.flags = SYMBOL_PRIVATE;
	line.identity.source = batch_string(batch, kernel_table_string(table, symbol->module));
	return line;
}

static void name_queries(struct symbol_batch *batch, const struct kernel_table *table)
{
	g_autoptr(GHashTable) programs = NULL;

	for (size_t i = 0; i < batch->queries->len; i++) {
		uint64_t address = symbol_query(batch, i)->address;
		const struct kernel_symbol *function = find_function(table, address);
		struct symbol_line line;

		if (!function)
			continue;
		if (!has_lasted(table, &programs, function, address)) {
			batch->problem = "modules and BPF programs are named only by the recorder, "
					 "and only if they were loaded throughout";
			continue;
		}
		line = describe(batch, table, function);
		batch_append(batch, i, &line);
	}
}

static GBytes *get_table(const char *kallsyms_path, struct kernel_range wanted)
{
	uint64_t key = stash_key(kallsyms_path, strlen(kallsyms_path));
	size_t size = 0;
	const struct kernel_table *stashed = stash_find(key, &size);
	GBytes *table;

	if (stashed &&
	    (kernel_table_is_proper(stashed, wanted) || stashed->digest == kernel_code_digest()))
		return g_bytes_new_static(stashed, size);
	table = kernel_table_read(kallsyms_path,
				  key ? (struct kernel_range){ 0, UINT64_MAX } : wanted);
	if (table)
		stash_put(key, g_bytes_get_data(table, NULL), g_bytes_get_size(table));
	return table;
}

bool symbol_name_kernel(struct symbol_batch *batch, const char *kallsyms_path)
{
	size_t count = batch->queries->len;
	g_autoptr(GBytes) table = NULL;
	struct kernel_range wanted = { UINT64_MAX, 0 };

	progress_of_naming(kallsyms_path);
	batch_sort(batch);
	if (count)
		wanted = (struct kernel_range){ symbol_query(batch, 0)->address,
						symbol_query(batch, count - 1)->address };
	table = get_table(kallsyms_path, wanted);
	if (table)
		name_queries(batch, g_bytes_get_data(table, NULL));
	progress_of_naming(NULL);
	return table;
}
