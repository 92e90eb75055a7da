/* SPDX-License-Identifier: GPL-2.0-only */
/* The buffer through which the kernel hands over an event's records. */
#pragma once

#include <linux/perf_event.h>

#include "util/base/error.h"

/* A zeroed ring is unmapped. */
struct ring {
	struct perf_event_mmap_page *control;
	u32 pages; /* of data: a power of two */
};

/* The record is valid during the call. */
typedef void (*record_handler)(void *context, const struct perf_event_header *record);

/* The error's code is ENOBUFS where the limit on locked memory is in the way. */
int ring__map(struct ring *ring, int fd, u32 pages, struct error *err);
void ring__unmap(struct ring *ring);

/* The fewest pages that hold `bytes`. */
u32 ring__pages_for(size_t bytes);

/* Takes every record that is there, and returns how full the ring was, from 0 to 1. */
double ring__drain(struct ring *ring, record_handler handle, void *context);

/* Bytes ever written. The acquire pairs with the barrier in the kernel's perf_output_put_handle. */
static inline u64 ring__head(const struct ring *ring)
{
	return __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
}

static inline bool ring__is_empty(const struct ring *ring)
{
	return ring__head(ring) == ring->control->data_tail;
}
