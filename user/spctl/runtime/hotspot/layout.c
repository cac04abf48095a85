// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "layout.h"

#include <stdlib.h>
#include <string.h>

#include "common/limits/quota.h"
#include "elf/image.h"

/* Version 25 has about 800 fields, 400 types and 1,300 flags. */
#define MAX_ROWS 4096
#define MAX_NAME 64
#define WORD 8

static const struct wanted {
	enum jvm_field id;
	const char *type, *member;
	unsigned int first, last;
} wanted[] = {
#define FIELD(id, type, member, first, last) { JVM_##id, type, member, first, last },
#define MOVED(id, type, member) { JVM_##id, type, member, 0, 0 },
#include "fields.inc"
};

struct reading {
	struct jvm_layout *layout;
	int memory;
	struct sp_elf elf;
	uint64_t bias;
	struct unwind_text rows, strings;
};

/* The value of an exported variable, or 0. */
static uint64_t exported(struct reading *reading, const char *name)
{
	Elf64_Sym symbol;

	if (!sp_elf_defines(&reading->elf, SHT_DYNSYM, name, &symbol))
		return 0;
	return jvm_read_word(reading->memory, reading->bias + symbol.st_value);
}

static uint64_t cell(struct reading *reading, uint64_t address)
{
	uint64_t word = 0;

	unwind_text_read(&reading->rows, address, &word, sizeof(word));
	return word;
}

/* False if it is empty. */
static bool text_cell(struct reading *reading, uint64_t address, char text[MAX_NAME])
{
	jvm_read_string(&reading->strings, cell(reading, address), text, MAX_NAME);
	return *text;
}

static int8_t width_of(const char *type)
{
	static const struct {
		const char *type;
		int8_t width;
	} narrow[] = { { "bool", 1 },
		       { "u2", 2 },
		       { "unsigned short", 2 },
		       { "int16_t", -2 },
		       { "u4", 4 },
		       { "unsigned int", 4 },
		       { "int", -4 },
		       { "Bytecodes::Code", -4 } };

	for (size_t i = 0; i < G_N_ELEMENTS(narrow); i++)
		if (!strcmp(narrow[i].type, type))
			return narrow[i].width;
	return WORD;
}

/* With a @member of NULL, any field of @type. */
static const struct wanted *find_wanted(const char *type, const char *member)
{
	for (size_t i = 0; i < G_N_ELEMENTS(wanted); i++)
		if (!strcmp(wanted[i].type, type) && (!member || !strcmp(wanted[i].member, member)))
			return &wanted[i];
	return NULL;
}

static void read_fields(struct reading *reading, uint64_t row)
{
	const uint64_t stride = exported(reading, "gHotSpotVMStructEntryArrayStride"),
		       type_column = exported(reading, "gHotSpotVMStructEntryTypeNameOffset"),
		       member_column = exported(reading, "gHotSpotVMStructEntryFieldNameOffset"),
		       kind_column = exported(reading, "gHotSpotVMStructEntryTypeStringOffset"),
		       offset_column = exported(reading, "gHotSpotVMStructEntryOffsetOffset"),
		       address_column = exported(reading, "gHotSpotVMStructEntryAddressOffset");
	char type[MAX_NAME], member[MAX_NAME], kind[MAX_NAME];

	for (size_t i = 0; i < MAX_ROWS && text_cell(reading, row + type_column, type);
	     i++, row += stride) {
		const struct wanted *field =
			find_wanted(type, NULL) && text_cell(reading, row + member_column, member)
				? find_wanted(type, member)
				: NULL;

		if (!field)
			continue;
		text_cell(reading, row + kind_column, kind);
		reading->layout->widths[field->id] = width_of(kind);
		reading->layout->at[field->id] =
			cell(reading, row + address_column) ?: cell(reading, row + offset_column);
	}
}

static void read_sizes(struct reading *reading)
{
	const uint64_t stride = exported(reading, "gHotSpotVMTypeEntryArrayStride"),
		       type_column = exported(reading, "gHotSpotVMTypeEntryTypeNameOffset"),
		       size_column = exported(reading, "gHotSpotVMTypeEntrySizeOffset");
	uint64_t row = exported(reading, "gHotSpotVMTypes");
	char type[MAX_NAME];

	for (size_t i = 0; i < MAX_ROWS && text_cell(reading, row + type_column, type);
	     i++, row += stride) {
		const struct wanted *size = find_wanted(type, "");

		if (!size)
			continue;
		reading->layout->widths[size->id] = WORD;
		reading->layout->at[size->id] = cell(reading, row + size_column);
	}
}

