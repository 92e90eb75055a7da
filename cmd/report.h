/* SPDX-License-Identifier: GPL-2.0-only */
/* The report, for the commands that end with one. */
#pragma once

#include "cmd/session.h"

/* A zeroed one has the defaults. */
struct report_options {
	struct session_options session;
	const char *sort;
	const char *order_by;
	const char *output;
	const struct report_format *format;
	double least_share;
	bool raw;
};

/* A child parser for how the table looks. It takes a struct report_options. */
extern const struct argp report_table_argp;

/* Returns the exit status. */
int report__run(const struct report_options *options);
