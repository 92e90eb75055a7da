/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The system calls of perf_event and nothing more, so that a test can stand in for a kernel that
 * we do not have. All fail as the calls do, with errno.
 */
#pragma once

#include <linux/perf_event.h>
#include <sys/types.h>

#include "util/base/types.h"

/* Sets attr's size. The descriptor is closed on exec. */
int perf_syscall__open(const struct perf_event_attr *attr, pid_t pid, int cpu, int group_fd,
		       unsigned long flags);

/* What follows the attr in a kernel with alt-period. In events; a period of 0 means none. */
struct alternation {
	u64 period;
	u64 jitter; /* the most by which a period is lengthened */
};

int perf_syscall__open_alternating(const struct perf_event_attr *attr,
				   const struct alternation *alternation, pid_t pid, int cpu,
				   int group_fd, unsigned long flags);

int perf_syscall__ioctl(int fd, unsigned long request, unsigned long argument);
ssize_t perf_syscall__read(int fd, u64 *values, size_t count);
/* NULL on failure. */
struct perf_event_mmap_page *perf_syscall__mmap(int fd, size_t size);
