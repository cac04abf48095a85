// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "frame_entry.h"

#include <dwarf.h>
#include <gelf.h>
#include <glib.h>
#include <stdlib.h>

#include "unwind/state.h"

#define MAX_ENTRY_SIZE (256 << 10)
#define MAX_REGISTER 255
#define MAX_REMEMBERED 64
#define MAX_EXPRESSION_SIZE 256
#define MAX_NUMBER_SIZE 10
#define INVALID_INSTRUCTION DW_CFA_high_user
/* What libdw allocates for a file with a row, and for each byte of an expression that is used. */
#define ROW_MEMORY 4096
#define MEMORY_PER_OPERATION 48

/* Once it has failed, it stays at its end. */
struct cursor {
	const uint8_t *at, *end;
	bool failed;
};

struct common {
	uint8_t version, encoding;
	bool has_augmentation, is_signal;
	uint64_t code_factor;
	struct cursor factors; /* of code and data, and the return address's register */
	struct cursor instructions;
};

struct description {
	struct frame_entry entry;
	struct common common;
	struct cursor instructions;
};

static const uint8_t *skip(struct cursor *cursor, uint64_t size)
{
	const uint8_t *bytes = cursor->at;

	cursor->failed |= size > (uint64_t)(cursor->end - bytes);
	cursor->at = cursor->failed ? cursor->end : bytes + size;
	return cursor->failed ? NULL : bytes;
}

static uint64_t take(struct cursor *cursor, size_t size)
{
	const uint8_t *bytes = skip(cursor, size);
	uint64_t number = 0;

	if (bytes)
		memcpy(&number, bytes, size);
	return number;
}

static uint64_t take_number(struct cursor *cursor, bool is_signed)
{
	uint64_t number = 0;

	for (unsigned int shift = 0; shift < 7 * MAX_NUMBER_SIZE; shift += 7) {
		uint64_t byte = take(cursor, 1);

		number |= (byte & 0x7f) << shift;
		if (byte < 0x80)
			return is_signed && (byte & 0x40) && shift < 57 ? number | -0x80ULL << shift
									: number;
	}
	return (uintptr_t)skip(cursor, UINT64_MAX);
}

static uint64_t take_value(struct cursor *cursor, uint8_t encoding)
{
	switch (encoding & 0x0f) {
	case DW_EH_PE_absptr:
	case DW_EH_PE_udata8:
	case DW_EH_PE_sdata8:
		return take(cursor, 8);
	case DW_EH_PE_udata4:
		return take(cursor, 4);
	case DW_EH_PE_sdata4:
		return (int32_t)take(cursor, 4);
	case DW_EH_PE_udata2:
		return take(cursor, 2);
	case DW_EH_PE_sdata2:
		return (int16_t)take(cursor, 2);
	case DW_EH_PE_uleb128:
	case DW_EH_PE_sleb128:
		return take_number(cursor, encoding & DW_EH_PE_signed);
	default:
		return (uintptr_t)skip(cursor, UINT64_MAX);
	}
}

struct head {
	struct cursor body; /* empty if it is too long */
	uint64_t next;
	bool is_common;
	uint64_t common; /* an FDE's CIE */
};

static bool read_head(struct frame_section *section, uint64_t offset, struct head *head)
{
	const uint8_t *bytes = elf_window_at(&section->window, offset, 12);
	struct cursor cursor = { bytes, bytes ? bytes + 12 : NULL, !bytes };
	uint64_t length = take(&cursor, 4), id;
	size_t id_size = length == UINT32_MAX ? 8 : 4;

	if (id_size == 8)
		length = take(&cursor, 8);
	offset += id_size == 8 ? 12 : 4;
	if (!length || length > section->window.size - offset)
		return false;
	bytes = length <= MAX_ENTRY_SIZE ? elf_window_at(&section->window, offset, length) : NULL;
	head->body = (struct cursor){ bytes, bytes ? bytes + length : NULL, !bytes };
	head->next = offset + length;
	id = take(&head->body, id_size);
	head->is_common = id == (!section->is_debug_frame ? 0 : UINT64_MAX >> (64 - 8 * id_size));
	head->common = section->is_debug_frame ? id : offset - id;
	return true;
}

