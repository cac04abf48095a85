// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The child that reads the tables sends its findings as one GVariant. */
#include "symbol/survey.h"

#include <dwarf.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "symbol/dwarf/die.h"

#define EXTENTS "a(tt)"
#define FILES "a(ayayay)"
#define FINDINGS "(" EXTENTS FILES ")"

struct errand {
	struct pool *pool;
	struct survey *survey;
	const struct symbol_batch *batch;
};

/* The code that one unwind rule covers begins with an instruction, as a symbol's does. */
static struct elf_symbol find_unwind_row(Dwarf_CFI *cfi, uint64_t address)
{
	Dwarf_Addr start = 0, end = 0;
	Dwarf_Frame *frame;

	if (cfi && dwarf_cfi_addrframe(cfi, address, &frame) == 0) {
		dwarf_frame_info(frame, &start, &end, NULL);
		free(frame);
	}
	return (struct elf_symbol){ .start = start, .size = end - start };
}

static void list_extents(const struct errand *errand, GVariantBuilder *extents)
{
	const struct sources *sources = errand->survey->sources;
	const struct elf_image *binary = sources->binary.image;
	size_t count = errand->batch->queries->len;
	g_autofree struct elf_symbol *symbols = g_new0(struct elf_symbol, count + 1);
	Dwarf_CFI *cfi = binary ? dwarf_getcfi_elf(elf_image_libelf(binary)) : NULL;

	if (!binary)
		return;
	symtab_search(elf_image_libelf(binary), errand->batch, symbols);
	symtab_search(sections_unpack_symbols(binary), errand->batch, symbols);
	if (sources->debug.image)
		symtab_search(elf_image_libelf(sources->debug.image), errand->batch, symbols);
	for (size_t i = 0; i < count; i++) {
		if (!symbols[i].size)
			symbols[i] = find_unwind_row(cfi, symbol_query(errand->batch, i)->address);
		if (symbols[i].size && (!i || symbols[i].start != symbols[i - 1].start))
			g_variant_builder_add(extents, "(tt)", symbols[i].start, symbols[i].size);
	}
}

static bool holds_any(Dwarf_Die *unit, const struct symbol_batch *batch)
{
	Dwarf_Addr base, start, end;

	for (ptrdiff_t at = 0; (at = dwarf_ranges(unit, at, &base, &start, &end)) > 0;) {
		size_t i = batch_search(batch, start);

		if (!is_discarded(start) && i < batch->queries->len &&
		    symbol_query(batch, i)->address < end)
			return true;
	}
	return false;
}

static void list_files_of(Dwarf_Die *unit, const Elf_Data *line_tables, GVariantBuilder *files)
{
	const char *folder = die_string(unit, DW_AT_comp_dir) ?: "", *name;
	g_autoptr(GPtrArray) sums = lines_checksums(line_tables, die_number(unit, DW_AT_stmt_list));

	for (size_t i = 0; (name = unit_file(unit, i)); i++) {
		/* libdw has joined the files of that very folder already. */
		bool is_joined = *name == '/' || g_str_has_prefix(name, folder);
		g_autofree char *path = g_build_filename(is_joined ? "" : folder, name, NULL);

		g_variant_builder_add(files, "(^ay^ay^ay)", name, path,
				      i < sums->len ? sums->pdata[i] : "");
	}
}

static void list_files(const struct errand *errand, GVariantBuilder *files)
{
	const struct sources *sources = errand->survey->sources;
	const char *problem;
	Dwarf *dwarf = sources->dwarf ? sources_open_dwarf(sources, &problem) : NULL;
	const Elf_Data *line_tables = dwarf ? sections_find_expanded(dwarf, "line") : NULL;
	Dwarf_CU *next = NULL;
	Dwarf_Die unit;

	while (line_tables && dwarf_get_units(dwarf, next, &next, NULL, NULL, &unit, NULL) == 0)
		if (unit.addr && holds_any(&unit, errand->batch))
			list_files_of(&unit, line_tables, files);
}

static void send_findings(FILE *out, void *errand)
{
	GVariantBuilder extents, files;
	g_autoptr(GVariant) findings = NULL;
	size_t size;

	g_variant_builder_init(&extents, G_VARIANT_TYPE(EXTENTS));
	g_variant_builder_init(&files, G_VARIANT_TYPE(FILES));
	list_extents(errand, &extents);
	list_files(errand, &files);
	findings = g_variant_ref_sink(g_variant_new(FINDINGS, &extents, &files));
	size = g_variant_get_size(findings);
	fwrite(&size, sizeof(size), 1, out);
	fwrite(g_variant_get_data(findings), 1, size, out);
}

