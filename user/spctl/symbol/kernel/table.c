// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "symbol/kernel/table.h"

#include <stdio.h>
#include <string.h>

#include "common/search.h"
#include "symbol/internal.h"

#define MAX_STRING_BYTES (1 << 29)

struct line {
	uint64_t address;
	char type;
	const char *name;
	const char *module; /* NULL in the kernel proper */
};

struct draft {
	GArray *symbols, *namesakes;
	GString *strings;
	GHashTable *modules; /* their offsets in the strings */
	struct kernel_range proper;
	bool is_out_of_order;
};

/* "ADDRESS TYPE NAME", and for a module "\t[MODULE]". */
static bool parse_line(char *text, struct line *line)
{
	char *end;

	for (line->address = 0; g_ascii_isxdigit(*text); text++)
		line->address = line->address << 4 | ((*text & 0xf) + (*text > '9' ? 9 : 0));
	if (!line->address || text[0] != ' ' || !text[1] || text[2] != ' ')
		return false;
	line->type = text[1];
	line->name = text + 3;
	end = text + 3 + strcspn(line->name, "\t\n");
	line->module = NULL;
	if (end[0] == '\t' && end[1] == '[') {
		end[2 + strcspn(end + 2, "]")] = '\0';
		line->module = end + 2;
	}
	*end = '\0';
	return line->name[0] != '$';
}

/* The linker's markers for the bounds of sections pass for functions by their type. */
static bool is_marker(const char *name)
{
	return name[0] == '_' &&
	       (g_str_has_suffix(name, "_text_start") || g_str_has_suffix(name, "_text_end") ||
		!strcmp(name, "_etext") || !strcmp(name, "_einittext"));
}

uint64_t kernel_hash_name(uint32_t module, const char *name, size_t length)
{
	uint64_t hash = module;

	for (size_t i = 0; i < length; i++)
		hash = (hash ^ (uint8_t)name[i]) * 0x9e3779b97f4a7c15 + 1;
	return hash;
}

static uint32_t add_string(struct draft *draft, const char *string)
{
	size_t offset = draft->strings->len;

	g_string_append_len(draft->strings, string, (ssize_t)strlen(string) + 1);
	return offset;
}

static uint32_t intern_module(struct draft *draft, const char *name)
{
	uint32_t offset = GPOINTER_TO_UINT(g_hash_table_lookup(draft->modules, name));

	if (!offset) {
		offset = add_string(draft, name);
		g_hash_table_insert(draft->modules, g_strdup(name), GUINT_TO_POINTER(offset));
	}
	return offset;
}

static void add_line(struct draft *draft, const struct line *line)
{
	struct kernel_symbol symbol = {
		.address = line->address,
		.module = line->module ? intern_module(draft, line->module) : 0,
		.is_text = strchr("tTwW", line->type) != NULL,
	};
	GArray *symbols = draft->symbols;

	if (symbol.is_text) {
		struct kernel_namesake namesake = { kernel_hash_name(symbol.module, line->name,
								     strlen(line->name)),
						    line->address };

		g_array_append_val(draft->namesakes, namesake);
		symbol.is_function = !is_marker(line->name);
		symbol.name = add_string(draft, line->name);
	}
	if (symbol.is_function && !line->module && !draft->proper.lowest)
		draft->proper.lowest = line->address;
	if (!line->module && !strcmp(line->name, "_etext"))
		draft->proper.highest = line->address;
	draft->is_out_of_order |=
		symbols->len &&
		line->address <
			g_array_index(symbols, struct kernel_symbol, symbols->len - 1).address;
	g_array_append_val(symbols, symbol);
}

static void read_lines(struct draft *draft, FILE *file, struct kernel_range wanted)
{
	g_autofree char *text = NULL;
	size_t capacity = 0;
	struct line line;

	while (getline(&text, &capacity, file) > 0 && draft->strings->len < MAX_STRING_BYTES) {
		if (!parse_line(text, &line))
			continue;
		add_line(draft, &line);
		/* The kernel proper comes first and in order, so the rest cannot matter. */
		if (draft->proper.highest && !line.module && line.address > wanted.highest &&
		    draft->proper.lowest <= wanted.lowest)
			break;
	}
}

static bool is_better_alias(const struct draft *draft, const struct kernel_symbol *symbol,
			    const struct kernel_symbol *other)
{
	if (!symbol->is_function || !other->is_function)
		return symbol->is_function || (symbol->is_text && !other->is_text);
	return name_is_better(draft->strings->str + symbol->name, true,
			      draft->strings->str + other->name, true);
}

/* Of the others, only one that ends a function tells anything. */
static void keep_functions(struct draft *draft)
{
	struct kernel_symbol *all = (void *)draft->symbols->data;
	size_t kept = 0;

	for (size_t i = 0; i < draft->symbols->len; i++) {
		struct kernel_symbol *last = kept ? &all[kept - 1] : NULL;

		if (last && last->address == all[i].address) {
			if (is_better_alias(draft, &all[i], last))
				*last = all[i];
		} else if (all[i].is_function || (last && last->is_function)) {
			all[kept++] = all[i];
		}
	}
	g_array_set_size(draft->symbols, kept);
}

static GBytes *pack(struct draft *draft, uint64_t digest)
{
	GByteArray *bytes = g_byte_array_new();
	struct kernel_table head = { digest, draft->proper, 0, draft->namesakes->len };

	if (draft->is_out_of_order)
		g_array_sort(draft->symbols, sp_compare_u64);
	keep_functions(draft);
	head.symbol_count = draft->symbols->len;
	g_array_sort(draft->namesakes, sp_compare_u64);
	g_byte_array_append(bytes, (const void *)&head, sizeof(head));
	g_byte_array_append(bytes, (const void *)draft->symbols->data,
			    head.symbol_count * sizeof(struct kernel_symbol));
	g_byte_array_append(bytes, (const void *)draft->namesakes->data,
			    head.namesake_count * sizeof(struct kernel_namesake));
	g_byte_array_append(bytes, (const void *)draft->strings->str, draft->strings->len);
	return g_byte_array_free_to_bytes(bytes);
}

GBytes *kernel_table_read(const char *kallsyms_path, struct kernel_range wanted)
{
	g_autoptr(GArray) symbols = g_array_new(FALSE, FALSE, sizeof(struct kernel_symbol));
	g_autoptr(GArray) namesakes = g_array_new(FALSE, FALSE, sizeof(struct kernel_namesake));
	g_autoptr(GHashTable) modules =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GString) strings = g_string_new(NULL);
	struct draft draft = {
		.symbols = symbols, .namesakes = namesakes, .strings = strings, .modules = modules
	};
	uint64_t digest = kernel_code_digest();
	FILE *file = fopen(kallsyms_path, "re");
	char block[1 << 16]; /* or stdio would read a file in /proc 1 KiB at a time */
	bool is_readable;

	if (!file)
		return NULL;
	setvbuf(file, block, _IOFBF, sizeof(block));
	add_string(&draft, "vmlinux");
	read_lines(&draft, file, wanted);
	is_readable = symbols->len && !ferror(file);
	fclose(file);
	return is_readable ? pack(&draft, digest) : NULL;
}
