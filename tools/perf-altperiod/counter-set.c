// SPDX-License-Identifier: GPL-2.0-only
#include "tools/perf-altperiod/counter-set.h"

#include <errno.h>

#include "tools/perf-altperiod/perf-syscall.h"
#include "tools/perf-altperiod/refusal.h"

/* `alternation` may be NULL. */
static int open_at(const struct counting_site *site, const struct perf_event_attr *attr,
		   const struct alternation *alternation, int group_fd)
{
	pid_t pid = site->cgroup_fd >= 0 ? site->cgroup_fd : site->tid;
	unsigned long flags = site->cgroup_fd >= 0 ? PERF_FLAG_PID_CGROUP : 0;

	if (alternation && alternation->period)
		return perf_syscall__open_alternating(attr, alternation, pid, site->cpu, group_fd,
						      flags);
	return perf_syscall__open(attr, pid, site->cpu, group_fd, flags);
}

static bool opens_alone(const struct counting_site *site, const struct perf_event_attr *attr)
{
	struct perf_event_attr disabled = *attr;

	disabled.disabled = 1;
	AUTO_CLOSE int fd = open_at(site, &disabled, NULL, -1);

	return fd >= 0;
}

static int explain(const struct counting_site *site, const struct perf_event_attr *attr,
		   const char *name, u32 position, struct error *err)
{
	struct open_attempt attempt = { .attr = attr,
					.name = name,
					.pid = site->tid,
					.cpu = site->cpu,
					.position = position,
					.error = errno };

	if (attempt.error == ENOENT && site->cgroup_fd >= 0) {
		error__set(err, "the cgroup has gone, or has no perf_event controller.\n"
				"On version 2, it comes with any other: echo +pids "
				">cgroup.subtree_control in the root.");
		err->code = ENOENT;
		return -1;
	}
	attempt.opens_alone = position && opens_alone(site, attr);
	return refusal__explain_open(&attempt, err);
}

int counting_site__open(const struct counting_site *site, const struct perf_event_attr *attr,
			const char *name, struct error *err)
{
	int fd = open_at(site, attr, NULL, -1);

	return fd < 0 ? explain(site, attr, name, 0, err) : fd;
}

static int open_all(struct counter_set *counters, const struct counting_site *site,
		    struct error *err)
{
	array__for_each (counter, &counters->plan->counters) {
		int fd = open_at(site, &counter->attr, &counter->alternation,
				 counters->count ? counters->fds[0] : -1);

		if (fd < 0)
			return explain(site, &counter->attr, counter->event->name, counters->count,
				       err);
		counters->fds[counters->count++] = fd;
	}
	return 0;
}

static int share_ring(struct counter_set *counters, u32 pages, struct error *err)
{
	if (ring__map(&counters->ring, counters->fds[0], pages, err))
		return -1;
	for (u32 i = 0; i < counters->count; i++) {
		const struct counter_plan *counter = &counters->plan->counters.items[i];
		int fd = counters->fds[i];

		if (!counter->attr.sample_period)
			continue;
		if (perf_syscall__ioctl(fd, PERF_EVENT_IOC_ID, (uintptr_t)&counters->ids[i]) ||
		    (i && perf_syscall__ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, counters->fds[0])))
			return error__set_errno(err, "cannot direct the samples of %s to a ring",
						counter->event->name);
	}
	return 0;
}

int counter_set__open(struct counter_set *counters, const struct group_plan *plan,
		      const struct counting_site *site, u32 pages, struct error *err)
{
	*counters = (struct counter_set){ .plan = plan };
	if (open_all(counters, site, err) || (pages && share_ring(counters, pages, err))) {
		counter_set__close(counters);
		return -1;
	}
	return 0;
}

void counter_set__close(struct counter_set *counters)
{
	ring__unmap(&counters->ring);
	/* The leader goes last: without it, the others would each start to count alone. */
	while (counters->count)
		close(counters->fds[--counters->count]);
}

void counter_set__enable(const struct counter_set *counters)
{
	perf_syscall__ioctl(counters->fds[0], PERF_EVENT_IOC_ENABLE, 0);
}

void counter_set__disable(const struct counter_set *counters)
{
	perf_syscall__ioctl(counters->fds[0], PERF_EVENT_IOC_DISABLE, 0);
}

void counter_set__set_period(const struct counter_set *counters, u32 position, u64 period)
{
	perf_syscall__ioctl(counters->fds[position], PERF_EVENT_IOC_PERIOD, (uintptr_t)&period);
}

struct group_counts counter_set__read(const struct counter_set *counters)
{
	size_t stride = sample_format__stride(&counters->plan->format);
	u64 words[sizeof(struct group_read) / sizeof(u64) + (size_t)2 * COUNTERS_MAX];
	const struct group_read *read = (const void *)words;
	struct group_counts counts = { 0 };

	if (perf_syscall__read(counters->fds[0], words, ARRAY_SIZE(words)) <= 0)
		return counts;
	counts.time_enabled = read->time_enabled;
	counts.time_running = read->time_running;
	for (size_t i = 0; i < read->count; i++) {
		counts.values[i] = read->values[i * stride];
		if (counters->plan->format.counts_lost)
			counts.lost += read->values[i * stride + 1];
	}
	return counts;
}
