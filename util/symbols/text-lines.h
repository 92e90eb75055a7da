/* SPDX-License-Identifier: GPL-2.0-only */
/* Cuts the lines of a kallsyms file or a JIT map into fields, in place. */
#pragma once

#include <ctype.h>
#include <string.h>

#include "util/base/text.h"

/* Skips the byte order mark that some editors add. */
static inline char *first_line(char *text)
{
	return strncmp(text, "\xef\xbb\xbf", 3) ? text : text + 3;
}

/* The next line without its surrounding space, or NULL at the end. */
static inline char *take_line(char **text)
{
	char *line = *text, *end;

	if (!*line)
		return NULL;
	end = strchrnul(line, '\n');
	*text = *end ? end + 1 : end;
	*end = '\0';
	return text__trim(line);
}

/* A hexadecimal number, with or without 0x, and the space that must follow it. */
static inline bool take_hex(char **line, u64 *value)
{
	char *digits = *line + ((*line)[0] == '0' && ((*line)[1] | ' ') == 'x' ? 2 : 0), *at;

	/* strtoull would be half the cost of loading a kernel's symbols. */
	for (at = digits, *value = 0; isxdigit((u8)*at); at++)
		*value = *value << 4 | ((*at & 0xf) + (*at >> 6) * 9);
	if (at == digits || !isblank((u8)*at))
		return false;
	while (isblank((u8)*at))
		at++;
	*line = at;
	return true;
}
