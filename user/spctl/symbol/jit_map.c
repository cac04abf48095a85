// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "symbol/jit_map.h"

#include <string.h>

/* With its tree node and the allocator's headers. */
#define ENTRY_COST 160

struct entry {
	uint64_t start, end;
	char *name;
	uint64_t doubtful_round;
};

struct jit_map {
	GTree *entries; /* by end; they do not overlap */
	size_t memory, used;
	bool has_forgotten;
	uint64_t round;
	bool has_reuse;
	GString *line;
	jit_map_line_fn *on_line;
	void *data;
};

static int compare_ends(const void *left, const void *right, G_GNUC_UNUSED void *unused)
{
	const uint64_t *a = left, *b = right;

	return (*a > *b) - (*a < *b);
}

static void free_entry(void *data)
{
	struct entry *entry = data;

	g_ref_string_release(entry->name);
	g_free(entry);
}

struct jit_map *jit_map_new(size_t memory, jit_map_line_fn *on_line, void *data)
{
	struct jit_map *map = g_new(struct jit_map, 1);

	*map = (struct jit_map){
		.entries = g_tree_new_full(compare_ends, NULL, NULL, free_entry),
		.memory = memory,
		.round = 1,
		.line = g_string_new(NULL),
		.on_line = on_line,
		.data = data,
	};
	return map;
}

void jit_map_free(struct jit_map *map)
{
	g_tree_unref(map->entries);
	g_string_free(map->line, TRUE);
	g_free(map);
}

void jit_map_begin_round(struct jit_map *map)
{
	map->round++;
	map->has_reuse = false;
}

static struct entry *first_ending_after(const struct jit_map *map, uint64_t address)
{
	GTreeNode *node = g_tree_upper_bound(map->entries, &address);

	return node ? g_tree_node_value(node) : NULL;
}

static size_t cost(const struct entry *entry)
{
	return ENTRY_COST + g_ref_string_length(entry->name);
}

static void insert(struct jit_map *map, struct entry entry)
{
	struct entry *copy = g_memdup2(&entry, sizeof(entry));

	g_ref_string_acquire(entry.name);
	g_tree_insert(map->entries, &copy->end, copy);
	map->used += cost(copy);
}

/* Takes @new's range away from @old, which keeps what lies on either side. */
static void cut(struct jit_map *map, struct entry *old, const struct entry *new)
{
	g_tree_steal(map->entries, &old->end);
	map->used -= cost(old);
	if (old->start < new->start)
		insert(map,
		       (struct entry){ old->start, new->start, old->name, old->doubtful_round });
	if (old->end > new->end)
		insert(map, (struct entry){ new->end, old->end, old->name, old->doubtful_round });
	free_entry(old);
}

static void add(struct jit_map *map, struct entry entry)
{
	bool doubtful;
	struct entry *old;

	if (map->used > map->memory) {
		g_tree_remove_all(map->entries);
		map->used = 0;
		map->has_forgotten = true;
	}
	doubtful = map->has_forgotten;
	while ((old = first_ending_after(map, entry.start)) && old->start < entry.end) {
		doubtful |= old->doubtful_round == map->round || strcmp(old->name, entry.name) != 0;
		cut(map, old, &entry);
	}
	entry.doubtful_round = doubtful ? map->round : 0;
	map->has_reuse |= doubtful;
	insert(map, entry);
	if (!doubtful)
		map->on_line(map->data, entry.start, entry.end, entry.name);
}

/* Takes a hexadecimal number, with or without 0x, and the blanks after it. */
static bool take_number(char **text, uint64_t *number)
{
	size_t blanks;

	if (!g_ascii_isxdigit(**text))
		return false;
	*number = g_ascii_strtoull(*text, text, 16);
	blanks = strspn(*text, " \t");
	*text += blanks;
	return blanks;
}

void jit_map_add(struct jit_map *map, uint64_t start, uint64_t size, const char *name)
{
	struct entry entry = { .start = start, .end = start + size };

	if (entry.end <= start || !*name)
		return;
	entry.name = g_ref_string_new(name);
	add(map, entry);
	g_ref_string_release(entry.name);
}

static void parse_line(struct jit_map *map, char *line)
{
	uint64_t start, size;

	line = g_strstrip(line);
	if (take_number(&line, &start) && take_number(&line, &size))
		jit_map_add(map, start, size, line);
}

void jit_map_feed(struct jit_map *map, const char *bytes, size_t size)
{
	while (size) {
		const char *newline = memchr(bytes, '\n', size);
		size_t length = newline ? (size_t)(newline - bytes) : size;

		g_string_append_len(map->line, bytes,
				    MIN(length, JIT_MAP_MAX_LINE - map->line->len));
		if (!newline)
			return;
		parse_line(map, map->line->str);
		jit_map_rewind(map);
		bytes += length + 1;
		size -= length + 1;
	}
}

void jit_map_rewind(struct jit_map *map)
{
	g_string_truncate(map->line, 0);
}

bool jit_map_has_reuse(const struct jit_map *map)
{
	return map->has_reuse;
}

char *jit_map_find(const struct jit_map *map, uint64_t address, bool *doubtful)
{
	const struct entry *entry = first_ending_after(map, address);

	if (entry && entry->start > address)
		entry = NULL;
	*doubtful = entry && entry->doubtful_round == map->round;
	return entry ? entry->name : NULL;
}

void jit_map_split_name(const char *name, char **function, char **file)
{
	static const char python[] = "py::";
	const char *rest = g_str_has_prefix(name, python) ? name + strlen(python) : "";
	const char *colon = strchr(rest, ':');

	if (colon == rest)
		colon = NULL;
	*function = colon ? g_strndup(rest, colon - rest) : g_strdup(name);
	*file = g_strdup(colon ? colon + 1 : "");
}
