/* SPDX-License-Identifier: GPL-2.0-only */
/* A line on a terminal's stderr that says how far reading has come, once it has taken a second. */
#pragma once

#include "util/perfdata/reader.h"

struct progress {
	const struct reader *reader;
	u32 ticks;
	bool wanted, shown;
	double due;
};

struct progress progress__begin(const struct reader *reader, bool wanted);
void progress__update(struct progress *progress);
/* Wipes the line. */
void progress__end(struct progress *progress);

/* Once per record or run of samples. */
static inline void progress__tick(struct progress *progress)
{
	if (unlikely(++progress->ticks % 64 == 0) && progress->wanted)
		progress__update(progress);
}
