/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The one hash map. It numbers its keys 0, 1, 2... in order of arrival; the caller keeps values in
 * an array under the same index. A map holds either integer keys (the _u64 calls) or byte strings,
 * never both. A zeroed map is empty.
 */
#pragma once

#include "util/base/arena.h"
#include "util/base/array.h"

struct hashmap_slot {
	u64 tag;    /* an integer key itself, or the hash of a byte string */
	u32 number; /* index + 1, or 0 in a free slot */
	u32 size;
};

struct hashmap {
	struct hashmap_slot *slots;
	u64 multiplier; /* random and odd, so that no input can be made to collide */
	u32 shift;
	u32 mask;
	u32 count;
	ARRAY(const void *) keys;
	struct arena arena;
};

static inline u32 hashmap__home(const struct hashmap *map, u64 tag)
{
	u64 mixed = tag * map->multiplier;

	return ((mixed ^ (mixed >> 32)) * 0x9e3779b97f4a7c15ULL) >> map->shift;
}

/* The key's index, or NO_INDEX. */
static inline u32 hashmap__find_u64(const struct hashmap *map, u64 key)
{
	if (unlikely(!map->slots))
		return NO_INDEX;
	for (u32 i = hashmap__home(map, key);; i = (i + 1) & map->mask) {
		if (map->slots[i].tag == key || !map->slots[i].number)
			return map->slots[i].number - 1;
	}
}

/* Starts to fetch what a look-up of the key will need. gcc drops it unless it is inlined early. */
static inline __attribute__((always_inline)) void hashmap__prefetch_u64(const struct hashmap *map,
									u64 key)
{
	if (map->slots)
		__builtin_prefetch(&map->slots[hashmap__home(map, key)]);
}

/* For a key known to be absent. */
u32 hashmap__add_u64(struct hashmap *map, u64 key);

/* The key's index. A new key gets the value that map->count had before the call. */
static inline u32 hashmap__intern_u64(struct hashmap *map, u64 key)
{
	u32 index = hashmap__find_u64(map, key);

	return likely(index != NO_INDEX) ? index : hashmap__add_u64(map, key);
}

u32 hashmap__find(const struct hashmap *map, const void *key, size_t size);
u32 hashmap__intern(struct hashmap *map, const void *key, size_t size);

/* The map's own copy of a byte string: aligned, followed by a NUL, and valid until release. */
static inline const void *hashmap__key(const struct hashmap *map, u32 index)
{
	return map->keys.items[index];
}

void hashmap__release(struct hashmap *map);
