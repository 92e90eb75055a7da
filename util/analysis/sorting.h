/* SPDX-License-Identifier: GPL-2.0-only */
/* The view behind --sort: a row for each combination of the chosen keys. */
#pragma once

#include "util/analysis/view.h"

enum {
	SORT_KEYS_MAX = 8
};

struct sorting {
	struct view view;

	/* Private. */
	const struct sort_key *keys[SORT_KEYS_MAX];
	struct table_key columns[SORT_KEYS_MAX];
	struct hashmap rows, addresses, lines;
	ARRAY(u32) line_of_address;
};

/* `keys` is a list such as "dso,sym". Release it even if this fails. */
int sorting__init(struct sorting *sorting, const char *keys, struct error *err);
/* Frees the view's table too. */
void sorting__release(struct sorting *sorting);