/* Units in different folders may have one relative name for different files. */
static void keep_file(GHashTable *files, const char *name, struct compiled_file file)
{
	struct compiled_file *known = g_hash_table_lookup(files, name);

	if (known && strcmp(known->path, file.path) != 0)
		*known = (struct compiled_file){ name, "" };
	else if (!known || !*known->md5)
		g_hash_table_insert(files, (void *)name, g_memdup2(&file, sizeof(file)));
}

static bool receive_findings(FILE *in, void *context)
{
	const struct errand *errand = context;
	g_autoptr(GVariantIter) extents = NULL, files = NULL;
	struct elf_segment extent = { 0 };
	struct compiled_file file;
	GVariant *findings;
	const char *name;
	size_t size;
	void *bytes;

	if (fread(&size, sizeof(size), 1, in) != 1)
		return false;
	bytes = pool_add(errand->pool, g_try_malloc(size), g_free);
	if (!bytes || fread(bytes, 1, size, in) != size)
		return false;
	findings =
		g_variant_new_from_data(G_VARIANT_TYPE(FINDINGS), bytes, size, FALSE, NULL, NULL);
	pool_own(errand->pool, g_variant_ref_sink(findings), g_variant_unref);
	g_variant_get(findings, FINDINGS, &extents, &files);
	while (g_variant_iter_next(extents, "(tt)", &extent.address, &extent.size))
		g_array_append_val(errand->survey->extents, extent);
	while (g_variant_iter_next(files, "(^&ay^&ay^&ay)", &name, &file.path, &file.md5))
		keep_file(errand->survey->files, name, file);
	return true;
}

static uint64_t changed_ns(int fd)
{
	struct stat status;

	return fstat(fd, &status)
		       ? 0
		       : status.st_mtim.tv_sec * UINT64_C(1000000000) + status.st_mtim.tv_nsec;
}

static void describe_binary(struct survey *survey, int fd)
{
	Elf64_Ehdr header;

	if (pread(fd, &header, sizeof(header), 0) == sizeof(header))
		survey->machine = header.e_machine;
	survey->built_ns = changed_ns(fd);
}

static void locate_by_layout(struct sources *sources, const struct symbol_file *file,
			     uint64_t recorded_ns)
{
	struct located binary = located_from(open_regular(ON_HOST(&file->rights), file->path));
	const struct elf_image *image = binary.image;

	if (image && (image->build_id_size || !image->segment_count ||
		      memcmp(image->segments, file->segments, sizeof(*file->segments)) != 0 ||
		      changed_ns(binary.fd) > recorded_ns))
		located_close(&binary);
	*sources = (struct sources){ binary, NOT_LOCATED, NOT_LOCATED,
				     NULL,   file->path,  file->rights };
}

struct survey *survey_file(struct pool *pool, const struct symbol_file *file, uint64_t recorded_ns,
			   struct symbol_batch *batch)
{
	struct survey *survey = pool_new0(pool, struct survey, 1);
	struct sources *sources = pool_new0(pool, struct sources, 1);
	struct limits limits;

	survey->files = pool_hash_table(pool, g_str_hash, g_str_equal, NULL, g_free);
	survey->extents = pool_array(pool, struct elf_segment, 0);
	if (file->id.size)
		sources_locate(sources, file, &batch->problem);
	else
		locate_by_layout(sources, file, recorded_ns);
	survey->sources = pool_own(pool, sources, sources_close);
	if (!sources->binary.image)
		sources->binary = locate_binary_on_servers(&file->id);
	if (sources->binary.image)
		describe_binary(survey, sources->binary.fd);
	sources_choose_dwarf(sources, &batch->problem);
	batch_sort(batch);
	limits = tables_limits(batch, sources);
	run_in_child(&limits, send_findings, receive_findings,
		     &(struct errand){ pool, survey, batch });
	return survey;
}

size_t survey_read(const struct survey *survey, uint64_t address, uint8_t *bytes, size_t size)
{
	const struct located *binary = &survey->sources->binary;
	uint64_t offset,
		loaded = binary->image ? elf_image_locate(binary->image, address, &offset) : 0;
	ssize_t count = loaded ? pread(binary->fd, bytes, MIN(size, loaded), (off_t)offset) : 0;

	return MAX(count, 0);
}

void survey_name(const struct survey *survey, struct symbol_batch *batch)
{
	batch_sort(batch);
	tables_search(batch, survey->sources);
}
