/* SPDX-License-Identifier: GPL-2.0-only */
/* A kernel's own list of its functions, in the format of /proc/kallsyms or System.map. */
#pragma once

#include "util/base/error.h"
#include "util/symbols/symbol-table.h"

struct kallsyms {
	char *text;		  /* the names point into it */
	struct symbol_table core; /* not finished, so it still has every alias */
	struct symbol_table modules;
};

/* Takes `text`, which may be NULL after a failure. Fails if it gives no function an address. */
struct kallsyms *kallsyms__parse(char *text, const char *path, struct error *err);
void kallsyms__free(struct kallsyms *kallsyms);
DEFINE_FREE_AT_EXIT(kallsyms)

/* The address of a function outside the modules, or 0. */
u64 kallsyms__address(const struct kallsyms *kallsyms, const char *name);

/* "[ext4]", for a symbol in `modules`. */
const char *kallsyms__module_of(const struct symbol *symbol);
