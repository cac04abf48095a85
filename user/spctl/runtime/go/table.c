// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "table.h"

#include <string.h>
#include <unistd.h>

#include "elf/window.h"
#include "module.h"

#define FLAG_TOP_FRAME 1
#define FLAG_WRITES_SP 2
#define PCDATA_INLINE_INDEX 2
#define FUNCDATA_INLINE_TREE 3
#define TREES_TO_TRY 16
#define STEP_SIZE_MAX 10
#define STEPS_MAX (1 << 20)
#define STRING_SIZE_MAX (256 << 10)
#define STRING_PIECE 128
#define CALL_SIZE_MAX 20

/* Where the versions differ. */
static const struct layout {
	uint32_t magic;
	uint8_t first_part;    /* the header's word that has the offset of the first part */
	uint8_t entry_size;    /* 8: entries and funcdata are pointers; 4: they are offsets */
	uint8_t function_size; /* of a function's fixed fields */
	uint8_t call_size;     /* of an inlined call, and the offsets in it: */
	uint8_t call_name;
	uint8_t call_site;
} layouts[] = {
	{ 0xfffffffa, 3, 8, 44, 20, 12, 16 }, /* Go 1.16 */
	{ 0xfffffff0, 4, 4, 40, 20, 12, 16 }, /* Go 1.18 */
	{ 0xfffffff1, 4, 4, 44, 16, 4, 8 },   /* Go 1.20 */
};

enum part {
	PART_NAMES,
	PART_UNITS,
	PART_FILES,
	PART_VALUES,
	PART_FUNCTIONS,
	PART_COUNT
};

/* The 32-bit fields that follow a function's entry. */
enum field {
	FIELD_NAME = 0,
	FIELD_SP = 3,
	FIELD_FILE = 4,
	FIELD_LINE = 5,
	FIELD_PCDATA_COUNT = 6,
	FIELD_UNIT = 7,
};

struct span {
	struct elf_window *window;
	uint64_t start, size;
};

struct go_table {
	struct go_module module;
	const struct layout *layout;
	struct elf_window whole;
	struct span parts[PART_COUNT];
	uint64_t function_count;
	uint8_t instruction_size;
	bool sought_funcdata;
	uint64_t funcdata; /* what offsets of funcdata count from; 0 if unknown */
};

struct function {
	uint64_t entry;
	uint64_t end;
	uint64_t at; /* in PART_FUNCTIONS */
};

/* A value, and the addresses that have it. */
struct run {
	int32_t value;
	uint64_t start;
	uint64_t end;
};

static inline const uint8_t *bytes_at(struct span span, uint64_t at, uint64_t size)
{
	return at < span.size && size <= span.size - at
		       ? elf_window_at(span.window, span.start + at, size)
		       : NULL;
}

/* Zero beyond the span, which every table takes for "none". */
static inline uint64_t number_at(struct span span, uint64_t at, size_t size)
{
	const uint8_t *bytes = bytes_at(span, at, size);
	uint64_t number = 0;

	if (bytes)
		memcpy(&number, bytes, size);
	return number;
}

static const char *string_at(struct span span, uint64_t at)
{
	if (at && number_at(span, at - 1, 1))
		return "";
	for (uint64_t next = at; next < span.size && next - at < STRING_SIZE_MAX;
	     next += STRING_PIECE) {
		size_t size = MIN(span.size - next, STRING_PIECE);
		const uint8_t *piece = bytes_at(span, next, size);

		if (piece && memchr(piece, 0, size))
			return (const char *)piece - (next - at);
	}
	return "";
}

static inline uint64_t function_number(const struct go_table *table, uint64_t at, size_t size)
{
	return number_at(table->parts[PART_FUNCTIONS], at, size);
}

static uint64_t function_pointer(const struct go_table *table, uint64_t at)
{
	return go_module_pointer(&table->module, table->module.words[GO_MODULE_FUNCTIONS] + at,
				 function_number(table, at, 8));
}

