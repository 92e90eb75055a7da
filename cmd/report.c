// SPDX-License-Identifier: GPL-2.0-only
#include "cmd/report.h"

#include <string.h>
#include <strings.h>

#include "cmd/commands.h"
#include "cmd/destination.h"
#include "cmd/message.h"
#include "util/analysis/sorting.h"
#include "util/base/text.h"
#include "util/output/formats.h"

static void write_text(FILE *out, const struct table *table, const struct report_options *options)
{
	output__text(out, table, options->raw);
}

static void write_json(FILE *out, const struct table *table,
		       UNUSED const struct report_options *options)
{
	output__json(out, table);
}

static void write_csv(FILE *out, const struct table *table,
		      UNUSED const struct report_options *options)
{
	output__csv(out, table);
}

static const struct report_format {
	const char *name;
	void (*write)(FILE *out, const struct table *table, const struct report_options *options);
} formats[] = {
	{ "text", write_text },
	{ "json", write_json },
	{ "csv", write_csv },
};

int report__run(const struct report_options *options)
{
	const struct report_format *format = options->format ?: &formats[0];
	CLEANUP(session__free_at_exit) struct session *session = NULL;
	CLEANUP(sorting__release) struct sorting sorting;
	struct view *view = &sorting.view;
	struct destination destination;
	struct error err;

	if (sorting__init(&sorting, options->sort ?: "dso,sym", &err))
		return message__usage(&err);
	session = session__run(&options->session, &view, 1, &err);
	if (!session)
		return message__failure(&err);
	if (options->order_by && table__order_by(view->table, options->order_by, &err))
		return message__usage(&err);
	table__limit(view->table, options->least_share);
	session__print_warnings(view->table);
	if (destination__open(&destination, options->output, format == &formats[0], &err))
		return message__failure(&err);
	format->write(destination.stream, view->table, options);
	return destination__close(&destination, &err) ? message__failure(&err) : EXIT_SUCCESS;
}

enum {
	OPTION_ORDER_BY = 0x100,
	OPTION_PERCENT_LIMIT,
	OPTION_FORMAT,
	OPTION_STDIO,
	OPTION_RAW
};

static error_t choose_format(struct report_options *options, const char *name)
{
	struct error err;

	error__set(&err, "there is no format '%s'.\nThe formats are", name);
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
		if (!strcasecmp(name, formats[i].name)) {
			options->format = &formats[i];
			return 0;
		}
		error__append(&err, "%s %s", i ? "," : "", formats[i].name);
	}
	error__append(&err, ".");
	return message__bad_option(&err);
}

static error_t parse_percent(const char *text, double *share)
{
	struct error err;
	char *end;

	*share = strtod(text, &end) / 100;
	if (end != text && !end[strspn(end, " %")] && *share >= 0 && *share <= 1)
		return 0;
	error__set(&err, "'%s' is not a percentage from 0 to 100, such as 0.5.", text);
	return message__bad_option(&err);
}

static error_t parse_table_option(int key, char *argument, struct argp_state *state)
{
	struct report_options *options = state->input;

	switch (key) {
	case 's':
		options->sort = argument;
		return 0;
	case OPTION_ORDER_BY:
		options->order_by = text__trim(argument);
		return 0;
	case OPTION_PERCENT_LIMIT:
		return parse_percent(argument, &options->least_share);
	case OPTION_FORMAT:
		return choose_format(options, text__trim(argument));
	case OPTION_STDIO:
		options->format = options->format ?: &formats[0];
		return 0;
	case OPTION_RAW:
		options->raw = true;
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp_option table_options[] = {
	{ "sort", 's', "KEYS", 0,
	  "A row for each sym, dso, comm, pid, tid, cpu or srcline (default: dso,sym)", 0 },
	{ "order-by", OPTION_ORDER_BY, "METRIC", 0, "Order rows by this, not by their share", 0 },
	{ "percent-limit", OPTION_PERCENT_LIMIT, "PERCENT", 0, "Leave out smaller rows", 0 },
	{ "format", OPTION_FORMAT, "FORMAT", 0, "text, json or csv", 0 },
	{ "stdio", OPTION_STDIO, NULL, 0, "Print text", 0 },
	{ "raw", OPTION_RAW, NULL, 0, "Show figures with the interrupt's cost left in", 0 },
	{ 0 },
};

const struct argp report_table_argp = { .options = table_options, .parser = parse_table_option };

// NOLINTNEXTLINE(readability-non-const-parameter): argp sets the type
static error_t parse_option(int key, char *argument, struct argp_state *state)
{
	struct report_options *options = state->input;
	struct error err;

	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = options;
		state->child_inputs[1] = &options->session;
		return 0;
	case 'o':
		options->output = argument;
		return 0;
	case ARGP_KEY_ARG:
		error__set(&err, "report takes no argument '%s'.\nTo read that file, use: -i %s",
			   argument, argument);
		return message__bad_option(&err);
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

int cmd_report(int argc, char **argv)
{
	static const struct argp_option own_options[] = {
		{ "output", 'o', "FILE", 0, "Write the report to this file", 0 },
		{ 0 },
	};
	static const struct argp_child children[] = { { .argp = &report_table_argp },
						      { .argp = &session_argp },
						      { 0 } };
	static const struct argp argp = {
		.options = own_options,
		.parser = parse_option,
		.doc = "Show each function's share of the cycles, its CPI and its other metrics.",
		.children = children,
	};
	struct report_options options = { 0 };
	int status = EXIT_USAGE;

	if (!argp_parse(&argp, argc, argv, 0, NULL, &options))
		status = report__run(&options);
	session_options__release(&options.session);
	return status;
}
