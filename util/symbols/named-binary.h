/* SPDX-License-Identifier: GPL-2.0-only */
/* The binary that the user named in symbol_options.binary, which may be a vmlinux. */
#pragma once

#include "util/symbols/machine.h"

/* Whether a recorded object is that build. Several may be, and their addresses then agree. */
bool machine__is_named_binary(const struct machine *machine, u32 object);

/*
 * Call it after the last sample. Fails unless one was located in that build, and says whether the
 * recording has another build of it or none. Returns the object's number in `object`.
 */
int machine__find_named_binary(const struct machine *machine, u32 *object, struct error *err);

/* Whether its symbol table has this name, for code or data. */
bool machine__named_binary_has(const struct machine *machine, const char *symbol);
