// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Reads the MD5 sums in the header of a line table, which DWARF 5 has and libdw passes over. */
#include <dwarf.h>

#include "symbol/bytes.h"
#include "symbol/internal.h"

#define MD5_SIZE 16

/* Takes all that is left at a form whose size it does not know. */
static struct bytes take_value(struct bytes *header, uint64_t form, size_t offset_size)
{
	switch (form) {
	case DW_FORM_string:
		return take(header, strnlen((const char *)header->next, header->left) + 1);
	case DW_FORM_strp:
	case DW_FORM_line_strp:
	case DW_FORM_strp_sup:
	case DW_FORM_GNU_strp_alt:
		return take(header, offset_size);
	case DW_FORM_udata:
		take_leb128(header, false);
		return take(header, 0);
	case DW_FORM_data1:
		return take(header, 1);
	case DW_FORM_data2:
		return take(header, 2);
	case DW_FORM_data4:
		return take(header, 4);
	case DW_FORM_data8:
		return take(header, 8);
	case DW_FORM_data16:
		return take(header, MD5_SIZE);
	default:
		return take(header, header->left);
	}
}

/* rustc writes zeros for a file whose sum it lacks. */
static char *describe_sum(const uint8_t *sum)
{
	struct symbol_build_id id = symbol_build_id(sum, MD5_SIZE);

	return memcmp(sum, (uint8_t[MD5_SIZE]){ 0 }, MD5_SIZE) ? symbol_build_id_text(&id)
							       : g_strdup("");
}

/* A list of folders or files: the layout of an entry, and then the entries. */
static void read_list(struct bytes *header, size_t offset_size, GPtrArray *sums)
{
	uint64_t fields = take_fixed(header, 1), count;
	struct bytes layout = *header;

	for (uint64_t i = 0; i < 2 * fields; i++)
		take_leb128(header, false);
	for (count = take_leb128(header, false); count && fields && header->left; count--) {
		struct bytes rest = layout;

		for (uint64_t i = 0; i < fields; i++) {
			uint64_t meaning = take_leb128(&rest, false);
			uint64_t form = take_leb128(&rest, false);
			struct bytes value = take_value(header, form, offset_size);

			if (meaning == DW_LNCT_MD5 && form == DW_FORM_data16 &&
			    value.left == MD5_SIZE)
				g_ptr_array_add(sums, describe_sum(value.next));
		}
	}
}

GPtrArray *lines_checksums(const Elf_Data *section, uint64_t offset)
{
	struct bytes table = bytes_from((struct bytes){ section->d_buf, section->d_size }, offset);
	size_t offset_size = take_fixed(&table, 4) == UINT32_MAX ? 8 : 4;
	GPtrArray *sums = g_ptr_array_new_with_free_func(g_free);
	struct bytes header;

	take(&table, offset_size == 8 ? 8 : 0);
	if (take_fixed(&table, 2) != 5)
		return sums;
	take(&table, 2); /* the sizes of addresses and segments */
	header = take(&table, take_fixed(&table, offset_size));
	take(&header, 5);			   /* how the program counts addresses and lines */
	take(&header, take_fixed(&header, 1) - 1); /* its opcodes' operands */
	read_list(&header, offset_size, sums);	   /* folders have no sums */
	read_list(&header, offset_size, sums);
	return sums;
}
