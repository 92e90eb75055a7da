// SPDX-License-Identifier: GPL-2.0-only
#include "cmd/option-values.h"

#include <string.h>
#include <strings.h>

#include "cmd/message.h"
#include "util/base/text.h"

error_t option__format(char *text, const char *const *names, unsigned int *chosen)
{
	struct error err;

	text = text__trim(text);
	for (*chosen = 0; names[*chosen]; ++*chosen) {
		if (!strcasecmp(text, names[*chosen]))
			return 0;
	}
	error__set(&err, "there is no format '%s'.\nThe %s %s", text,
		   *chosen > 1 ? "formats are" : "only one is", names[0]);
	for (unsigned int i = 1; i < *chosen; i++)
		error__append(&err, "%s %s", names[i + 1] ? "," : " and", names[i]);
	error__append(&err, ".");
	return message__bad_option(&err);
}

error_t option__text_or_json(char *text, bool *json)
{
	static const char *const names[] = { "text", "json", NULL };
	unsigned int chosen;
	error_t status = option__format(text, names, &chosen);

	*json = chosen == 1;
	return status;
}

bool option__names_format(const char *path, const char *format)
{
	const char *dot = path ? strrchr(path, '.') : NULL;

	return dot && !strcasecmp(dot + 1, format);
}

error_t option__percent(const char *text, double most, double *fraction)
{
	struct error err;

	if (text__read_percent(text, fraction) && *fraction >= 0 && *fraction <= most)
		return 0;
	error__set(&err, "'%s' is not a percentage from 0 to %g, such as 0.5.", text, 100 * most);
	return message__bad_option(&err);
}

error_t option__stray_input(const char *command, const char *word)
{
	struct error err;

	error__set(&err, "%s takes no argument '%s'.\nTo read that file, use: -i %s", command, word,
		   word);
	return message__bad_option(&err);
}
