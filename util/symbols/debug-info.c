// SPDX-License-Identifier: GPL-2.0-only
#include "util/symbols/debug-info.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <string.h>

#include "util/base/hashmap.h"
#include "util/symbols/build-id.h"
#include "util/symbols/inflate.h"
#include "util/symbols/range-map.h"

#ifndef DW_AT_GNU_discriminator
#define DW_AT_GNU_discriminator 0x2136
#endif

enum {
	NESTING_LIMIT = 1024
};

struct unit {
	Dwarf_Die die;
	Dwarf_Die contents; /* the same, or its other half in a .dwo file */
	bool scopes_read;
	struct range_map code; /* to the innermost scope */
};

/* A function, or one inlined call. */
struct scope {
	Dwarf_Die die;
	u32 caller; /* NO_INDEX unless it is inlined */
	bool described;
	struct source_frame function; /* its names and declaration */
	struct source_frame call;     /* its file, line and discriminator in the caller */
};

struct debug_info {
	Dwarf *dwarf, *shared_dwarf;
	struct elf_file *shared_file;
	struct range_pool pool;
	struct range_map code; /* to units */
	ARRAY(struct unit) units;
	ARRAY(struct scope) scopes;
	ARRAY(struct source_frame) frames;
	struct hashmap paths;
};

/* Returns whether the entry has any code. */
static bool map_code(struct debug_info *info, struct range_map *map, Dwarf_Die *die, u32 value)
{
	Dwarf_Addr base, start, end;
	bool any = false;

	for (ptrdiff_t next = 0; (next = dwarf_ranges(die, next, &base, &start, &end)) > 0;) {
		/* Linkers move the functions that they discard to address 0 or 1. */
		if (start > 1 && start < end) {
			range_map__set(map, &info->pool, start, end - start, value);
			any = true;
		}
	}
	return any;
}

/* The units' own ranges serve where clang leaves .debug_aranges out, so they serve everywhere. */
static void read_units(struct debug_info *info)
{
	Dwarf_CU *cu = NULL;
	Dwarf_Die die;

	while (!dwarf_get_units(info->dwarf, cu, &cu, NULL, NULL, &die, NULL)) {
		if (die.addr && map_code(info, &info->code, &die, info->units.count))
			*array__add(&info->units) = (struct unit){ .die = die, .contents = die };
	}
}

static Dwarf *open_dwarf(struct elf_file *file)
{
	inflate_dwarf(file);
	return dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
}

/* dwz moves what several binaries share into one more file. */
static void attach_shared_file(struct debug_info *info, const struct elf_file *file,
			       struct search *search)
{
	struct wanted wanted = { .pid = -1 };
	AUTO_FREE char *beside = NULL;
	struct error ignored;
	const void *id;
	ssize_t size = dwelf_dwarf_gnu_debugaltlink(info->dwarf, &wanted.path, &id);

	if (size <= 0)
		return;
	wanted.id = build_id__of_bytes(id, size);
	if (wanted.path[0] != '/')
		wanted.path = beside = xasprintf("%.*s%s", (int)(basename(file->path) - file->path),
						 file->path, wanted.path);
	info->shared_file = search__debug_file(search, &wanted, NULL)
				    ?: search__binary(search, &wanted, &ignored);
	if (info->shared_file)
		info->shared_dwarf = open_dwarf(info->shared_file);
	if (info->shared_dwarf)
		dwarf_setalt(info->dwarf, info->shared_dwarf);
}

struct debug_info *debug_info__new(struct elf_file *file, struct search *search)
{
	struct debug_info *info = xcalloc(1, sizeof(*info));

	/* A kernel module's DWARF would have to be relocated first. */
	if (file && file->header.e_type != ET_REL)
		info->dwarf = open_dwarf(file);
	if (file && info->dwarf) {
		attach_shared_file(info, file, search);
		read_units(info);
	}
	return info;
}

void debug_info__free(struct debug_info *info)
{
	if (!info)
		return;
	dwarf_end(info->dwarf);
	dwarf_end(info->shared_dwarf);
	elf_file__free(info->shared_file);
	range_pool__release(&info->pool);
	array__release(&info->units);
	array__release(&info->scopes);
	array__release(&info->frames);
	hashmap__release(&info->paths);
	free(info);
}

Dwarf *debug_info__dwarf(const struct debug_info *info)
{
	return info->dwarf;
}

static const char *string_of(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static u32 number_of(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;
	Dwarf_Word value;

	return dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), &value) ? 0 : value;
}

static const char *whole_path(struct debug_info *info, struct unit *unit, const char *file)
{
	const char *directory =
		file && file[0] != '/' ? string_of(&unit->die, DW_AT_comp_dir) : NULL;
	AUTO_FREE char *path = NULL;

	if (!directory || directory[0] != '/')
		return file;
	path = xasprintf("%s/%s", directory, file);
	return hashmap__key(&info->paths, hashmap__intern(&info->paths, path, strlen(path)));
}

static u64 address_of_row(Dwarf_Lines *rows, size_t index)
{
	Dwarf_Addr address = 0;

	dwarf_lineaddr(dwarf_onesrcline(rows, index), &address);
	return address;
}

/* Lowers `end` to where the next row starts, whether or not there is one for this address. */
static bool find_line(struct debug_info *info, struct unit *unit, u64 address,
		      struct source_frame *frame, u64 *end)
{
	size_t count, low = 0, high;
	Dwarf_Lines *rows;
	Dwarf_Line *row;
	bool ends_sequence;
	int line;

