// SPDX-License-Identifier: GPL-2.0-only
#include "util/analysis/metrics.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "util/base/text.h"

static const struct metric_definition builtins[] = {
	{ "cpi", "CPI", "cycles / instructions", false, NULL },
	{ "branch_miss_rate", "Branch miss", "branch-misses / branches", true, "branch" },
	{ "l1d_mpki", "L1D MPKI", "1000 * L1-dcache-load-misses / instructions", false, "cache" },
	{ "llc_mpki", "LLC MPKI", "1000 * LLC-load-misses / instructions", false, "cache" },
	{ "llc_mpki", "LLC MPKI", "1000 * cache-misses / instructions", false, "cache" },
	{ "dtlb_mpki", "dTLB MPKI", "1000 * dTLB-load-misses / instructions", false, "tlb" },
	{ "itlb_mpki", "iTLB MPKI", "1000 * iTLB-load-misses / instructions", false, "tlb" },
	{ "frontend_stalls", "Front stall", "stalled-cycles-frontend / cycles", true, "stalls" },
	{ "backend_stalls", "Back stall", "stalled-cycles-backend / cycles", true, "stalls" },
};

const struct metric_definition *metrics__builtin(size_t index)
{
	return index < ARRAY_SIZE(builtins) ? &builtins[index] : NULL;
}

static bool is_name(const char *text)
{
	for (const char *c = text; *c; c++) {
		if (!isalnum((u8)*c) && !strchr("_-.", *c))
			return false;
	}
	return *text;
}

int metric_requests__add(struct metric_requests *requests, const char *text, struct error *err)
{
	AUTO_FREE char *copy = xstrdup(text);
	char *formula = copy, *name = text__trim(strsep(&formula, "="));

	if (!formula || !is_name(name) || !*text__trim(formula))
		return error__set(err,
				  "'%s' does not define a metric.\nGive a name of letters, digits "
				  "and '_', then a formula: --metric 'ipc=instructions/cycles'",
				  text);
	array__for_each (earlier, &requests->list) {
		if (!strcasecmp(earlier->name, name))
			return error__set(err, "the metric '%s' is defined twice.", name);
	}
	name = xstrdup(name);
	*array__add(&requests->list) = (struct metric_definition){
		.name = name, .title = name, .formula = xstrdup(text__trim(formula))
	};
	return 0;
}

void metric_requests__release(struct metric_requests *requests)
{
	array__for_each (request, &requests->list) {
		free((char *)request->name);
		free((char *)request->formula);
	}
	array__release(&requests->list);
}