static bool read_augmentation(struct common *common, const char *letters, struct cursor *body)
{
	struct cursor data = { 0 };

	common->has_augmentation = *letters == 'z';
	if (common->has_augmentation) {
		uint64_t size = take_number(body, false);

		data.at = skip(body, size);
		data.end = data.at ? body->at : NULL;
		letters++;
	}
	for (; *letters; letters++) {
		if (*letters == 'R')
			common->encoding = take(&data, 1);
		else if (*letters == 'P')
			take_value(&data, take(&data, 1));
		else if (*letters == 'L')
			skip(&data, 1);
		else if (*letters == 'S')
			common->is_signal = true;
		else if (!common->has_augmentation)
			return false;
	}
	return !data.failed;
}

static bool read_common(struct frame_section *section, uint64_t offset, struct common *common)
{
	struct head head;
	struct cursor *body = &head.body;
	const char *letters;

	if (!read_head(section, offset, &head) || !head.is_common || body->failed)
		return false;
	*common = (struct common){ .version = take(body, 1) };
	letters = (const char *)skip(
		body, strnlen((const char *)body->at, MIN(body->end - body->at, 15)) + 1);
	/* Version 4 gives the sizes of an address and of a segment. */
	if (!letters || body->at[-1] || (common->version == 4 && take(body, 2) != 8))
		return false;
	common->factors.at = body->at;
	common->code_factor = take_number(body, false);
	take_number(body, true);
	if ((common->version == 1 ? take(body, 1) : take_number(body, false)) > MAX_REGISTER)
		return false;
	common->factors.end = body->at;
	if (!read_augmentation(common, letters, body))
		return false;
	common->instructions = *body;
	return !body->failed && common->version && common->version <= 4;
}

static bool describe(struct frame_section *section, uint64_t offset, struct description *found)
{
	const struct common *common = &found->common;
	struct head head;
	struct cursor *body = &head.body;
	uint64_t start, size;

	if (!read_head(section, offset, &head))
		return false;
	found->entry = (struct frame_entry){ .next = head.next };
	if (head.is_common || body->failed || !read_common(section, head.common, &found->common) ||
	    (common->encoding & 0xf0 & ~DW_EH_PE_pcrel))
		return true;
	start = common->encoding & DW_EH_PE_pcrel
			? section->address + (body->at - section->window.bytes)
			: 0;
	start += take_value(body, common->encoding);
	size = take_value(body, common->encoding);
	if (common->has_augmentation)
		skip(body, take_number(body, false));
	found->instructions = *body;
	if (!body->failed && start + size > start)
		found->entry = (struct frame_entry){ head.next, start, start + size };
	return true;
}

bool frame_entry_at(struct frame_section *section, uint64_t offset, struct frame_entry *entry)
{
	struct description found;

	if (!describe(section, offset, &found))
		return false;
	*entry = found.entry;
	return true;
}

/* A register that gets a rule, another number, a block, or so many bytes. */
static const char *const operands[0x40] = {
	[DW_CFA_nop] = "",
	[DW_CFA_set_loc] = "8",
	[DW_CFA_advance_loc1] = "1",
	[DW_CFA_advance_loc2] = "2",
	[DW_CFA_advance_loc4] = "4",
	[DW_CFA_offset_extended] = "rn",
	[DW_CFA_restore_extended] = "r",
	[DW_CFA_undefined] = "r",
	[DW_CFA_same_value] = "r",
	[DW_CFA_register] = "rn",
	[DW_CFA_remember_state] = "",
	[DW_CFA_restore_state] = "",
	[DW_CFA_def_cfa] = "nn",
	[DW_CFA_def_cfa_register] = "n",
	[DW_CFA_def_cfa_offset] = "n",
	[DW_CFA_def_cfa_expression] = "b",
	[DW_CFA_expression] = "rb",
	[DW_CFA_offset_extended_sf] = "rn",
	[DW_CFA_def_cfa_sf] = "nn",
	[DW_CFA_def_cfa_offset_sf] = "n",
	[DW_CFA_val_offset] = "rn",
	[DW_CFA_val_offset_sf] = "rn",
	[DW_CFA_val_expression] = "rb",
	[DW_CFA_AARCH64_negate_ra_state] = "",
	[DW_CFA_GNU_args_size] = "n",
	[DW_CFA_GNU_negative_offset_extended] = "rn",
};

