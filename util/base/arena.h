/* SPDX-License-Identifier: GPL-2.0-only */
/* The one arena: zeroed, 8-byte aligned memory that never moves and is released all at once. */
#pragma once

#include <stdarg.h>

#include "util/base/memory.h"

/* A zeroed arena is empty. */
struct arena {
	struct arena_block *block;
	size_t used, size;
};

ALLOCATES void *arena__alloc(struct arena *arena, size_t size);
/* The copy is followed by a NUL, so it serves for text too. */
ALLOCATES void *arena__copy(struct arena *arena, const void *bytes, size_t size);
ALLOCATES char *arena__strdup(struct arena *arena, const char *text);
ALLOCATES char *arena__printf(struct arena *arena, const char *format, ...) PRINTF_LIKE(2, 3);
ALLOCATES char *arena__vprintf(struct arena *arena, const char *format, va_list args)
	PRINTF_LIKE(2, 0);
void arena__release(struct arena *arena);
