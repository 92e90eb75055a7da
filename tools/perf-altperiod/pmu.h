/* SPDX-License-Identifier: GPL-2.0-only */
/* The PMUs that sysfs describes. As in perf, $SYSFS_PATH stands in for /sys. */
#pragma once

#include <linux/perf_event.h>

#include "util/base/arena.h"
#include "util/base/array.h"
#include "util/base/error.h"

struct pmu {
	const char *name;
	u32 type;
	bool core;	  /* whether it counts what a CPU executes */
	const char *cpus; /* a core PMU's, as "0-7,16"; NULL if it does not say, which means all */
	u32 max_precise;  /* 0 to 3 */
};

/* A zeroed list is empty. */
struct pmu_list {
	ARRAY(struct pmu) pmus; /* by type, so a hybrid CPU's big cores come first on x86 */
	struct arena text;
};

void pmu_list__read_all(struct pmu_list *list);
/* None on a machine without a PMU, several on a hybrid CPU. */
void pmu_list__read_cores(struct pmu_list *list);
void pmu_list__release(struct pmu_list *list);

/* NULL if there is none. Letter case is ignored. */
const struct pmu *pmu_list__find(const struct pmu_list *list, const char *name);

/* The names in the PMU's "events" or "format" directory, sorted. They live in `arena`. */
struct name_list {
	ARRAY(const char *) names;
};

void pmu__list(const struct pmu *pmu, const char *directory, struct arena *arena,
	       struct name_list *list);

/* A file of the PMU, trimmed, for the caller to free; NULL if it cannot be read. */
char *pmu__read(const struct pmu *pmu, const char *directory, const char *name);

/* Stores `value` in the bits that format/TERM names. */
int pmu__set_term(const struct pmu *pmu, const char *term, u64 value, struct perf_event_attr *attr,
		  struct error *err);
