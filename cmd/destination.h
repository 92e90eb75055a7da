/* SPDX-License-Identifier: GPL-2.0-only */
/* Where a command's result goes: a file, the user's pager, or standard output. */
#pragma once

#include <stdio.h>

#include "util/base/error.h"

struct destination {
	FILE *stream;
	/* Private. */
	const char *path;
	char *temporary;
	bool paged;
};

/*
 * `path` may be NULL or "-" for standard output, which goes through the pager if `page` is set and
 * it is a terminal. A file appears whole on closing or not at all, and never replaces a recording.
 */
int destination__open(struct destination *destination, const char *path, bool page,
		      struct error *err);
/* Reports any failure to write. */
int destination__close(struct destination *destination, struct error *err);
/* Leaves an earlier file as it was. Does nothing after closing, so it serves as a scope guard. */
void destination__abandon(struct destination *destination);
