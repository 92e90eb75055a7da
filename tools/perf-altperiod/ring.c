// SPDX-License-Identifier: GPL-2.0-only
#include "tools/perf-altperiod/ring.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tools/perf-altperiod/perf-syscall.h"
#include "tools/perf-altperiod/refusal.h"

static size_t mapped_size(u32 pages)
{
	return ((size_t)pages + 1) * getpagesize();
}

int ring__map(struct ring *ring, int fd, u32 pages, struct error *err)
{
	ring->control = perf_syscall__mmap(fd, mapped_size(pages));
	if (!ring->control) {
		refusal__explain_mmap(errno, mapped_size(pages), 0, err);
		if (err->code == EPERM)
			err->code = ENOBUFS;
		return -1;
	}
	ring->pages = pages;
	return 0;
}

void ring__unmap(struct ring *ring)
{
	if (ring->control)
		munmap(ring->control, mapped_size(ring->pages));
	*ring = (struct ring){ 0 };
}

u32 ring__pages_for(size_t bytes)
{
	u32 pages = 1;

	while ((size_t)pages * getpagesize() < bytes)
		pages *= 2;
	return pages;
}

static void handle_wrapped(const u8 *data, size_t offset, size_t size, record_handler handle,
			   void *context)
{
	const struct perf_event_header *record = (const void *)(data + offset);
	u64 whole[(UINT16_MAX + 1) / sizeof(u64)];
	size_t first = size - offset;

	memcpy(whole, record, first);
	memcpy((u8 *)whole + first, data, record->size - first);
	handle(context, (const void *)whole);
}

double ring__drain(struct ring *ring, record_handler handle, void *context)
{
	const u8 *data = (const u8 *)ring->control + ring->control->data_offset;
	u64 size = ring->control->data_size;
	u64 start = ring->control->data_tail;
	u64 head = ring__head(ring);

	for (u64 tail = start; tail != head;) {
		size_t offset = tail & (size - 1);
		const struct perf_event_header *record = (const void *)(data + offset);

		if (likely(offset + record->size <= size))
			handle(context, record);
		else
			handle_wrapped(data, offset, size, handle, context);
		tail += record->size;
	}
	/* The release pairs with the kernel's read of data_tail in __perf_output_begin. */
	__atomic_store_n(&ring->control->data_tail, head, __ATOMIC_RELEASE);
	return (double)(head - start) / (double)size;
}
