// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Gives a spool's files, frames and roots the form in which reports show them. */
#include <inttypes.h>

#include "base/text.h"
#include "builder.h"
#include "heap/contract.h"
#include "runtime/runtime.h"

#define FLAGS_KNOWN 0x100

static uint32_t add_mapping(struct builder *builder, const struct spool_file *file)
{
	struct profile *profile = builder->profile;
	struct symbol_build_id build_id = symbol_build_id(file->build_id, file->build_id_size);
	struct profile_mapping mapping = {
		.path = profile_take_text(profile, text_safe(file->path)),
		.build_id = profile_take_text(profile, symbol_build_id_text(&build_id)),
	};
	uint32_t build = function_set_add_build(profile->functions, file), *id;

	if (file->segment_count) {
		mapping.start = file->segments[0].address;
		mapping.limit = mapping.start + file->segments[0].size;
		mapping.offset = file->segments[0].offset;
	}
	id = table_id(&builder->mappings, &mapping, sizeof(mapping));
	if (!*id) {
		*id = g_array_append_val(profile->mappings, mapping)->len - 1;
		g_array_append_val(builder->builds, build);
	}
	return *id;
}

/* Its function gets a name at the end, once all the others are known. */
static void add_line(struct builder *builder, uint32_t mapping, struct symbol_line source,
		     enum frame_kind kind, bool inlined)
{
	struct profile *profile = builder->profile;
	struct profile_line line = { .file = profile_take_text(profile, text_safe(source.file)),
				     .number = source.number,
				     .kind = kind,
				     .inlined = inlined };

	/* Generated code has nothing but its file to tell namesakes apart. */
	if ((kind == FRAME_JIT || kind == FRAME_INTERPRETED) && !source.identity.source)
		source.identity =
			(struct symbol_identity){ .source = source.file, .flags = SYMBOL_PRIVATE };
	line.identity = function_set_add(
		profile->functions, g_array_index(builder->builds, uint32_t, mapping), &source);
	g_array_append_val(profile->lines, line);
}

static uint8_t line_flags(struct builder *builder, const struct profile_line *line)
{
	const struct function_set *set = builder->profile->functions;
	const struct query *query = builder->query;
	uint16_t *flags;

	if (!query->focus->len && !query->ignore->len)
		return 0;
	if (!line->identity)
		return (query_any_finds(query->focus, line->function) ? STACK_FOCUSED : 0) |
		       (query_any_finds(query->ignore, line->function) ? STACK_IGNORED : 0);
	g_array_set_size(builder->function_flags, function_set_limit(set));
	flags = &g_array_index(builder->function_flags, uint16_t, line->identity);
	if (!*flags) {
		*flags = FLAGS_KNOWN;
		if (query_any_finds_function(query->focus, set, line->identity))
			*flags |= STACK_FOCUSED;
		if (query_any_finds_function(query->ignore, set, line->identity))
			*flags |= STACK_IGNORED;
	}
	return *flags;
}

/* @location's lines are the profile's last, and are dropped if an equal location exists. */
static uint32_t intern_location(struct builder *builder, struct profile_location location,
				uint8_t flags)
{
	struct profile *profile = builder->profile;
	g_autofree uint64_t *key = g_new(uint64_t, 2 + 3 * location.line_count);
	size_t size = 0;
	uint32_t *id;

	key[size++] = location.mapping;
	key[size++] = location.offset;
	for (uint32_t i = 0; i < location.line_count; i++) {
		const struct profile_line *line = profile_line_at(profile, location.first_line + i);

		key[size++] = line->identity ?: (uintptr_t)line->function;
		key[size++] = (uintptr_t)line->file;
		key[size++] = line->number;
		flags |= line_flags(builder, line);
	}
	id = table_id(&builder->locations, key, size * sizeof(*key));
	if (*id) {
		g_array_set_size(profile->lines, location.first_line);
		return *id;
	}
	g_byte_array_append(builder->location_flags, &flags, 1);
	return *id = g_array_append_val(profile->locations, location)->len - 1;
}

static uint64_t link_address(const struct spool_file *file, uint64_t offset)
{
	for (size_t i = 0; i < file->segment_count; i++)
		if (offset - file->segments[i].offset < file->segments[i].size)
			return offset - file->segments[i].offset + file->segments[i].address;
	return 0;
}

