// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Names the addresses of one binary. */
#include "base/progress.h"
#include "symbol/budget.h"

static void offsets_to_addresses(struct symbol_batch *batch, const struct elf_image *image)
{
	size_t kept = 0;

	for (size_t i = 0; i < batch->queries->len; i++) {
		struct symbol_query query = *symbol_query(batch, i);

		if (elf_image_address(image, query.address, &query.address))
			*symbol_query(batch, kept++) = query;
	}
	g_array_set_size(batch->queries, kept);
	batch_sort(batch);
}

static bool name_from(struct symbol_batch *batch, struct sources *sources,
		      const struct elf_image *layout)
{
	offsets_to_addresses(batch, layout);
	sources_choose_dwarf(sources, &batch->problem);
	return tables_search(batch, sources);
}

static bool name_source(struct symbol_batch *batch, const struct symbol_source *source)
{
	struct sources sources;
	bool named = false;

	progress_of_naming(source->path);
	if (sources_open(&sources, source)) {
		sources_find_debug_file(&sources, &source->id);
		sources_fetch_debug_file(&sources, &source->id, &batch->problem);
		named = name_from(batch, &sources, sources.binary.image);
	}
	sources_close(&sources);
	progress_of_naming(NULL);
	return named;
}

bool symbol_name_fds(struct symbol_batch *batch, const struct symbol_source *source)
{
	bool named = false;

	symbol_batch_charge_to(batch, source->fd);
	if (budget_begin_file(source->fd))
		named = name_source(batch, source);
	budget_end_file();
	return named;
}

bool symbol_name_file(struct symbol_batch *batch, const struct symbol_file *file)
{
	struct sources sources;
	/* A debug file has the binary's addresses, but not its offsets. */
	const struct elf_image layout = { .segments = (struct elf_segment *)file->segments,
					  .segment_count = file->segment_count };
	bool named = false;

	progress_of_naming(file->path);
	sources_locate(&sources, file, &batch->problem);
	/* An import that did not find the binary has stored no segments. */
	if ((sources.debug.image || (sources.binary.image && !file->needs_debug_file)) &&
	    (file->segment_count || sources.binary.image))
		named = name_from(batch, &sources,
				  file->segment_count ? &layout : sources.binary.image);
	sources_close(&sources);
	progress_of_naming(NULL);
	return named;
}
