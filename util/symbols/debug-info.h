/* SPDX-License-Identifier: GPL-2.0-only */
/* One object's line tables and inlined calls. Each unit is read when an address first needs it. */
#pragma once

#include <elfutils/libdw.h>

#include "util/symbols/search.h"
#include "util/symbols/source.h"

struct debug_info;

/* Borrows `file`, which may be NULL. Without usable DWARF, every answer is empty. */
ALLOCATES struct debug_info *debug_info__new(struct elf_file *file, struct search *search);
void debug_info__free(struct debug_info *info);

/* NULL if there is none. */
Dwarf *debug_info__dwarf(const struct debug_info *info);

/* Sets file, line and discriminator. Quicker than a stack, as it reads no inlined calls. */
bool debug_info__line(struct debug_info *info, u64 address, struct source_frame *frame);
struct source_stack debug_info__stack(struct debug_info *info, u64 address);
