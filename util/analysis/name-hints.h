/* SPDX-License-Identifier: GPL-2.0-only */
/* Which of the machine's hints about missing names are worth a table's warnings. */
#pragma once

#include "util/analysis/view.h"

/*
 * Warns of the few objects whose nameless rows are largest, and of the rest in one line if together
 * they matter. With call chains, an object without such a row may be a caller, and keeps its hint.
 */
void table__add_name_hints(struct table *table, const struct machine *machine, bool call_chains);
