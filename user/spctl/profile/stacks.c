// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Gives a spool's files, frames and roots the form in which reports show them. */
#include <inttypes.h>
#include <string.h>

#include "profile/build.h"
#include "profile/text.h"
#include "spool/reasons.h"

static void add_mapping(struct profile *profile, const struct spool_file *file)
{
	struct symbol_build_id id = symbol_build_id(file->build_id, file->build_id_size);
	struct profile_mapping mapping = {
		.path = profile_take_text(profile, text_safe(file->path)),
		.build_id = profile_take_text(profile, symbol_build_id_text(&id)),
	};

	if (file->segment_count) {
		mapping.start = file->segments[0].address;
		mapping.limit = mapping.start + file->segments[0].size;
		mapping.offset = file->segments[0].offset;
	}
	g_array_append_val(profile->mappings, mapping);
}

static void add_line(struct profile *profile, const struct symbol_line *source, bool kernel)
{
	g_autofree char *function = text_safe(source->function);
	struct profile_line line = {
		profile_take_text(profile, g_strconcat(function, kernel ? "_[k]" : "", NULL)),
		profile_take_text(profile, text_safe(source->file)),
		source->number,
	};

	g_array_append_val(profile->lines, line);
}

static uint64_t link_address(const struct spool_file *file, uint64_t offset)
{
	for (size_t i = 0; i < file->segment_count; i++)
		if (offset - file->segments[i].offset < file->segments[i].size)
			return offset - file->segments[i].offset + file->segments[i].address;
	return 0;
}

static void add_frame(struct profile *profile, const struct spool *spool,
		      const struct spool_frame *frame)
{
	const struct spool_file *file = &spool_file_at(spool, frame->file)->file;
	struct profile_mapping *mapping = profile_mapping_at(profile, frame->file);
	struct profile_location location = {
		.mapping = frame->file,
		.address = mapping->start + frame->offset - mapping->offset,
		.offset = frame->offset,
		.link_address = link_address(file, frame->offset),
		.first_line = profile->lines->len,
		.line_count = MAX(frame->line_count, 1),
	};
	bool kernel = file->kind == SPOOL_FILE_KERNEL;

	for (uint32_t i = 0; i < frame->line_count; i++)
		add_line(profile, spool_line_at(spool, frame->first_line + i), kernel);
	if (!frame->line_count) {
		g_autofree char *base = g_path_get_basename(file->path);
		g_autofree char *name = g_strdup_printf("%s+0x%" PRIx64, base, frame->offset);

		add_line(profile, &(struct symbol_line){ name, "", 0 }, kernel);
	}
	mapping->limit = MAX(mapping->limit, location.address + 1);
	g_array_append_val(profile->locations, location);
}

static void add_marker(struct profile *profile, uint32_t root)
{
	struct profile_location location = { .first_line = profile->lines->len, .line_count = 1 };
	g_autofree char *name =
		g_strdup_printf(spool_root_is_incomplete(root) ? "[incomplete: %s]" : "[%s]",
				root == SPOOL_ROOT_COMPLETE ? "no frames" : spool_roots[root].name);

	add_line(profile, &(struct symbol_line){ name, "", 0 }, false);
	g_array_append_val(profile->locations, location);
}

static void add_nodes(struct profile *profile, const struct spool *spool, uint32_t first_marker)
{
	g_array_set_size(profile->nodes, spool->nodes->len);
	for (uint32_t id = 1; id < spool->nodes->len; id++) {
		const struct spool_node *node = spool_node_at(spool, id);
		/* A complete stack begins with its own first frame, and has no marker. */
		bool outermost = node->root == SPOOL_ROOT_COMPLETE && node->depth == 1;

		*profile_node_at(profile, id) = (struct profile_node){
			outermost ? 0 : node->parent,
			node->parent ? node->frame : first_marker + node->root,
		};
	}
}

void profile_add_stacks(struct profile *profile, const struct spool *spool)
{
	g_array_set_size(profile->mappings, 1);
	g_array_set_size(profile->locations, 1);
	for (uint32_t id = 1; id < spool->files->len; id++)
		add_mapping(profile, &spool_file_at(spool, id)->file);
	for (uint32_t id = 1; id < spool->frames->len; id++)
		add_frame(profile, spool, spool_frame_at(spool, id));
	for (uint32_t root = 0; root <= SPOOL_ROOT_COUNT; root++)
		add_marker(profile, root);
	add_nodes(profile, spool, spool->frames->len);
}
