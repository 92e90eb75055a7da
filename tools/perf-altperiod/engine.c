// SPDX-License-Identifier: GPL-2.0-only
#include "tools/perf-altperiod/engine.h"

const struct engine *engine__for_windows(void)
{
	return &twin_engine;
}

static void plain_resume(UNUSED void *state, const struct counter_set *counters,
			 UNUSED const struct resumption *from)
{
	counter_set__enable(counters);
}

static enum sample_role plain_classify(UNUSED void *state, UNUSED struct group_sample *sample)
{
	return SAMPLE_LONG;
}

static void plain_disturb(UNUSED void *state, UNUSED const struct counter_set *counters,
			  UNUSED enum disturbance cause)
{
}

static bool plain_is_due(UNUSED const void *state)
{
	return false;
}

const struct engine plain_engine = {
	.name = "plain",
	.resume = plain_resume,
	.classify = plain_classify,
	.disturb = plain_disturb,
	.is_due = plain_is_due,
};
