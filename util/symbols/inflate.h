/* SPDX-License-Identifier: GPL-2.0-only */
/* Distributions compress their debug files, and libdw's own unpacking is most of a short report. */
#pragma once

#include "util/symbols/elf-file.h"

/*
 * Call it before libdw sees the file. Unpacks the DWARF sections that we read, and hides the other
 * compressed ones. Any that it cannot unpack are left to libdw.
 */
void inflate_dwarf(struct elf_file *file);
