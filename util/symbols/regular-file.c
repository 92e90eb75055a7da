// SPDX-License-Identifier: GPL-2.0-only
#include "util/symbols/regular-file.h"

#include <fcntl.h>

#include "util/base/memory.h"

enum {
	FIRST_READ_SIZE = 1 << 16,
	READ_LIMIT = 1 << 30,
};

int regular_file__open(const char *path, struct stat *status, struct error *err)
{
	int fd;

	if (stat(path, status))
		return error__set_errno(err, "cannot open %s", path);
	if (!S_ISREG(status->st_mode))
		return error__set(err, "%s is not a regular file", path);
	/* The flags keep it harmless if something else has just taken the file's place. */
	fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	return fd < 0 ? error__set_errno(err, "cannot open %s", path) : fd;
}

char *read_to_end(int fd, const char *path, size_t *size, struct error *err)
{
	AUTO_FREE char *bytes = NULL;
	size_t capacity = 0;
	struct stat status;
	size_t expected = fstat(fd, &status) ? 0 : status.st_size;

	for (*size = 0; MAX(*size, expected) <= READ_LIMIT;) {
		ssize_t got;

		if (*size == capacity) {
			capacity = MAX(2 * capacity, expected + FIRST_READ_SIZE);
			bytes = xreallocarray(bytes, capacity, 1);
		}
		got = read(fd, bytes + *size, capacity - *size);
		if (got < 0) {
			error__set_errno(err, "cannot read %s", path);
			return NULL;
		}
		if (!got) {
			bytes[*size] = '\0';
			return TAKE(bytes);
		}
		*size += got;
	}
	error__set(err, "%s is over the limit of 1 GiB", path);
	return NULL;
}

char *regular_file__read(const char *path, size_t *size, struct error *err)
{
	struct stat status;
	AUTO_CLOSE int fd = regular_file__open(path, &status, err);

	return fd < 0 ? NULL : read_to_end(fd, path, size, err);
}
