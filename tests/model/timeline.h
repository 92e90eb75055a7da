/* SPDX-License-Identifier: GPL-2.0-only */
/* One thread's way through the tapes of one core type, and the counters that watch it. */
#ifndef MODEL_TIMELINE_H
#define MODEL_TIMELINE_H

#include "tape.h"

/* Rings once the counter of @event has reached @count. */
struct alarm {
	bool set;
	enum event event;
	int64_t count;
};

struct timeline {
	const struct scenario *scenario;
	struct random *random;
	struct tape *tapes; /* by phase */
	int phase;
	int64_t left_in_phase; /* instructions */
	struct stretch stretch;
	struct stretch queued[3]; /* the last plays next */
	int nr_queued;
	struct spot spot;
	struct counts on_tape; /* at the spot */
	struct counts now;     /* the counters: the program's work and what interrupts added */
};

void timeline__start(struct timeline *timeline, const struct scenario *scenario, struct tape *tapes,
		     int phase, struct random *random);
/* Accounts for the part of the last stretch that ran. */
void timeline__finish(struct timeline *timeline);

/* Runs until one of @alarms rings, and returns its number. At least one must be set. */
int timeline__run(struct timeline *timeline, const struct alarm *alarms, int nr_alarms);

/* Where the latest event happened, and where the next instruction to retire is. */
int timeline__last_function(const struct timeline *timeline);
int timeline__next_function(const struct timeline *timeline);

#endif