static uint64_t entry_of(const struct go_table *table, uint64_t index)
{
	if (table->layout->entry_size == 8)
		return function_pointer(table, index * 16);
	return table->module.words[GO_MODULE_TEXT] + function_number(table, index * 8, 4);
}

static struct function function_of(const struct go_table *table, uint64_t index)
{
	size_t size = table->layout->entry_size;

	return (struct function){ entry_of(table, index), entry_of(table, index + 1),
				  function_number(table, (index * 2 + 1) * size, size) };
}

static bool find_function(const struct go_table *table, uint64_t address, struct function *function)
{
	uint64_t low = 0, high = table->function_count;

	while (high - low > 1) {
		uint64_t middle = (low + high) / 2;

		if (entry_of(table, middle) <= address)
			low = middle;
		else
			high = middle;
	}
	*function = function_of(table, low);
	return function->entry <= address && address < function->end;
}

static uint32_t field(const struct go_table *table, const struct function *function,
		      enum field which)
{
	return function_number(table, function->at + table->layout->entry_size + which * 4ull, 4);
}

/* Returns the bytes after it, or NULL. */
static inline const uint8_t *take_varint(const uint8_t *next, const uint8_t *end, uint32_t *number)
{
	*number = 0;
	for (int shift = 0; shift < 32 && next < end; shift += 7) {
		*number |= (uint32_t)(*next & 0x7f) << shift;
		if (*next++ < 0x80)
			return next;
	}
	return NULL;
}

static inline bool take_step(struct span values, uint64_t *at, uint32_t *change, uint32_t *length)
{
	size_t size = MIN(values.size - *at, STEP_SIZE_MAX);
	const uint8_t *start = bytes_at(values, *at, size);
	const uint8_t *next = start ? take_varint(start, start + size, change) : NULL;

	next = next ? take_varint(next, start + size, length) : NULL;
	if (next)
		*at += next - start;
	return next;
}

/* The table at @at is a list of steps: a zigzag change of value, then a count of instructions. */
static bool find_run(const struct go_table *table, const struct function *function, uint64_t at,
		     uint64_t address, struct run *run)
{
	struct span values = table->parts[PART_VALUES];
	uint32_t value = -1, change, length;
	uint64_t start = function->entry;
	int steps = 0;

	while (at && steps++ < STEPS_MAX && take_step(values, &at, &change, &length) &&
	       (change || start == function->entry)) {
		uint64_t size = (uint64_t)length * table->instruction_size;

		value += (change >> 1) ^ -(change & 1);
		if (address - start < size) {
			*run = (struct run){ value, start, MIN(start + size, function->end) };
			return true;
		}
		start += size;
	}
	return false;
}

/* -1 for none. */
static int32_t value_at(const struct go_table *table, const struct function *function, uint64_t at,
			uint64_t address)
{
	struct run run;

	return find_run(table, function, at, address, &run) ? run.value : -1;
}

static const char *name_of(const struct go_table *table, const struct function *function)
{
	return string_at(table->parts[PART_NAMES], field(table, function, FIELD_NAME));
}

bool go_table_frame(const struct go_table *table, uint64_t address, struct go_frame *frame)
{
	struct function function;
	struct run run;
	uint8_t flags;

	if (!find_function(table, address, &function) ||
	    !find_run(table, &function, field(table, &function, FIELD_SP), address, &run) ||
	    run.value < 0 || run.end <= address)
		return false;
	flags = function_number(table, function.at + table->layout->function_size - 3, 1);
	*frame = (struct go_frame){
		.name = name_of(table, &function),
		.entry = function.entry,
		.start = run.start,
		.end = run.end,
		.sp_delta = run.value,
		.top_frame = flags & FLAG_TOP_FRAME,
		.writes_sp = flags & FLAG_WRITES_SP,
	};
	return true;
}

