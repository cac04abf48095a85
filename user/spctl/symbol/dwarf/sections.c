// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Sections that are stored compressed. This runs in a child, whose end frees the memory. */
#include <lzma.h>
#include <zstd.h>

#include "symbol/internal.h"
#include "symbol/stash.h"

#define UNPACK_STEP (1u << 16)

/* libdw inflates every section that it knows, and these are often a third of the work. */
static bool is_needless(const char *name)
{
	static const char *const kinds[] = { "_loc",	  "_loclists", "_macro",  "_macinfo",
					     "_pubnames", "_frame",    "_aranges" };

	for (size_t i = 0; name && i < G_N_ELEMENTS(kinds); i++)
		if (g_str_has_suffix(name, kinds[i]))
			return true;
	return false;
}

static void take_expanded(Elf_Data *data, GElf_Shdr *header, const void *bytes, size_t size)
{
	data->d_buf = (void *)bytes;
	data->d_size = header->sh_size = size;
	data->d_type = ELF_T_BYTE;
	header->sh_flags &= ~SHF_COMPRESSED;
}

/* libelf learnt zstd only in version 0.189. */
static bool expand_zstd(Elf *elf, Elf_Data *data, GElf_Shdr *header, size_t size)
{
	size_t skipped = gelf_fsize(elf, ELF_T_CHDR, 1, EV_CURRENT);
	void *bytes = g_malloc(size);

	if (ZSTD_decompress(bytes, size, (const char *)data->d_buf + skipped,
			    data->d_size - skipped) != size) {
		g_free(bytes);
		return false;
	}
	take_expanded(data, header, bytes, size);
	return true;
}

static void expand(Elf *elf, Elf_Scn *section, GElf_Shdr *header)
{
	GElf_Chdr compression;
	const void *bytes;
	Elf_Data *data;
	uint64_t key;
	size_t size;

	if (!gelf_getchdr(section, &compression))
		return;
	data = elf_getdata(section, NULL);
	key = stash_key(data->d_buf, data->d_size);
	bytes = stash_find(key, &size);
	if (bytes) {
		take_expanded(data, header, bytes, size);
	} else if (compression.ch_type == ELFCOMPRESS_ZSTD) {
		if (expand_zstd(elf, data, header, compression.ch_size))
			stash_put(key, data->d_buf, data->d_size);
	} else if (key && elf_compress(section, 0, 0) > 0) {
		gelf_getshdr(section, header);
		data = elf_getdata(section, NULL);
		if (data && data->d_buf)
			stash_put(key, data->d_buf, data->d_size);
	}
}

/* Mapping spares reading the units that no sample is in, but would keep compressed bytes too. */
static Elf_Cmd best_access(const struct elf_image *image)
{
	GElf_Shdr header;
	bool is_plain = gelf_getshdr(elf_image_section(image, ".debug_info"), &header) &&
			!(header.sh_flags & SHF_COMPRESSED);

	return is_plain ? ELF_C_READ_MMAP : ELF_C_READ;
}

Elf *sections_open_dwarf(const struct located *file)
{
	Elf *elf = elf_begin(file->fd, best_access(file->image), NULL);
	Elf_Scn *section = NULL;
	GElf_Shdr header;
	size_t names;

	if (elf_getshdrstrndx(elf, &names))
		return elf;
	while ((section = elf_nextscn(elf, section)) && gelf_getshdr(section, &header)) {
		if (is_needless(elf_strptr(elf, names, header.sh_name)))
			header.sh_type = SHT_NOBITS;
		else
			expand(elf, section, &header);
		gelf_update_shdr(section, &header);
	}
	return elf;
}

const Elf_Data *sections_find_expanded(Dwarf *dwarf, const char *kind)
{
	struct elf_image image = { .elf = dwarf_getelf(dwarf) };
	g_autofree char *name = g_strconcat(".debug_", kind, NULL);
	g_autofree char *old_name = g_strconcat(".zdebug_", kind, NULL);
	const Elf_Data *data = elf_getdata(
		elf_image_section(&image, name) ?: elf_image_section(&image, old_name), NULL);

	return data && data->d_buf ? data : NULL;
}

Elf *sections_unpack_symbols(const struct elf_image *image)
{
	const Elf_Data *packed = elf_rawdata(elf_image_section(image, ".gnu_debugdata"), NULL);
	lzma_stream stream = LZMA_STREAM_INIT;
	char *bytes = NULL;
	lzma_ret status;

	if (!packed || !packed->d_buf)
		return NULL;
	status = lzma_stream_decoder(&stream, UINT64_MAX, 0);
	stream.next_in = packed->d_buf;
	stream.avail_in = packed->d_size;
	while (status == LZMA_OK) {
		stream.avail_out = stream.total_out + UNPACK_STEP;
		bytes = g_realloc(bytes, stream.total_out + stream.avail_out);
		stream.next_out = (uint8_t *)bytes + stream.total_out;
		status = lzma_code(&stream, LZMA_FINISH);
	}
	lzma_end(&stream);
	if (status == LZMA_STREAM_END)
		return elf_memory(bytes, stream.total_out);
	g_free(bytes);
	return NULL;
}
