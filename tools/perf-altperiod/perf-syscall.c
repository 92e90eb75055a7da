// SPDX-License-Identifier: GPL-2.0-only
#include "tools/perf-altperiod/perf-syscall.h"

#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

int perf_syscall__open(const struct perf_event_attr *attr, pid_t pid, int cpu, int group_fd,
		       unsigned long flags)
{
	struct perf_event_attr sized = *attr;

	sized.size = sizeof(sized);
	return (int)syscall(SYS_perf_event_open, &sized, pid, cpu, group_fd,
			    flags | PERF_FLAG_FD_CLOEXEC);
}

int perf_syscall__open_alternating(const struct perf_event_attr *attr,
				   const struct alternation *alternation, pid_t pid, int cpu,
				   int group_fd, unsigned long flags)
{
	enum {
		OFFSET = 136
	};
	union {
		struct perf_event_attr attr;
		u8 bytes[OFFSET + sizeof(*alternation)];
	} extended = { .bytes = { 0 } };

	extended.attr = *attr;
	extended.attr.size = sizeof(extended.bytes);
	memcpy(extended.bytes + OFFSET, alternation, sizeof(*alternation));
	return (int)syscall(SYS_perf_event_open, &extended, pid, cpu, group_fd,
			    flags | PERF_FLAG_FD_CLOEXEC);
}

int perf_syscall__ioctl(int fd, unsigned long request, unsigned long argument)
{
	return ioctl(fd, request, argument);
}

ssize_t perf_syscall__read(int fd, u64 *values, size_t count)
{
	return read(fd, values, count * sizeof(*values));
}

struct perf_event_mmap_page *perf_syscall__mmap(int fd, size_t size)
{
	void *base = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	return base == MAP_FAILED ? NULL : base;
}