void go_table_each_function(const struct go_table *table, uint64_t count,
			    void (*visit)(void *data, const struct go_frame *start, uint64_t end),
			    void *data)
{
	for (uint64_t i = 0; i < MIN(count, table->function_count); i++) {
		struct go_frame start;

		if (go_table_frame(table, entry_of(table, i), &start))
			visit(data, &start, entry_of(table, i + 1));
	}
}

static bool copy_loaded(const struct go_table *table, uint64_t address, void *to, size_t size)
{
	uint64_t offset;

	return go_module_locate(&table->module, address, size, &offset) &&
	       pread(table->module.image->fd, to, size, (off_t)offset) == (ssize_t)size;
}

bool go_table_string(const struct go_table *table, uint64_t address, char *text, size_t size)
{
	uint64_t words[2];

	if (!copy_loaded(table, address, words, sizeof(words)) || words[1] >= size)
		return false;
	text[words[1]] = '\0';
	return copy_loaded(table, go_module_pointer(&table->module, address, words[0]), text,
			   words[1]);
}

/* The address of a function's inlined calls if funcdata counts from @base, or 0. */
static uint64_t inline_tree(const struct go_table *table, const struct function *function,
			    uint64_t base)
{
	uint64_t at = function->at + table->layout->function_size;
	uint32_t offset;

	if (function_number(table, at - 1, 1) <= FUNCDATA_INLINE_TREE)
		return 0;
	at += field(table, function, FIELD_PCDATA_COUNT) * 4ull;
	if (table->layout->entry_size == 8)
		return function_pointer(table, ((at + 7) & ~7ull) + FUNCDATA_INLINE_TREE * 8ull);
	offset = function_number(table, at + FUNCDATA_INLINE_TREE * 4ull, 4);
	return base && offset != UINT32_MAX ? base + offset : 0;
}

/* Returns the name of what was inlined, or "", and sets @site to an address on the calling line. */
static const char *read_call(const struct go_table *table, const struct function *function,
			     uint64_t address, uint64_t *site)
{
	const struct layout *layout = table->layout;
	uint8_t call[CALL_SIZE_MAX];
	uint32_t name, distance;

	if (!copy_loaded(table, address, call, layout->call_size))
		return "";
	memcpy(&name, call + layout->call_name, sizeof(name));
	memcpy(&distance, call + layout->call_site, sizeof(distance));
	if (!name)
		return "";
	*site = function->entry + distance;
	return *site < function->end ? string_at(table->parts[PART_NAMES], name) : "";
}

static bool is_funcdata(const struct go_table *table, uint64_t base)
{
	int tried = 0;

	for (uint64_t i = 0; i < table->function_count && tried < TREES_TO_TRY; i++) {
		struct function function = function_of(table, i);
		uint64_t tree = inline_tree(table, &function, base), site;

		if (tree && !*read_call(table, &function, tree, &site))
			return false;
		tried += tree != 0;
	}
	return tried;
}

/* Its place in the module changes even where the magic number does not, so each is tried. */
static void seek_funcdata(struct go_table *table)
{
	table->sought_funcdata = true;
	for (size_t i = GO_MODULE_UNSETTLED; i < GO_MODULE_WORDS && !table->funcdata; i++)
		if (is_funcdata(table, table->module.words[i]))
			table->funcdata = table->module.words[i];
}

static struct go_line line_at(const struct go_table *table, const struct function *function,
			      uint64_t address)
{
	int32_t file = value_at(table, function, field(table, function, FIELD_FILE), address);
	int32_t number = value_at(table, function, field(table, function, FIELD_LINE), address);
	uint64_t slot = ((uint64_t)field(table, function, FIELD_UNIT) + (uint32_t)file) * 4;
	struct go_line line = { name_of(table, function), "", MAX(number, 0) };

	if (file >= 0 && slot < table->parts[PART_UNITS].size)
		line.file = string_at(table->parts[PART_FILES],
				      number_at(table->parts[PART_UNITS], slot, 4));
	return line;
}