static enum frame_kind kind_of_code(const struct spool_file *file)
{
	if (file->kind == SPOOL_FILE_KERNEL)
		return FRAME_KERNEL;
	if (file->kind == SPOOL_FILE_ANONYMOUS && runtime_of_frames(file->path))
		return FRAME_INTERPRETED;
	return spool_file_is_generated(file) ? FRAME_JIT : FRAME_NATIVE;
}

/* An address in generated code means nothing later, so what has no name counts as its mapping. */
static struct spool_frame shown_frame(const struct spool *spool, uint32_t id)
{
	struct spool_frame frame = *spool_frame_at(spool, id);
	const struct spool_file *file = &spool_file_at(spool, frame.file)->file;

	if (!frame.line_count && spool_file_is_generated(file))
		frame.offset = file->segment_count ? file->segments[0].offset : 0;
	return frame;
}

static bool is_allocator(const struct spool *spool, const struct spool_frame *frame)
{
	return g_str_has_suffix(spool_file_at(spool, frame->file)->file.path,
				"/" SP_HEAP_LIBRARY) ||
	       (frame->line_count &&
		g_str_has_prefix(
			spool_line_at(spool, frame->first_line + frame->line_count - 1)->function,
			"operator new"));
}

static uint32_t add_frame(struct builder *builder, const struct spool *spool,
			  const struct spool_frame *frame, uint32_t mapping_id)
{
	struct profile *profile = builder->profile;
	const struct spool_file *file = &spool_file_at(spool, frame->file)->file;
	struct profile_mapping *mapping = profile_mapping_at(profile, mapping_id);
	struct profile_location location = {
		.mapping = mapping_id,
		.address = mapping->start + frame->offset - mapping->offset,
		.offset = frame->offset,
		.link_address = link_address(file, frame->offset),
		.first_line = profile->lines->len,
		.line_count = MAX(frame->line_count, 1),
	};

	for (uint32_t i = 0; i < frame->line_count; i++)
		add_line(builder, mapping_id, *spool_line_at(spool, frame->first_line + i),
			 kind_of_code(file), i + 1 < frame->line_count);
	if (!frame->line_count) {
		g_autofree char *base = g_path_get_basename(file->path);
		g_autofree char *name =
			frame->is_lost ? g_strdup(base)
				       : g_strdup_printf("%s+0x%" PRIx64, base, frame->offset);

		add_line(builder, mapping_id,
			 (struct symbol_line){
				 .function = name, .file = "", .identity.signature = name },
			 kind_of_code(file), false);
	}
	if (frame->is_lost)
		location.address = location.link_address = 0;
	mapping->limit = MAX(mapping->limit, location.address + 1);
	return intern_location(builder, location, is_allocator(spool, frame) ? STACK_ALLOCATOR : 0);
}

static uint32_t add_marker(struct builder *builder, const char *name, uint8_t flags)
{
	struct profile *profile = builder->profile;
	struct profile_location location = { .first_line = profile->lines->len, .line_count = 1 };
	struct profile_line line = {
		.function = profile_take_text(profile, text_safe(name)),
		.file = profile_text(profile, ""),
		.kind = flags & STACK_INCOMPLETE ? FRAME_INCOMPLETE : FRAME_MARKER,
	};

	g_array_append_val(profile->lines, line);
	return intern_location(builder, location, flags);
}

static uint32_t add_root(struct builder *builder, uint32_t root)
{
	bool incomplete = spool_root_is_incomplete(root);
	g_autofree char *name =
		g_strdup_printf(incomplete ? "[incomplete: %s]" : "[%s]",
				root == SPOOL_ROOT_COMPLETE ? "no frames" : spool_roots[root].name);

	if (incomplete)
		return add_marker(builder, name, STACK_INCOMPLETE);
	return add_marker(builder, name, root == SPOOL_ROOT_COMPLETE ? 0 : STACK_NOT_USER);
}

