// SPDX-License-Identifier: GPL-2.0-only
#include "util/base/file.h"

#include <dirent.h>
#include <errno.h>
#include <string.h>

char *file__read(int dir, const char *path, size_t *size)
{
	AUTO_CLOSE int fd = openat(dir, path, O_RDONLY | O_CLOEXEC);
	AUTO_FREE char *bytes = NULL;
	size_t used = 0, capacity = 0;
	ssize_t got;

	if (fd < 0)
		return NULL;
	do {
		if (used + 1 >= capacity) {
			capacity = MAX(2 * capacity, 8192);
			bytes = xreallocarray(bytes, capacity, 1);
		}
		got = TEMP_FAILURE_RETRY(read(fd, bytes + used, capacity - used - 1));
		if (got < 0)
			return NULL;
		used += got;
	} while (got);
	bytes[used] = '\0';
	if (size)
		*size = used;
	return TAKE(bytes);
}

char *file__read_line(int dir, const char *path)
{
	size_t size;
	char *line = file__read(dir, path, &size);

	if (line && size && line[size - 1] == '\n')
		line[size - 1] = '\0';
	return line;
}

s64 file__read_number(int dir, const char *path, s64 otherwise)
{
	AUTO_FREE char *text = file__read(dir, path, NULL);
	char *end = NULL;
	s64 number = text ? strtoll(text, &end, 10) : 0;

	return end == text ? otherwise : number;
}

static int is_visible(const struct dirent *entry)
{
	return entry->d_name[0] != '.';
}

struct name_list file__list(int dir, const char *path, struct arena *arena)
{
	AUTO_FREE struct dirent **entries = NULL;
	int count = scandirat(dir, path, &entries, is_visible, versionsort);
	struct name_list list = { 0 };

	if (count <= 0)
		return list;
	list.items = arena__alloc(arena, count * sizeof(*list.items));
	for (; list.count < (size_t)count; list.count++) {
		list.items[list.count] = arena__strdup(arena, entries[list.count]->d_name);
		free(entries[list.count]);
	}
	return list;
}

const char *name_list__find(const struct name_list *list, const char *name)
{
	array__for_each (item, list) {
		if (!strcasecmp(*item, name))
			return *item;
	}
	return NULL;
}