struct check {
	bool has_plain_addresses;
	unsigned int remembered;
	size_t expression_bytes;
	uint64_t code_factor, address; /* the row that is wanted is at @address */
	uint64_t location, row_start;
};

/* Where the sound instruction at @cursor leaves the location. */
static uint64_t location_after(struct cursor cursor, const struct check *check)
{
	uint8_t code = take(&cursor, 1);
	uint64_t delta = 0;

	if (code == DW_CFA_set_loc)
		return take(&cursor, 8);
	if ((code & 0xc0) == DW_CFA_advance_loc)
		delta = code & 0x3f;
	else if (code >= DW_CFA_advance_loc1 && code <= DW_CFA_advance_loc4)
		delta = take(&cursor, 1 << (code - DW_CFA_advance_loc1));
	return check->location + delta * check->code_factor;
}

static bool skip_operand(struct cursor *cursor, char kind, struct check *check)
{
	uint64_t number;

	if (g_ascii_isdigit(kind))
		return skip(cursor, kind - '0');
	number = take_number(cursor, false);
	if (kind != 'b')
		return !cursor->failed && (kind != 'r' || number <= MAX_REGISTER);
	check->expression_bytes += MIN(number, MAX_EXPRESSION_SIZE);
	return number <= MAX_EXPRESSION_SIZE && skip(cursor, number);
}

static bool skip_instruction(struct cursor *cursor, struct check *check)
{
	uint8_t code = take(cursor, 1);
	const char *kinds = code < 0x40			     ? operands[code]
			    : (code & 0xc0) == DW_CFA_offset ? "n"
							     : "";

	check->remembered += code == DW_CFA_remember_state;
	check->remembered -= code == DW_CFA_restore_state;
	if (!kinds || check->remembered > MAX_REMEMBERED ||
	    (code == DW_CFA_set_loc && !check->has_plain_addresses))
		return false;
	for (; *kinds; kinds++)
		if (!skip_operand(cursor, *kinds, check))
			return false;
	return true;
}

/*
 * Puts those that make the wanted row. The first that is unsound is replaced by one at which libdw
 * gives up, if it gets that far.
 */
static uint8_t *put_instructions(uint8_t *to, struct cursor cursor, struct check *check)
{
	const uint8_t *first = cursor.at, *sound = first;

	while (sound < cursor.end && check->location <= check->address &&
	       skip_instruction(&cursor, check)) {
		check->location = location_after((struct cursor){ sound, cursor.at, false }, check);
		if (check->location <= check->address)
			check->row_start = MAX(check->row_start, check->location);
		sound = cursor.at;
	}
	to = mempcpy(to, first, sound - first);
	*to = sound < cursor.end ? INVALID_INSTRUCTION : DW_CFA_nop;
	return to + 1;
}

static uint8_t *end_entry(uint8_t *entry, uint32_t id, uint8_t *end)
{
	memcpy(entry, (uint32_t[]){ end - entry - 4, id }, 8);
	return end;
}

