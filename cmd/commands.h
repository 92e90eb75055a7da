/* SPDX-License-Identifier: GPL-2.0-only */
/* The subcommands. argv[0] is "perf fnmetric NAME"; each returns the exit status. */
#pragma once

#define COMMAND __attribute__((weak)) int

COMMAND cmd_annotate(int argc, char **argv);
COMMAND cmd_check(int argc, char **argv);
COMMAND cmd_diff(int argc, char **argv);
COMMAND cmd_export(int argc, char **argv);
COMMAND cmd_list(int argc, char **argv);
COMMAND cmd_record(int argc, char **argv);
COMMAND cmd_report(int argc, char **argv);
COMMAND cmd_script(int argc, char **argv);
COMMAND cmd_stat(int argc, char **argv);
