/* SPDX-License-Identifier: GPL-2.0-only */
/* A table as a stream of text. The caller checks the stream for errors. */
#pragma once

#include "util/analysis/table.h"

/* `raw` shows uncorrected values; the other formats always hold both. */
void output__text(FILE *out, const struct table *table, bool raw);
void output__json(FILE *out, const struct table *table);
void output__csv(FILE *out, const struct table *table);
