/* SPDX-License-Identifier: GPL-2.0-only */
/* Events as the user names them, parsed into what perf_event_open needs. */
#pragma once

#include <linux/perf_event.h>

#include "util/base/arena.h"
#include "util/base/array.h"
#include "util/base/error.h"

struct event_spec {
	/* What selects the event: type, configs, breakpoint, exclude_*, precise_ip, pinned... */
	struct perf_event_attr attr;
	const char *name;      /* for the file and for messages: "cycles", or the name= term */
	const char *modifiers; /* its own and its group's, as typed; "" for none */
	bool levels_given;     /* whether a modifier chose among u, k and h */
	bool precise_max;      /* the P modifier */
	u64 period;	       /* 0 where not given, as are the next two */
	u64 alt_period;	       /* below period */
	u64 alt_period_jitter; /* the most by which a window may exceed alt_period */
};

/* An event outside braces is a group of one. The first event leads. */
struct event_group {
	ARRAY(struct event_spec) events;
};

/* A zeroed list is empty. */
struct event_list {
	ARRAY(struct event_group) groups;
	struct arena names;
};

/* Appends the groups in one -e argument. An error echoes it with a caret under the fault. */
int event_list__parse(struct event_list *list, const char *text, struct error *err);
void event_list__release(struct event_list *list);
