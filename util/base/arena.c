// SPDX-License-Identifier: GPL-2.0-only
#include "util/base/arena.h"

#include <stdarg.h>
#include <string.h>

enum {
	FIRST_BLOCK = 512,
	LARGEST_BLOCK = 1 << 20
};

struct arena_block {
	struct arena_block *previous;
	char bytes[];
};

void *arena__alloc(struct arena *arena, size_t size)
{
	size = roundup(size, 8);
	if (!arena->block || size > arena->size - arena->used) {
		size_t usual = MIN(MAX(arena->size * 2, FIRST_BLOCK), LARGEST_BLOCK);
		struct arena_block *block;

		arena->size = MAX(size, usual);
		block = xcalloc(1, sizeof(*block) + arena->size);
		block->previous = arena->block;
		arena->block = block;
		arena->used = 0;
	}
	arena->used += size;
	return arena->block->bytes + arena->used - size;
}

void *arena__copy(struct arena *arena, const void *bytes, size_t size)
{
	void *copy = arena__alloc(arena, size + 1);

	return size ? memcpy(copy, bytes, size) : copy;
}

char *arena__strdup(struct arena *arena, const char *text)
{
	return arena__copy(arena, text, strlen(text));
}

char *arena__vprintf(struct arena *arena, const char *format, va_list args)
{
	va_list again;
	size_t size;
	char *text;

	va_copy(again, args);
	size = (size_t)vsnprintf(NULL, 0, format, again) + 1;
	va_end(again);
	text = arena__alloc(arena, size);
	vsnprintf(text, size, format, args);
	return text;
}

char *arena__printf(struct arena *arena, const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	text = arena__vprintf(arena, format, args);
	va_end(args);
	return text;
}

void arena__release(struct arena *arena)
{
	while (arena->block) {
		struct arena_block *previous = arena->block->previous;

		free(arena->block);
		arena->block = previous;
	}
	*arena = (struct arena){ 0 };
}
