/* SPDX-License-Identifier: GPL-2.0-only */
/* Small files and directories, as in /proc and /sys. Paths are relative to `dir`, as for openat. */
#pragma once

#include <fcntl.h>

#include "util/base/arena.h"
#include "util/base/array.h"

struct name_list {
	const char **items;
	size_t count;
};

/* The whole file and a NUL, for the caller to free; or NULL and errno. `size` may be NULL. */
char *file__read(int dir, const char *path, size_t *size);

/* The same, without the final newline. */
char *file__read_line(int dir, const char *path);

/* The decimal number that the file starts with, or `otherwise`. */
s64 file__read_number(int dir, const char *path, s64 otherwise);

/* Sorted names of the entries that do not start with a dot. All of it lives in `arena`. */
struct name_list file__list(int dir, const char *path, struct arena *arena);

/* The listed name that equals `name` but for letter case, or NULL. */
const char *name_list__find(const struct name_list *list, const char *name);
