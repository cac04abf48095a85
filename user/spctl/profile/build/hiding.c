// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* --hide and --collapse, which take frames out of a stack and leave its weight to the rest. */
#include "builder.h"

enum line_fate {
	FATE_KNOWN = 1,
	FATE_HIDDEN = 2,
	FATE_COLLAPSED = 4,
};

/* What is shown for a location, or for a node. */
struct shown {
	uint32_t id; /* 0 if nothing is left */
	bool is_last;
	bool is_known;
};

struct hiding {
	GArray *fates;	   /* uint8_t, by identity */
	GArray *locations; /* struct shown, as is the next */
	GArray *nodes;
	GArray *pending; /* uint32_t: nodes */
};

struct hiding *hiding_new(struct pool *pool, const struct query *query)
{
	struct hiding *hiding;

	if (!query->hide->len && !query->collapse->len)
		return NULL;
	hiding = pool_new0(pool, struct hiding, 1);
	*hiding =
		(struct hiding){ pool_array(pool, uint8_t, 0), pool_array(pool, struct shown, 0),
				 pool_array(pool, struct shown, 0), pool_array(pool, uint32_t, 0) };
	return hiding;
}

/* Markers stay, since they say what a stack lacks. */
static uint8_t fate_of(struct builder *builder, uint32_t identity)
{
	const struct function_set *set = builder->profile->functions;
	const struct query *query = builder->query;
	uint8_t *fate;

	g_array_set_size(builder->hiding->fates, function_set_limit(set));
	fate = &g_array_index(builder->hiding->fates, uint8_t, identity);
	if (identity && !*fate)
		*fate = FATE_KNOWN |
			(query_any_finds_function(query->hide, set, identity) ? FATE_HIDDEN : 0) |
			(query_any_finds_function(query->collapse, set, identity) ? FATE_COLLAPSED
										  : 0);
	return *fate;
}

static struct shown shorten_location(struct builder *builder, uint32_t id)
{
	struct profile *profile = builder->profile;
	const struct profile_location whole = *profile_location_at(profile, id);
	struct profile_location rest = whole;
	struct shown shown = { .is_known = true };

	rest.first_line = profile->lines->len;
	for (uint32_t i = 0; i < whole.line_count; i++) {
		struct profile_line line = *profile_line_at(profile, whole.first_line + i);
		uint8_t fate = fate_of(builder, line.identity);

		if (fate & FATE_COLLAPSED) {
			g_array_set_size(profile->lines, rest.first_line);
			shown.is_last = true;
		}
		if (!(fate & FATE_HIDDEN))
			g_array_append_val(profile->lines, line);
	}
	rest.line_count = profile->lines->len - rest.first_line;
	if (rest.line_count) {
		profile_line_at(profile, profile->lines->len - 1)->inlined = false;
		shown.id = builder_intern_location(builder, rest);
	}
	return shown;
}

static struct shown *shown_at(GArray *array, uint32_t id)
{
	if (id >= array->len)
		g_array_set_size(array, id + 1);
	return &g_array_index(array, struct shown, id);
}

/* Its parent is known already. */
static struct shown shorten_node(struct builder *builder, uint32_t id)
{
	const struct profile_node node = *profile_node_at(builder->profile, id);
	struct shown shown = *shown_at(builder->hiding->nodes, node.parent);
	struct shown *location = shown_at(builder->hiding->locations, node.location);

	shown.is_known = true;
	if (shown.is_last)
		return shown;
	if (!location->is_known)
		*location = shorten_location(builder, node.location);
	if (location->id)
		shown.id = builder_intern_node(builder, shown.id, location->id);
	shown.is_last = location->is_last;
	return shown;
}

uint32_t builder_shown_stack(struct builder *builder, uint32_t stack)
{
	struct hiding *hiding = builder->hiding;

	if (!hiding)
		return stack;
	for (uint32_t id = stack; id && !shown_at(hiding->nodes, id)->is_known;
	     id = profile_node_at(builder->profile, id)->parent)
		g_array_append_val(hiding->pending, id);
	for (size_t i = hiding->pending->len; i--;) {
		uint32_t id = g_array_index(hiding->pending, uint32_t, i);
		struct shown shown = shorten_node(builder, id);

		*shown_at(hiding->nodes, id) = shown;
	}
	g_array_set_size(hiding->pending, 0);
	return shown_at(hiding->nodes, stack)->id ?: builder_add_marker(builder, 0, "[hidden]");
}

bool builder_has_shortened(const struct builder *builder, bool by_hiding)
{
	const GArray *fates = builder->hiding->fates;

	for (size_t i = 0; i < fates->len; i++)
		if (g_array_index(fates, uint8_t, i) & (by_hiding ? FATE_HIDDEN : FATE_COLLAPSED))
			return true;
	return false;
}
