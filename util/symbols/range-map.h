/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Maps ranges of addresses to numbers; a later range covers whatever it overlaps. Setting and
 * finding take logarithmic time and copying takes constant time, so a process with 20,000 mappings
 * can fork as often as it likes. A zeroed map is empty.
 */
#pragma once

#include "util/base/arena.h"

struct range_map {
	struct range_node *root;
	u32 owner; /* the nodes that bear this mark are not shared, and may be changed in place */
};

/* Holds the nodes of maps that are copies of one another. A zeroed pool is empty. */
struct range_pool {
	struct arena arena;
	u64 random;
	u32 last_owner;
};

struct range {
	u64 start, end;
	u32 value; /* NO_INDEX in a gap */
};

/* A range that would pass the end of memory is cut short. */
void range_map__set(struct range_map *map, struct range_pool *pool, u64 start, u64 size, u32 value);

/* The range, or the gap, around an address. */
struct range range_map__find(const struct range_map *map, u64 address);

struct range_map range_map__copy(struct range_map *map, struct range_pool *pool);

void range_pool__release(struct range_pool *pool);
