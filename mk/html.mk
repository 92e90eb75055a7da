# SPDX-License-Identifier: GPL-2.0-only
# The assembler embeds the page's files, which the compiler's list of dependencies misses.

$(BUILD)/util/output/html.o: $(wildcard util/output/html/*)
