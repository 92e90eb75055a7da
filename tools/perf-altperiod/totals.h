/* SPDX-License-Identifier: GPL-2.0-only */
/* Plain counts of all that some threads and their children do, against which coverage is judged. */
#pragma once

#include <sys/types.h>

#include "tools/perf-altperiod/group-plan.h"

struct totals {
	struct perf_event_attr attr;
	bool in_events; /* of the leader; else they are in ns of running time */
	ARRAY(struct perf_evsel *) counters;
	u64 start;
};

/* Counts the group's leader if that takes nothing from the PMU. */
void totals__init(struct totals *totals, const struct group_plan *group);
void totals__release(struct totals *totals);

/* The error's code is the errno. */
int totals__add_thread(struct totals *totals, pid_t tid, bool inherit, struct error *err);

/* Forgets what has been counted so far. */
void totals__restart(struct totals *totals);
u64 totals__read(const struct totals *totals);
