// SPDX-License-Identifier: GPL-2.0-only
/*
 * A treap of boundaries: each node gives the value from its address up to the next node's. Copies
 * share nodes, and a shared node is duplicated on the way to a change.
 */
#include "util/symbols/range-map.h"

#include <sys/auxv.h>

struct range_node {
	u64 address;
	struct range_node *left, *right;
	u32 value;
	u32 priority;
	u32 owner;
};

struct editor {
	struct range_pool *pool;
	u32 owner;
};

/* Unpredictable, so that no input can unbalance the tree. */
static u32 next_priority(struct range_pool *pool)
{
	if (!pool->random)
		// NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel passes an address here
		pool->random = *(const unaligned_u64 *)getauxval(AT_RANDOM);
	pool->random = pool->random * 6364136223846793005ULL + 1442695040888963407ULL;
	return pool->random >> 32;
}

static struct range_node *duplicate(struct editor editor, const struct range_node *node)
{
	struct range_node *copy = arena__alloc(&editor.pool->arena, sizeof(*copy));

	*copy = *node;
	copy->owner = editor.owner;
	return copy;
}

static struct range_node *writable(struct editor editor, struct range_node *node)
{
	return node->owner == editor.owner ? node : duplicate(editor, node);
}

static struct range_node *boundary(struct editor editor, u64 address, u32 value)
{
	struct range_node node = { .address = address, .value = value };

	node.priority = next_priority(editor.pool);
	return duplicate(editor, &node);
}

static void split(struct editor editor, struct range_node *node, u64 address,
		  struct range_node **below, struct range_node **rest)
{
	while (node) {
		node = writable(editor, node);
		if (node->address < address) {
			*below = node;
			below = &node->right;
			node = node->right;
		} else {
			*rest = node;
			rest = &node->left;
			node = node->left;
		}
	}
	*below = *rest = NULL;
}

static struct range_node *join(struct editor editor, struct range_node *low,
			       struct range_node *high)
{
	struct range_node *root, **link = &root;

	while (low && high) {
		if (low->priority > high->priority) {
			*link = writable(editor, low);
			link = &(*link)->right;
			low = *link;
		} else {
			*link = writable(editor, high);
			link = &(*link)->left;
			high = *link;
		}
	}
	*link = low ? low : high;
	return root;
}

void range_map__set(struct range_map *map, struct range_pool *pool, u64 start, u64 size, u32 value)
{
	struct editor editor = { pool, map->owner };
	u64 end = start + MIN(size, UINT64_MAX - start);
	struct range_node *below, *rest, *covered, *above;
	struct range after;

	if (start == end)
		return;
	after = range_map__find(map, end);
	split(editor, map->root, start, &below, &rest);
	split(editor, rest, end, &covered, &above);
	below = join(editor, below, boundary(editor, start, value));
	if (after.start != end)
		below = join(editor, below, boundary(editor, end, after.value));
	map->root = join(editor, below, above);
}

struct range range_map__find(const struct range_map *map, u64 address)
{
	struct range range = { .end = UINT64_MAX, .value = NO_INDEX };

	for (const struct range_node *node = map->root; node;) {
		if (node->address <= address) {
			range.start = node->address;
			range.value = node->value;
			node = node->right;
		} else {
			range.end = node->address;
			node = node->left;
		}
	}
	return range;
}

struct range_map range_map__copy(struct range_map *map, struct range_pool *pool)
{
	map->owner = ++pool->last_owner;
	return (struct range_map){ .root = map->root, .owner = ++pool->last_owner };
}

void range_pool__release(struct range_pool *pool)
{
	arena__release(&pool->arena);
}
