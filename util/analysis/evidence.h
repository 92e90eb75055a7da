/* SPDX-License-Identifier: GPL-2.0-only */
/* The two measurements of the interrupt's cost that a recording holds. */
#pragma once

#include "util/analysis/ledger.h"

/*
 * The anchor. The long intervals give the program's true rates, and all windows together, each
 * function weighed by its long samples, must have the same once the cost is removed. `cost` is the
 * estimate so far, which only sets the weights. False if the group has no clean long interval.
 */
bool evidence__anchor(struct intercepts *anchor, const struct group *group,
		      const struct ledger *functions, const double *long_samples,
		      const double *cost);

/*
 * The slope. A function's counts rise in a line with the window's length; the line's intercept is
 * its own cost. Uses the bins from `first` to `last`. False if they are too few or too alike.
 */
bool evidence__slope(struct intercepts *slope, const struct ledger *functions, u32 function,
		     u32 first, u32 last);
