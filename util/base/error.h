/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The one error convention. A function that can fail takes a struct error as its last argument,
 * and on failure fills it and returns -1 or NULL. The message is for the user: it starts in lower
 * case, names the cause, and gives the remedy on a second line. It may quote untrusted text, which
 * whoever prints it makes printable.
 */
#pragma once

#include "util/base/types.h"

struct error {
	int code; /* the errno behind it, or 0 */
	char message[1024];
};

/* All three return -1. */
int error__set(struct error *err, const char *format, ...) PRINTF_LIKE(2, 3);
/* Appends ": " and the description of the current errno. */
int error__set_errno(struct error *err, const char *format, ...) PRINTF_LIKE(2, 3);
/* Adds to the end of the message already there. */
int error__append(struct error *err, const char *format, ...) PRINTF_LIKE(2, 3);
