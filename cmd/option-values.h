/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Values that the options of several commands take, in any letter case and with spaces around them.
 * An error_t is for an argp parser to return: 0, or an errno after a message on what is wrong.
 */
#pragma once

#include <argp.h>
#include <stdbool.h>

/* Sets `chosen` to the format's place among the names, which end with NULL. */
error_t option__format(char *text, const char *const *names, unsigned int *chosen);
error_t option__text_or_json(char *text, bool *json);
/* Whether an output file, which may be NULL, is named like "out.FORMAT". */
bool option__names_format(const char *path, const char *format);

/* "2.5" or "2.5%", as a fraction from 0 to `most`. */
error_t option__percent(const char *text, double most, double *fraction);

/* Refuses a word that was probably meant for -i. */
error_t option__stray_input(const char *command, const char *word);