/* With plain addresses, and so free of its place in the file. */
static uint8_t *put_entries(uint8_t *section, const struct description *found, struct check *check)
{
	const struct common *common = &found->common;
	const uint64_t range[] = { found->entry.start, found->entry.end - found->entry.start };
	uint8_t *next = section + 8, *function;

	*next++ = common->version == 1 ? 1 : 3;
	next = (uint8_t *)stpcpy((char *)next, common->is_signal ? "zRS" : "zR") + 1;
	next = mempcpy(next, common->factors.at, common->factors.end - common->factors.at);
	next = mempcpy(next, (uint8_t[]){ 1, DW_EH_PE_absptr }, 2);
	function = end_entry(section, 0, put_instructions(next, common->instructions, check));
	next = mempcpy(function + 8, range, sizeof(range));
	*next++ = 0;
	check->remembered = 0;
	check->location = check->row_start = found->entry.start;
	return end_entry(function, function + 4 - section,
			 put_instructions(next, found->instructions, check));
}

/* A row, and the ELF file that libdw finds it in. */
struct row_file {
	struct frame_row row;
	Elf64_Ehdr header;
	Elf64_Shdr sections[3];
	char names[16];
	uint8_t entries[];
};

#define FILE_OFFSET(field) (offsetof(struct row_file, field) - offsetof(struct row_file, header))
#define MAX_FIXED_FIELDS 96

static void put_headers(struct row_file *file, size_t entries_size)
{
	file->header = (Elf64_Ehdr){
		.e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB,
			     EV_CURRENT },
		.e_type = ET_DYN,
		.e_machine = HAS_LINK_REGISTER ? EM_AARCH64 : EM_X86_64,
		.e_version = EV_CURRENT,
		.e_shoff = FILE_OFFSET(sections),
		.e_ehsize = sizeof(Elf64_Ehdr),
		.e_shentsize = sizeof(Elf64_Shdr),
		.e_shnum = G_N_ELEMENTS(file->sections),
		.e_shstrndx = 1,
	};
	file->sections[1] = (Elf64_Shdr){ .sh_type = SHT_STRTAB,
					  .sh_offset = FILE_OFFSET(names),
					  .sh_size = sizeof(file->names) };
	file->sections[2] = (Elf64_Shdr){ .sh_name = 1,
					  .sh_type = SHT_PROGBITS,
					  .sh_offset = FILE_OFFSET(entries),
					  .sh_size = entries_size };
	g_strlcpy(file->names + 1, ".eh_frame", sizeof(file->names) - 1);
}

struct frame_row *frame_row_new(struct frame_section *section, uint64_t offset, uint64_t address)
{
	struct description found;
	struct row_file *file;
	struct frame_row *row;
	struct check check;
	size_t size;

	if (!describe(section, offset, &found) || address < found.entry.start ||
	    address >= found.entry.end)
		return NULL;
	size = MAX_FIXED_FIELDS + (found.common.instructions.end - found.common.instructions.at) +
	       (found.instructions.end - found.instructions.at);
	file = g_malloc0(sizeof(*file) + size);
	check = (struct check){ .has_plain_addresses = found.common.encoding == DW_EH_PE_absptr,
				.code_factor = found.common.code_factor,
				.address = address };
	put_headers(file, put_entries(file->entries, &found, &check) - file->entries);

	row = &file->row;
	row->start = check.row_start;
	row->memory =
		ROW_MEMORY + size +
		MEMORY_PER_OPERATION * MIN(check.expression_bytes,
					   (REGISTER_COUNT + 1) * (size_t)MAX_EXPRESSION_SIZE);
	row->elf = elf_memory((char *)&file->header, FILE_OFFSET(entries) + size);
	row->cfi = dwarf_getcfi_elf(row->elf);
	if (!dwarf_cfi_addrframe(row->cfi, address, &row->frame))
		return row;
	row->frame = NULL;
	frame_row_free(row);
	return NULL;
}

void frame_row_free(struct frame_row *row)
{
	if (!row)
		return;
	free(row->frame);
	dwarf_cfi_end(row->cfi);
	elf_end(row->elf);
	g_free(row);
}
