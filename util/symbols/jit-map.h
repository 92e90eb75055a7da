/* SPDX-License-Identifier: GPL-2.0-only */
/* The perf-PID.map file in which a JIT compiler lists its code, a line of "START SIZE NAME" each.
 */
#pragma once

#include "util/symbols/symbol-table.h"

/* The map that a process wrote, for the caller to free, or NULL. `path` is /tmp/perf-PID.map. */
char *jit_map__read(const char *path, const char *symfs);

/* The names point into `text`. Where lines overlap, the later one counts. */
void jit_map__parse(char *text, struct symbol_table *table);