static uint32_t intern_node(struct builder *builder, uint32_t parent, uint32_t location)
{
	uint32_t id = node_table_slot(&builder->nodes, parent, location)->id;
	uint8_t flags;

	if (id)
		return id;
	flags = builder->node_flags->data[parent] | builder->location_flags->data[location];
	g_byte_array_append(builder->node_flags, &flags, 1);
	g_array_append_vals(builder->profile->nodes, &(struct profile_node){ parent, location }, 1);
	return node_table_add(&builder->nodes, parent, location);
}

uint32_t builder_intern_location(struct builder *builder, struct profile_location location)
{
	return intern_location(builder, location, 0);
}

uint32_t builder_intern_node(struct builder *builder, uint32_t parent, uint32_t location)
{
	return intern_node(builder, parent, location);
}

uint32_t builder_add_marker(struct builder *builder, uint32_t parent, const char *name)
{
	return intern_node(builder, parent, add_marker(builder, name, parent ? 0 : STACK_NOT_USER));
}

uint32_t builder_without_allocator(struct builder *builder, uint32_t stack)
{
	GArray *callers = builder->callers;

	while (callers->len <= stack) {
		uint32_t id = callers->len;
		const struct profile_node node = *profile_node_at(builder->profile, id);
		uint32_t parent = g_array_index(callers, uint32_t, node.parent);

		if (builder->location_flags->data[node.location] & STACK_ALLOCATOR && parent)
			id = parent;
		else if (parent != node.parent)
			id = intern_node(builder, parent, node.location);
		g_array_append_val(callers, id);
	}
	return g_array_index(callers, uint32_t, stack);
}

static void add_nodes(struct builder *builder, struct spool_map *map, const uint32_t *locations)
{
	map->stacks = pool_new0(map->pool, uint32_t, map->spool->nodes->len);
	for (uint32_t id = 1; id < map->spool->nodes->len; id++) {
		const struct spool_node *node = spool_node_at(map->spool, id);
		/* A complete stack begins with its own first frame, and has no marker. */
		bool outermost = node->root == SPOOL_ROOT_COMPLETE && node->depth == 1;

		map->stacks[id] = intern_node(builder, outermost ? 0 : map->stacks[node->parent],
					      node->parent ? locations[node->frame]
							   : add_root(builder, node->root));
	}
}

/* Only in the stacks that have its language's frames, since the others would have none left. */
static void hide_interpreters(struct builder *builder, struct spool_map *map,
			      const uint32_t *locations)
{
	const struct spool *spool = map->spool;
	g_autofree uint8_t *roles = builder_find_roles(spool);
	g_autofree uint32_t *without = roles ? g_new0(uint32_t, spool->nodes->len) : NULL;
	g_autofree bool *is_interpreted = roles ? g_new0(bool, spool->nodes->len) : NULL;

	for (uint32_t id = 1; roles && id < spool->nodes->len; id++) {
		const struct spool_node *node = spool_node_at(spool, id);

		if (!node->parent) {
			without[id] = node->root == SPOOL_ROOT_COMPLETE ? 0 : map->stacks[id];
			continue;
		}
		without[id] = roles[node->frame] == ROLE_INTERPRETER
				      ? without[node->parent]
				      : intern_node(builder, without[node->parent],
						    locations[node->frame]);
		is_interpreted[id] =
			is_interpreted[node->parent] || roles[node->frame] == ROLE_INTERPRETED;
		if (is_interpreted[id])
			map->stacks[id] = without[id];
	}
}

void builder_add_stacks(struct builder *builder, struct spool_map *map)
{
	const struct spool *spool = map->spool;
	g_autofree uint32_t *mappings = g_new0(uint32_t, spool->files->len);
	g_autofree uint32_t *locations = g_new0(uint32_t, spool->frames->len);

	function_set_begin_spool(builder->profile->functions);
	for (uint32_t id = 1; id < spool->files->len; id++)
		mappings[id] = add_mapping(builder, &spool_file_at(spool, id)->file);
	for (uint32_t id = 1; id < spool->frames->len; id++) {
		struct spool_frame frame = shown_frame(spool, id);

		locations[id] = add_frame(builder, spool, &frame, mappings[frame.file]);
	}
	add_nodes(builder, map, locations);
	if (!builder->query->show_interpreter)
		hide_interpreters(builder, map, locations);
}
