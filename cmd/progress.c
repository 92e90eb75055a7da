// SPDX-License-Identifier: GPL-2.0-only
#include "cmd/progress.h"

#include <time.h>

static double seconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

struct progress progress__begin(const struct reader *reader, bool wanted)
{
	return (struct progress){ .reader = reader,
				  .wanted = wanted && isatty(STDERR_FILENO),
				  .due = seconds() + 1 };
}

void progress__update(struct progress *progress)
{
	u64 done, total;

	if (seconds() < progress->due)
		return;
	progress->due = seconds() + 0.2;
	progress->shown = true;
	reader__progress(progress->reader, &done, &total);
	fprintf(stderr, "\r\033[KReading: %.0f MB", (double)done / 1e6);
	if (total)
		fprintf(stderr, ", %.0f%%", 100.0 * (double)done / (double)total);
}

void progress__end(struct progress *progress)
{
	if (progress->shown)
		fputs("\r\033[K", stderr);
	progress->shown = false;
}
