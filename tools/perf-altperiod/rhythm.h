/* SPDX-License-Identifier: GPL-2.0-only */
/* The choice of a group's period and windows. */
#pragma once

#include "tools/perf-altperiod/calibration.h"

/* What is known of this machine for one leader. */
struct costs {
	struct calibration leader;
	struct calibration cycles; /* the same as `leader` unless that is instructions */
};

/* Whether rhythm__choose has a use for costs. Without them it takes zeros. */
bool rhythm__needs_costs(const struct event_spec *leader, bool exact_window);

/*
 * Follows the leader's terms, and fills in what they leave open. `interrupts` is how many the
 * group takes per period. Sets `*widened` if the window asked for would be swallowed.
 */
struct rhythm rhythm__choose(const struct event_spec *leader, const struct costs *costs,
			     u32 interrupts, bool exact_window, bool *widened);
