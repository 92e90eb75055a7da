// SPDX-License-Identifier: GPL-2.0-only
#include "cmd/message.h"

#include <errno.h>
#include <stdarg.h>
#include <string.h>

#include "util/base/text.h"

static void print_lines(char *text)
{
	const char *prefix = "perf fnmetric: ";

	for (char *line; (line = strsep(&text, "\n")); prefix = "") {
		AUTO_FREE char *printable = text__printable(line);

		fprintf(stderr, "%s%s\n", prefix, printable);
	}
}

void message__notice(const char *format, ...)
{
	char text[4096];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	print_lines(text);
}

int message__failure(const struct error *err)
{
	message__notice("%s", err->message);
	return EXIT_FAILURE;
}

int message__usage(const struct error *err)
{
	message__failure(err);
	return EXIT_USAGE;
}

int message__bad_option(const struct error *err)
{
	message__failure(err);
	return EINVAL;
}