static int32_t inline_index(const struct go_table *table, const struct function *function,
			    uint64_t address)
{
	uint64_t slot = function->at + table->layout->function_size + PCDATA_INLINE_INDEX * 4ull;

	if (field(table, function, FIELD_PCDATA_COUNT) <= PCDATA_INLINE_INDEX)
		return -1;
	return value_at(table, function, function_number(table, slot, 4), address);
}

size_t go_table_lines(struct go_table *table, uint64_t address, struct go_line *lines,
		      size_t capacity)
{
	struct function function;
	struct go_frame frame;
	uint64_t tree;

	if (!capacity || !go_table_frame(table, address, &frame) || !*frame.name)
		return 0;
	if (!table->sought_funcdata)
		seek_funcdata(table);
	find_function(table, address, &function);
	tree = inline_tree(table, &function, table->funcdata);
	for (size_t count = 0; count < capacity; count++) {
		int32_t index = inline_index(table, &function, address);

		lines[count] = line_at(table, &function, address);
		if (index < 0)
			return count + 1;
		if (!tree)
			break;
		lines[count].function =
			read_call(table, &function,
				  tree + (uint64_t)index * table->layout->call_size, &address);
		if (!*lines[count].function)
			break;
	}
	/* The line would be that of some inlined function. */
	lines[0] = (struct go_line){ frame.name, "", 0 };
	return 1;
}

uint32_t go_table_instance(const struct go_table *table, const char *name)
{
	struct span names = table->parts[PART_NAMES];
	const char *at = (const char *)bytes_at(names, 0, names.size);
	size_t size = strlen(name) + 1;
	uint32_t place = 1;

	for (; at < name && (at = memmem(at, name - at, name, size)); at += size)
		place++;
	return place;
}

static bool split_parts(struct go_table *table, struct span whole)
{
	uint64_t end = whole.size;

	for (int part = PART_COUNT - 1; part >= 0; part--) {
		uint64_t start = number_at(whole, (table->layout->first_part + part) * 8ull, 8);

		if (!start || start > end)
			return false;
		table->parts[part] = (struct span){ whole.window, start, end - start };
		end = start;
	}
	return true;
}

static bool read_table(void *context)
{
	struct go_table *table = context;
	const uint64_t *words = table->module.words;
	struct span whole = { &table->whole, 0,
			      words[GO_MODULE_FUNCTIONS] + words[GO_MODULE_FUNCTIONS + 1] -
				      words[GO_MODULE_HEADER] };
	uint64_t offset;

	elf_window_close(&table->whole);
	if (!go_module_locate(&table->module, words[GO_MODULE_HEADER], whole.size, &offset) ||
	    !elf_window_open(&table->whole, table->module.image->fd, offset, whole.size) ||
	    number_at(whole, 7, 1) != sizeof(uint64_t))
		return false;
	table->layout = NULL;
	for (size_t i = 0; i < G_N_ELEMENTS(layouts); i++)
		if (layouts[i].magic == number_at(whole, 0, 4))
			table->layout = &layouts[i];
	table->instruction_size = number_at(whole, 6, 1);
	table->function_count = number_at(whole, 8, 8);
	return table->layout && split_parts(table, whole) && table->function_count &&
	       table->function_count < table->parts[PART_FUNCTIONS].size / 8 &&
	       entry_of(table, 0) == words[GO_MODULE_LOWEST_PC];
}

void *go_table_open(const struct elf_image *image)
{
	struct go_table *table = g_new0(struct go_table, 1);

	if (go_module_find(&table->module, image, read_table, table))
		return table;
	go_table_close(table);
	return NULL;
}

void go_table_close(void *data)
{
	struct go_table *table = data;

	if (!table)
		return;
	go_module_release(&table->module);
	elf_window_close(&table->whole);
	g_free(table);
}

size_t go_table_memory(const void *data)
{
	const struct go_table *table = data;
	GArray *relocations = table->module.relocations;

	return sizeof(*table) + table->whole.memory +
	       (relocations ? relocations->len * (size_t)g_array_get_element_size(relocations) : 0);
}
