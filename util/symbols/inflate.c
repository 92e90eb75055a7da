// SPDX-License-Identifier: GPL-2.0-only
#include "util/symbols/inflate.h"

#include <libdeflate.h>
#include <string.h>
#include <sys/mman.h>

#include "util/base/text.h"

enum {
	HUGE_PAGE = 2 << 20,
	BEST_RATIO = 1032, /* that the format allows */
};

static bool is_unread(const char *section)
{
	static const char *const unread[] = { ".debug_aranges", ".debug_loc", ".debug_mac",
					      ".debug_pub" };

	for (size_t i = 0; i < ARRAY_SIZE(unread); i++) {
		if (starts_with(section, unread[i]))
			return true;
	}
	return false;
}

/* Filling small pages would take half as long again as the unpacking. */
static void *allocate(size_t size)
{
	void *bytes;

	if (size < HUGE_PAGE / 4)
		return malloc(size);
	bytes = aligned_alloc(HUGE_PAGE, roundup(size, HUGE_PAGE));
	madvise(bytes, roundup(size, HUGE_PAGE), MADV_HUGEPAGE);
	return bytes;
}

static bool inflate_section(struct elf_file *file, Elf_Scn *section,
			    struct libdeflate_decompressor *decompressor)
{
	Elf_Data *raw = elf_rawdata(section, NULL), *data = elf_getdata(section, NULL);
	size_t skipped = gelf_fsize(file->elf, ELF_T_CHDR, 1, EV_CURRENT);
	AUTO_FREE void *bytes = NULL;
	GElf_Chdr header;

	if (!raw || !data || !gelf_getchdr(section, &header) ||
	    header.ch_type != ELFCOMPRESS_ZLIB || header.ch_size / BEST_RATIO > raw->d_size)
		return false;
	bytes = allocate(header.ch_size);
	if (!bytes ||
	    libdeflate_zlib_decompress(decompressor, (u8 *)raw->d_buf + skipped,
				       raw->d_size - skipped, bytes, header.ch_size, NULL))
		return false;
	data->d_buf = *array__add(&file->inflated) = TAKE(bytes);
	data->d_size = header.ch_size;
	data->d_type = ELF_T_BYTE;
	*raw = *data;
	return true;
}

void inflate_dwarf(struct elf_file *file)
{
	struct libdeflate_decompressor *decompressor = libdeflate_alloc_decompressor();
	GElf_Shdr header;

	for (Elf_Scn *section = NULL;
	     decompressor && (section = elf_nextscn(file->elf, section));) {
		if (!gelf_getshdr(section, &header) || !(header.sh_flags & SHF_COMPRESSED))
			continue;
		if (is_unread(elf_file__section_name(file, &header)))
			header.sh_type = SHT_NOBITS;
		else if (inflate_section(file, section, decompressor))
			header.sh_flags &= ~SHF_COMPRESSED;
		gelf_update_shdr(section, &header);
	}
	libdeflate_free_decompressor(decompressor);
}
