// SPDX-License-Identifier: GPL-2.0-only
#include "tools/perf-altperiod/tracker.h"

#include "tools/perf-altperiod/perf-syscall.h"
#include "tools/perf-altperiod/target.h"

enum {
	/* A quarter of what a user may lock per CPU by default. The groups need the rest. */
	RING_SIZE = 128 << 10
};

static const char name[] = "threads and mappings";

/* The ring belongs to an idle event on ourselves, so that it outlives any thread of the target. */
static int add_ring(struct tracker *tracker, const struct plan *plan, int cpu, struct error *err)
{
	struct counting_site site = { .tid = 0, .cpu = cpu, .cgroup_fd = -1 };
	struct perf_event_attr attr = tracker->attr;
	struct tracked_cpu *tracked;
	int fd;

	attr.disabled = 1;
	/* A new thread runs unsampled until we hear of it. */
	attr.watermark = !plan->format.cpu_wide;
	attr.wakeup_watermark = attr.watermark;
	fd = counting_site__open(&site, &attr, name, err);
	if (fd < 0)
		return -1;
	tracked = array__add(&tracker->cpus);
	*tracked = (struct tracked_cpu){ .cpu = cpu, .ring_fd = fd };
	return ring__map(&tracked->ring, fd, MAX(ring__pages_for(RING_SIZE), plan->ring_pages),
			 err);
}

int tracker__open(struct tracker *tracker, const struct plan *plan, struct error *err)
{
	AUTO_PUT_CPUS struct perf_cpu_map *present = cpus__read("present");
	struct perf_event_attr *attr = &tracker->attr;
	struct perf_cpu cpu;
	int index;

	*attr = (struct perf_event_attr){ .type = PERF_TYPE_SOFTWARE,
					  .config = PERF_COUNT_SW_DUMMY,
					  .exclude_kernel = 1,
					  .exclude_hv = 1 };
	sample_format__set_common(&plan->format, attr);
	perf_cpu_map__for_each_cpu (cpu, index, present) {
		if (add_ring(tracker, plan, cpu.cpu, err))
			return -1;
	}
	plan__set_tracking(plan, attr);
	return 0;
}

void tracker__close(struct tracker *tracker)
{
	array__for_each (fd, &tracker->fds)
		close(*fd);
	array__for_each (tracked, &tracker->cpus) {
		ring__unmap(&tracked->ring);
		close(tracked->ring_fd);
	}
	array__release(&tracker->fds);
	array__release(&tracker->cpus);
}

static int watch(struct tracker *tracker, const struct tracked_cpu *tracked, pid_t tid,
		 bool inherit, struct error *err)
{
	struct counting_site site = { .tid = tid, .cpu = tracked->cpu, .cgroup_fd = -1 };
	struct perf_event_attr attr = tracker->attr;
	int fd;

	attr.inherit = inherit;
	fd = counting_site__open(&site, &attr, name, err);
	if (fd < 0)
		return -1;
	*array__add(&tracker->fds) = fd;
	if (perf_syscall__ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, tracked->ring_fd))
		return error__set_errno(err, "cannot direct %s to a ring", name);
	return 0;
}

int tracker__watch_thread(struct tracker *tracker, pid_t tid, bool inherit, struct error *err)
{
	array__for_each (tracked, &tracker->cpus) {
		if (watch(tracker, tracked, tid, inherit, err))
			return -1;
	}
	return 0;
}

int tracker__watch_cpu(struct tracker *tracker, int cpu, struct error *err)
{
	array__for_each (tracked, &tracker->cpus) {
		if (tracked->cpu == cpu)
			return watch(tracker, tracked, -1, false, err);
	}
	return 0;
}

void tracker__drain(struct tracker *tracker, record_handler handle, void *context)
{
	array__for_each (tracked, &tracker->cpus)
		ring__drain(&tracked->ring, handle, context);
}
