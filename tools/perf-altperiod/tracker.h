/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Reports new threads, names and mappings. It has dummy events of its own, since a group misses
 * these records whenever it is disabled, and cannot be inherited.
 */
#pragma once

#include "tools/perf-altperiod/counter-set.h"
#include "tools/perf-altperiod/plan.h"

struct tracked_cpu {
	int cpu;
	int ring_fd; /* readable when the ring needs reading */
	struct ring ring;
};

/* A zeroed tracker is closed. */
struct tracker {
	struct perf_event_attr attr;
	ARRAY(struct tracked_cpu) cpus;
	ARRAY(int) fds;
};

/* Maps a ring for each CPU that is present. */
int tracker__open(struct tracker *tracker, const struct plan *plan, struct error *err);
void tracker__close(struct tracker *tracker);

/* With `inherit`, the threads and processes that it starts too. The error's code is the errno. */
int tracker__watch_thread(struct tracker *tracker, pid_t tid, bool inherit, struct error *err);
int tracker__watch_cpu(struct tracker *tracker, int cpu, struct error *err);

void tracker__drain(struct tracker *tracker, record_handler handle, void *context);
