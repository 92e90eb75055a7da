/* SPDX-License-Identifier: GPL-2.0-only */
/* A sample's call stack, from its call chain or by unwinding its stack dump. */
#pragma once

#include "util/symbols/machine.h"

enum {
	CALL_STACK_MAX = 1024
};

/*
 * Fills `frames`, innermost first, and returns how many: at least one, the sample's own location.
 * A caller's address lies inside its call instruction, so it has the call's function and line.
 */
u32 machine__call_stack(struct machine *machine, u32 thread, const struct record *record,
			struct location frames[CALL_STACK_MAX]);
