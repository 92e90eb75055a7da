/* SPDX-License-Identifier: GPL-2.0-only */
/* The parts of `check`. Each prints its own section of the output. */
#pragma once

#include "tools/perf-altperiod/plan.h"
#include "util/workloads/workloads.h"

/* Lines of untrusted text: the first behind `lead`, the others under the first. */
void check__print_text(const char *lead, const char *text);

/* The machine, its settings, and what it allows this user. */
void check__print_machine(void);
/* What an interrupt costs, and what `record` makes of that. `plan` is the default one. */
void check__print_sampling(const struct plan *plan);

/* Whether each overflow of instructions gives a sample, as it does not on some emulators. */
bool check__can_sample_instructions(const struct plan *plan);

enum {
	TRIAL_METRICS_MAX = 2
};

/* A recording of workloads that take turns, held against plain counting of each alone. */
struct trial {
	const char *title;
	const struct workload_set *workloads;
	const char *events; /* for record's -e, or NULL for its default */
	struct trial_metric {
		const char *name;   /* in the report */
		const char *events; /* the group of its numerator and denominator */
		double slack;	    /* an error that passes however small the truth is */
	} metrics[TRIAL_METRICS_MAX];
	const char *definition; /* for report's --metric, or NULL */
};

/* From best to worst. */
enum outcome {
	OUTCOME_RIGHT,
	OUTCOME_NOISY, /* off by more than is allowed, yet the interval holds the truth */
	OUTCOME_WITHHELD,
	OUTCOME_WRONG,
	OUTCOME_NOT_RUN,
};

/* Records for `seconds` of CPU time, and gives the worst outcome of any figure. */
enum outcome trial__run(const struct trial *trial, const struct pmu_list *cores, double seconds);
