// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Gathers the files that describe one binary. */
#include <unistd.h>

#include "symbol/internal.h"

#define NO_SUPPLEMENT                                                     \
	"its lines and inlined frames need the file that dwz split off; " \
	"name that file's folder with `spctl report --debug-dir`"
#define UNUSABLE_SUPPLEMENT                                                \
	"its lines and inlined frames are in a form that libdw misreads; " \
	"run dwz without --dwarf-5"

bool sources_open(struct sources *sources, const struct symbol_source *source)
{
	const struct elf_image *debug;

	*sources = (struct sources){ .binary = located_from(dup(source->fd)),
				     .debug = located_from(dup(source->debug_fd)),
				     .supplement = located_from(dup(source->supplement_fd)),
				     .path = source->path,
				     .rights = source->rights };
	debug = sources->debug.image;
	/* Even a file that was held open may have been overwritten in place. */
	if (debug && debug->build_id_size && !image_has_build_id(debug, &source->id))
		located_close(&sources->debug);
	return sources->binary.image && image_has_build_id(sources->binary.image, &source->id);
}

void sources_locate(struct sources *sources, const struct symbol_file *file, const char **problem)
{
	*sources = (struct sources){ locate_file(ON_HOST(&file->rights), file->path, &file->id),
				     NOT_LOCATED,
				     NOT_LOCATED,
				     NULL,
				     file->path,
				     file->rights };
	rights_yield_to_owner(&sources->rights, sources->binary.fd);
	if (!sources->binary.image)
		sources->binary = locate_in_debug_dirs(&file->id, true);
	sources_find_debug_file(sources, &file->id);
	sources_fetch_debug_file(sources, &file->id, problem);
}

void sources_close(struct sources *sources)
{
	located_close(&sources->binary);
	located_close(&sources->debug);
	located_close(&sources->supplement);
}

void sources_find_debug_file(struct sources *sources, const struct symbol_build_id *id)
{
	if (!sources->debug.image)
		sources->debug = locate_debug_file(sources->binary.image, ON_HOST(&sources->rights),
						   sources->path, id);
}

void sources_fetch_debug_file(struct sources *sources, const struct symbol_build_id *id,
			      const char **problem)
{
	struct located fetched;

	if (image_has_dwarf(sources->binary.image) || image_has_dwarf(sources->debug.image))
		return;
	fetched = locate_on_servers(id, problem);
	if (fetched.image) {
		located_close(&sources->debug);
		sources->debug = fetched;
	}
	if (sources->debug.image && !image_has_dwarf(sources->debug.image) &&
	    !elf_image_has(sources->debug.image, ".symtab"))
		*problem = "its debug file is cut short or empty; install or copy it again";
}

void sources_choose_dwarf(struct sources *sources, const char **problem)
{
	const struct located *file =
		image_has_dwarf(sources->debug.image) ? &sources->debug : &sources->binary;
	struct symbol_build_id id;

	if (!image_has_dwarf(file->image))
		return;
	if (supplement_id(file, &id)) {
		if (sources->supplement.image &&
		    !image_has_build_id(sources->supplement.image, &id))
			located_close(&sources->supplement);
		if (!sources->supplement.image)
			sources->supplement =
				locate_supplement(file, ON_HOST(&sources->rights), sources->path);
		if (!sources->supplement.image)
			sources->supplement = locate_on_servers(&id, problem);
		if (!sources->supplement.image) {
			*problem = id.size ? NO_SUPPLEMENT : UNUSABLE_SUPPLEMENT;
			return;
		}
	}
	sources->dwarf = file;
}

static Dwarf *open_dwarf(const struct located *file)
{
	return dwarf_begin_elf(sections_open_dwarf(file), DWARF_C_READ, NULL);
}

Dwarf *sources_open_dwarf(const struct sources *sources, const char **problem)
{
	Dwarf *dwarf = open_dwarf(sources->dwarf);
	Dwarf *supplement = sources->supplement.image ? open_dwarf(&sources->supplement) : NULL;

	if (!dwarf || (sources->supplement.image && !supplement)) {
		*problem = "its debug information cannot be read; install or build it again";
		return NULL;
	}
	/* Left to libdw, any file at the supplement's path would do. */
	dwarf_setalt(dwarf, supplement);
	return dwarf;
}
