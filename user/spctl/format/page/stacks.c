// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * The page's stacks: those that events have, with a node for each inlined function too, in
 * depth-first order. Node 0 is the root of all, and frame 0 is its frame.
 */
#include "data.h"
#include "sources.h"

struct stacks {
	struct page_names functions, files;
	struct page_sources *sources;					/* or NULL */
	struct page_column function, file, line, inlined, binary, kind; /* of each frame */
	struct page_column depth, frame;				/* of each node */
	struct page_column node;					/* of each entry */
};

/* Where one of the profile's nodes goes, with everything below it. */
struct place {
	uint32_t size;	    /* in the page's nodes; 0 if no event has it */
	uint32_t innermost; /* the last of its own */
	uint32_t next;	    /* for its next child */
};

struct page_node {
	uint32_t depth;
	uint32_t frame;
};

static uint32_t add_frame(struct stacks *stacks, const struct profile_line *line,
			  const char *binary)
{
	column_add(&stacks->function, page_name_index(&stacks->functions, line->function));
	column_add(&stacks->file, page_name_index(&stacks->files, line->file));
	column_add(&stacks->line, line->number);
	column_add(&stacks->inlined, line->inlined);
	column_add(&stacks->binary, page_name_index(&stacks->files, binary));
	column_add(&stacks->kind, line->kind);
	return stacks->kind.count - 1;
}

/* Outermost first. Returns the first, which the others follow. */
static uint32_t add_frames(struct stacks *stacks, const struct profile *profile,
			   const struct profile_location *location)
{
	const char *binary =
		location->mapping ? profile_mapping_at(profile, location->mapping)->path : "";
	uint32_t first = stacks->kind.count;

	for (uint32_t i = location->line_count; i--;) {
		const struct profile_line *line =
			profile_line_at(profile, location->first_line + i);

		add_frame(stacks, line, binary);
		if (stacks->sources)
			page_sources_add_frame(stacks->sources, profile, location->mapping, line);
	}
	return first;
}

static struct place *measure(const struct profile *profile)
{
	struct place *places = g_new0(struct place, profile->nodes->len + 1);

	for (size_t i = 0; i < profile->timeline->len; i++)
		places[profile_event_at(profile, i)->stack].innermost = 1;
	for (uint32_t id = profile->nodes->len; id-- > 1;) {
		const struct profile_node *node = profile_node_at(profile, id);

		if (!places[id].size && !places[id].innermost)
			continue;
		places[id].size += profile_location_at(profile, node->location)->line_count;
		places[node->parent].size += places[id].size;
	}
	return places;
}

/* Returns the nodes, among which 0 stands for the root. */
static struct page_node *arrange(struct stacks *stacks, const struct profile *profile,
				 struct place *places)
{
	struct page_node *nodes = g_new0(struct page_node, places[0].size + 1);
	g_autofree uint32_t *first_frames = g_new0(uint32_t, profile->locations->len);

	places[0].innermost = 0;
	places[0].next = 1;
	for (uint32_t id = 1; id < profile->nodes->len; id++) {
		const struct profile_node *node = profile_node_at(profile, id);
		const struct profile_location *location =
			profile_location_at(profile, node->location);
		struct place *parent = &places[node->parent];
		uint32_t *frame = &first_frames[node->location];

		if (!places[id].size)
			continue;
		if (!*frame)
			*frame = add_frames(stacks, profile, location);
		for (uint32_t i = 0; i < location->line_count; i++)
			nodes[parent->next + i] =
				(struct page_node){ nodes[parent->innermost].depth + 1 + i,
						    *frame + i };
		places[id].next = parent->next + location->line_count;
		places[id].innermost = places[id].next - 1;
		parent->next += places[id].size;
	}
	return nodes;
}

static void add_side(struct stacks *stacks, const struct profile *profile, const GArray *entries)
{
	g_autofree struct place *places = measure(profile);
	g_autofree struct page_node *nodes = arrange(stacks, profile, places);
	uint32_t earlier = stacks->frame.count - 1;

	for (uint32_t i = 1; i <= places[0].size; i++) {
		column_add_step(&stacks->depth, nodes[i].depth);
		column_add(&stacks->frame, nodes[i].frame);
	}
	for (size_t i = 0; i < entries->len; i++) {
		uint32_t stack = profile_event_at(profile, page_entry_at(entries, i)->first)->stack;

		column_add(&stacks->node, earlier + places[stack].innermost);
	}
}

void page_add_stacks(struct page_data *data)
{
	struct stacks stacks = { .functions = page_names_new(data->pool),
				 .files = page_names_new(data->pool),
				 .sources = page_sources_new(data) };

	column_add_step(&stacks.depth, 0);
	column_add(&stacks.frame,
		   add_frame(&stacks, &(struct profile_line){ .function = "", .file = "" }, ""));
	for (size_t side = 0; side < data->side_count; side++)
		add_side(&stacks, data->sides[side], data->entries[side]);
	page_add_column(data, "frame.function", &stacks.function);
	page_add_column(data, "frame.file", &stacks.file);
	page_add_column(data, "frame.line", &stacks.line);
	page_add_column(data, "frame.inlined", &stacks.inlined);
	page_add_column(data, "frame.binary", &stacks.binary);
	page_add_column(data, "frame.kind", &stacks.kind);
	page_add_column(data, "node.depth", &stacks.depth);
	page_add_column(data, "node.frame", &stacks.frame);
	page_add_column(data, "sample.node", &stacks.node);
	json_texts(data->header, "functions", stacks.functions.list);
	json_texts(data->header, "files", stacks.files.list);
	if (stacks.sources)
		page_sources_finish(stacks.sources);
}