static bool is_flag_set(struct reading *reading, const char *wanted_name)
{
	const struct jvm_layout *layout = reading->layout;
	uint64_t row = jvm_get_static(layout, reading->memory, JVM_FLAGS),
		 count = jvm_get_static(layout, reading->memory, JVM_FLAG_COUNT);
	char name[MAX_NAME];
	uint8_t value;

	for (size_t i = 0; i < MIN(count, MAX_ROWS); i++, row += layout->at[JVM_FLAG_SIZE])
		if (text_cell(reading, row + layout->at[JVM_FLAG_NAME], name) &&
		    !strcmp(name, wanted_name))
			return jvm_read(reading->memory,
					cell(reading, row + layout->at[JVM_FLAG_ADDRESS]), &value,
					1) &&
			       value;
	return false;
}

static char *find_problem(const struct jvm_layout *layout)
{
	if (layout->version < JVM_OLDEST || layout->version > JVM_NEWEST)
		return g_strdup_printf("it is HotSpot %u, and this spctl reads %u to %u",
				       layout->version, JVM_OLDEST, JVM_NEWEST);
	for (size_t i = 0; i < G_N_ELEMENTS(wanted); i++)
		if (wanted[i].first <= layout->version && layout->version <= wanted[i].last &&
		    !layout->widths[wanted[i].id])
			return g_strdup_printf("its tables lack %s::%s", wanted[i].type,
					       wanted[i].member);
	return NULL;
}

static bool find_bias(const struct stackpulse_mapping *library, uint64_t *bias)
{
	struct elf_image *image = elf_image_open(library->file->fd);
	bool is_found = image && image->segment_count;

	if (is_found)
		*bias = library->start - library->offset + image->segments->offset -
			image->segments->address;
	elf_image_close(image);
	return is_found;
}

bool jvm_layout_read(struct jvm_layout *layout, int memory,
		     const struct stackpulse_mapping *library, char **problem)
{
	struct reading reading = { .layout = layout, .memory = memory };
	Elf64_Sym symbol;

	*layout = (struct jvm_layout){ 0 };
	if (!sp_elf_open(&reading.elf, library->file->fd) || !find_bias(library, &reading.bias) ||
	    !sp_elf_defines(&reading.elf, SHT_DYNSYM, "gHotSpotVMStructs", &symbol)) {
		*problem = sp_work_was_refused() ? NULL
						 : g_strdup("it does not export HotSpot's tables");
		return false;
	}
	jvm_open_window(&reading.rows, memory, 0, UINT64_MAX);
	jvm_open_window(&reading.strings, memory, 0, UINT64_MAX);
	read_fields(&reading, exported(&reading, "gHotSpotVMStructs"));
	read_sizes(&reading);
	layout->describes_all_code = is_flag_set(&reading, "DebugNonSafepoints");
	/* Last, so that it shows whether the process lived until all was read. */
	layout->version = jvm_get_static(layout, memory, JVM_VERSION);
	if (!layout->version || sp_work_was_refused())
		return false;
	*problem = find_problem(layout);
	return !*problem;
}

static int64_t widen(const uint8_t *bytes, int width)
{
	const unsigned int spare_bits = (WORD - abs(width)) * 8;
	uint64_t value;

	if (!width)
		return 0;
	memcpy(&value, bytes, sizeof(value));
	value <<= spare_bits;
	return width < 0 ? (int64_t)value >> spare_bits : (int64_t)(value >> spare_bits);
}

int64_t jvm_get(const struct jvm_layout *layout, const struct jvm_object *object,
		enum jvm_field field)
{
	if (layout->at[field] > sizeof(*object) - WORD)
		return 0;
	return widen(object->bytes + layout->at[field], layout->widths[field]);
}

int64_t jvm_get_static(const struct jvm_layout *layout, int memory, enum jvm_field field)
{
	uint8_t bytes[WORD] = { 0 };

	return jvm_read(memory, layout->at[field], bytes, abs(layout->widths[field]))
		       ? widen(bytes, layout->widths[field])
		       : 0;
}

uint64_t jvm_get_address(const struct jvm_layout *layout, const struct jvm_object *object,
			 enum jvm_field field, uint64_t base)
{
	return (layout->widths[field] == WORD ? 0 : base) + jvm_get(layout, object, field);
}