	if (dwarf_getsrclines(&unit->die, &rows, &count))
		return false;
	for (high = count; low < high;) {
		size_t middle = (low + high) / 2;

		if (address_of_row(rows, middle) <= address)
			low = middle + 1;
		else
			high = middle;
	}
	if (low < count)
		*end = MIN(*end, address_of_row(rows, low));
	row = low ? dwarf_onesrcline(rows, low - 1) : NULL;
	if (dwarf_lineendsequence(row, &ends_sequence) || ends_sequence || dwarf_lineno(row, &line))
		return false;
	frame->file = whole_path(info, unit, dwarf_linesrc(row, NULL, NULL));
	frame->line = line;
	dwarf_linediscriminator(row, &frame->discriminator);
	return frame->file != NULL;
}

bool debug_info__line(struct debug_info *info, u64 address, struct source_frame *frame)
{
	struct range range = range_map__find(&info->code, address);

	return range.value != NO_INDEX &&
	       find_line(info, &info->units.items[range.value], address, frame, &range.end);
}

static bool may_hold_code(int tag)
{
	return tag == DW_TAG_lexical_block || tag == DW_TAG_namespace || tag == DW_TAG_module ||
	       tag == DW_TAG_structure_type || tag == DW_TAG_class_type ||
	       tag == DW_TAG_union_type || tag == DW_TAG_enumeration_type ||
	       tag == DW_TAG_subprogram;
}

/* Outer scopes are mapped first, so that inner ones cover them. */
// NOLINTNEXTLINE(misc-no-recursion): the depth is limited
static void read_scopes(struct debug_info *info, struct unit *unit, Dwarf_Die *parent, u32 outer,
			u32 depth)
{
	Dwarf_Die die;

	if (depth > NESTING_LIMIT || dwarf_child(parent, &die))
		return;
	do {
		int tag = dwarf_tag(&die);
		bool inlined = tag == DW_TAG_inlined_subroutine;
		u32 scope = info->scopes.count;

		if ((inlined || tag == DW_TAG_subprogram) &&
		    map_code(info, &unit->code, &die, scope)) {
			*array__add(&info->scopes) =
				(struct scope){ .die = die, .caller = inlined ? outer : NO_INDEX };
			read_scopes(info, unit, &die, scope, depth + 1);
		} else if (may_hold_code(tag)) {
			read_scopes(info, unit, &die,
				    tag == DW_TAG_lexical_block ? outer : NO_INDEX, depth + 1);
		}
	} while (!dwarf_siblingof(&die, &die));
}

static void read_unit_scopes(struct debug_info *info, struct unit *unit)
{
	Dwarf_Die split;
	u8 type;

	if (!dwarf_cu_info(unit->die.cu, NULL, &type, NULL, &split, NULL, NULL, NULL) &&
	    type == DW_UT_skeleton && split.addr)
		unit->contents = split;
	read_scopes(info, unit, &unit->contents, NO_INDEX, 0);
	unit->scopes_read = true;
}

/* dwarf_decl_file() takes file 0 for none, which in DWARF 5 is the unit's own. */
static const char *file_of(struct debug_info *info, struct unit *unit, Dwarf_Die *die,
			   unsigned int name)
{
	Dwarf_Attribute attribute;
	Dwarf_Files *files;
	Dwarf_Word index;
	Dwarf_Die owner;

	if (dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), &index) ||
	    !dwarf_cu_die(attribute.cu, &owner, NULL, NULL, NULL, NULL, NULL, NULL))
		return NULL;
	if (dwarf_getsrcfiles(owner.cu == unit->contents.cu ? &unit->die : &owner, &files, NULL))
		return NULL;
	return whole_path(info, unit, dwarf_filesrc(files, index, NULL, NULL));
}

static void describe(struct debug_info *info, struct unit *unit, struct scope *scope)
{
	Dwarf_Die *die = &scope->die;

	scope->function.linkage_name = string_of(die, DW_AT_linkage_name)
					       ?: string_of(die, DW_AT_MIPS_linkage_name)
						  ?: string_of(die, DW_AT_name);
	scope->function.declaration_file = file_of(info, unit, die, DW_AT_decl_file);
	scope->function.declaration_line = number_of(die, DW_AT_decl_line);
	scope->call.file = file_of(info, unit, die, DW_AT_call_file);
	scope->call.line = number_of(die, DW_AT_call_line);
	scope->call.discriminator = number_of(die, DW_AT_GNU_discriminator);
	scope->described = true;
}

struct source_stack debug_info__stack(struct debug_info *info, u64 address)
{
	struct range range = range_map__find(&info->code, address);
	struct source_stack stack = { .end = range.end };
	struct source_frame place = { 0 };
	struct unit *unit;

	if (range.value == NO_INDEX)
		return stack;
	unit = &info->units.items[range.value];
	if (!find_line(info, unit, address, &place, &stack.end))
		return stack;
	if (!unit->scopes_read)
		read_unit_scopes(info, unit);
	range = range_map__find(&unit->code, address);
	stack.end = MIN(stack.end, range.end);
	info->frames.count = 0;
	if (range.value == NO_INDEX)
		*array__add(&info->frames) = place;
	for (u32 index = range.value; index != NO_INDEX;) {
		struct scope *scope = &info->scopes.items[index];

		if (!scope->described)
			describe(info, unit, scope);
		place.linkage_name = scope->function.linkage_name;
		place.declaration_file = scope->function.declaration_file;
		place.declaration_line = scope->function.declaration_line;
		*array__add(&info->frames) = place;
		place = scope->call;
		index = scope->caller;
	}
	stack.frames = info->frames.items;
	stack.count = info->frames.count;
	return stack;
}
