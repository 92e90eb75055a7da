# SPDX-License-Identifier: GPL-2.0-only
# Brings lowdown's output to the conventions of manual pages: code in bold, examples indented, and
# minus signs that can be copied into a shell.
s/\\fC/\\fB/g
s/^\.EX$/.RS 4\n&/
s/^\.EE$/&\n.RE/
/^\./!s/\\\?-/\\-/g
