/* SPDX-License-Identifier: GPL-2.0-only */
/* Messages on stderr, each behind the program's name, with untrusted text made printable. */
#pragma once

#include "util/base/error.h"

enum {
	EXIT_USAGE = 129
};

/* The format has no final newline. */
void message__notice(const char *format, ...) PRINTF_LIKE(1, 2);

/* These return the exit status that goes with them: EXIT_FAILURE and EXIT_USAGE. */
int message__failure(const struct error *err);
int message__usage(const struct error *err);
/* Prints like them and returns an errno, for an argp parser to fail with. */
int message__bad_option(const struct error *err);
