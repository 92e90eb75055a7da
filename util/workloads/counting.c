// SPDX-License-Identifier: GPL-2.0-only
#include "util/workloads/counting.h"

#include <perf/evsel.h>
#include <perf/threadmap.h>

#include "tools/perf-altperiod/refusal.h"

struct plain_counter {
	struct perf_evsel *evsel;
	struct perf_thread_map *thread;
};

static void plain_counter__close(struct plain_counter *counter)
{
	if (counter->evsel) {
		perf_evsel__close(counter->evsel);
		perf_evsel__delete(counter->evsel);
	}
	perf_thread_map__put(counter->thread);
}

/* Counting starts at once. */
static int plain_counter__open(struct plain_counter *counter, const struct event_spec *event,
			       struct error *err)
{
	struct perf_event_attr attr = event->attr;
	struct open_attempt attempt = { .attr = &attr, .name = event->name, .cpu = -1 };

	attr.size = sizeof(attr);
	attr.sample_period = 0;
	attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	counter->evsel = perf_evsel__new(&attr);
	counter->thread = perf_thread_map__new_dummy();
	if (!counter->evsel || !counter->thread)
		return error__set_errno(err, "cannot count %s", event->name);
	perf_thread_map__set_pid(counter->thread, 0, 0);
	attempt.error = -perf_evsel__open(counter->evsel, NULL, counter->thread);
	return attempt.error ? refusal__explain_open(&attempt, err) : 0;
}

static int plain_counter__add_to(const struct plain_counter *counter,
				 const struct event_spec *event, double *total, struct error *err)
{
	struct perf_counts_values counts;

	if (perf_evsel__read(counter->evsel, 0, 0, &counts))
		return error__set_errno(err, "cannot read the count of %s", event->name);
	if (!counts.run)
		return refusal__explain_never_ran(event->name, 1, err);
	*total += (double)counts.val * (double)counts.ena / (double)counts.run;
	return 0;
}

int bundled_workload__count(const struct bundled_workload *workload, struct workload_state *state,
			    double seconds, const struct event_spec events[2], double totals[2],
			    struct error *err)
{
	const struct workload_set alone = { workload->name, workload, 1 };
	CLEANUP(plain_counter__close) struct plain_counter first = { 0 };
	CLEANUP(plain_counter__close) struct plain_counter second = { 0 };

	/* Brings its code and data in. */
	workload_set__run(&alone, state, 0);
	if (plain_counter__open(&first, &events[0], err) ||
	    plain_counter__open(&second, &events[1], err))
		return -1;
	workload_set__run(&alone, state, seconds);
	if (plain_counter__add_to(&first, &events[0], &totals[0], err))
		return -1;
	return plain_counter__add_to(&second, &events[1], &totals[1], err);
}
