// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Names the addresses of a recorded kernel, if it is the running one or perf has kept its symbols.
 */
#include <elf.h>
#include <sys/param.h>

#include "perf.h"

#define NOTES "/sys/kernel/notes"

static bool is_running(const struct symbol_build_id *id)
{
	g_autofree char *notes = NULL;
	struct bytes bytes = { 0 };

	if (!g_file_get_contents(NOTES, &notes, &bytes.left, NULL))
		return false;
	for (bytes.next = (const uint8_t *)notes; bytes.left;) {
		struct bytes name, contents;
		Elf64_Nhdr note;

		bytes_copy(&bytes, &note, sizeof(note));
		name = bytes_take(&bytes, howmany(note.n_namesz, 4), 4);
		contents = bytes_take(&bytes, howmany(note.n_descsz, 4), 4);
		if (!bytes.overrun && note.n_type == NT_GNU_BUILD_ID &&
		    name.left == sizeof("GNU") && !memcmp(name.next, "GNU", name.left))
			return note.n_descsz == id->size &&
			       !memcmp(contents.next, id->bytes, id->size);
	}
	return false;
}

/* 0 if it is not there, or hidden. */
static uint64_t find_symbol(const char *kallsyms, const char *symbol)
{
	g_autofree char *ending = g_strdup_printf(" %s\n", symbol), *line = NULL;
	FILE *file = fopen(kallsyms, "re");
	uint64_t address = 0;
	size_t capacity = 0;

	if (!file)
		return 0;
	while (getline(&line, &capacity, file) > 0) {
		if (g_str_has_suffix(line, ending)) {
			address = g_ascii_strtoull(line, NULL, 16);
			break;
		}
	}
	fclose(file);
	return address;
}

const char *perf_name_kernel(const struct perf_facts *facts, const char *symbol, uint64_t address,
			     struct symbol_batch *batch)
{
	const struct symbol_build_id *id = g_hash_table_lookup(facts->build_ids, PERF_KERNEL);
	bool is_ours = id ? is_running(id) : perf_facts_are_local(facts);
	g_autofree char *kallsyms = is_ours ? g_strdup(SYMBOL_KALLSYMS)
				    : id    ? import_cache_path(id, "kallsyms")
					    : NULL;
	uint64_t now_at;

	if (!symbol || !address)
		return "perf could not see where it lay; record as root";
	now_at = kallsyms ? find_symbol(kallsyms, symbol) : 0;
	if (!now_at && is_ours)
		return SYMBOL_KALLSYMS " hides its addresses; run this as root";
	if (!now_at || (!id && now_at != address))
		return "another kernel or boot was recorded; import it there, or bring `perf archive`'s files";
	/* Each boot puts the kernel elsewhere. */
	for (size_t i = 0; i < batch->queries->len; i++)
		symbol_query(batch, i)->address += now_at - address;
	return symbol_name_kernel(batch, kallsyms) ? NULL : "its symbols cannot be read";
}
