// SPDX-License-Identifier: GPL-2.0-only
#include "util/analysis/visits.h"

#include <math.h>

/* Visits of three windows lose a third of them; Documentation/method.md derives these limits. */
static const double MOST_LEAVING = 0.42;
static const double MOST_UNSEEN = 0.03;
static const double MIXED = 0.3; /* the least mean of k cubed that counts as mixed */

struct flow {
	double windows, leaving, length;
	double echoes[ECHOES];
};

static void add_bin(struct flow *flow, const struct bin *bin, u32 nr)
{
	double windows = bin__windows(bin, nr, ALL_WINDOWS);

	flow->windows += windows;
	flow->leaving += bin__windows(bin, nr, LEAVING);
	flow->length += windows * bin__length(bin, nr);
	for (int i = 0; i < ECHOES; i++)
		flow->echoes[i] += bin->echoes[i];
}

/* The share that leaves, each window weighed by k to this power, less `sigmas` of its noise. */
static double returning(const struct flow *flow, int power, double sigmas)
{
	double staying = 1 - flow->leaving / flow->windows, echoes = flow->echoes[power - 1];

	echoes = MAX(echoes - sigmas * sqrt(echoes), 0);
	return MIN(echoes / pow(MAX(staying, 0.5), power), flow->leaving) / flow->windows;
}

/* Whether the flow shows it by more than `sigmas` of its noise. */
static bool is_short(const struct flow *flow, double sigmas)
{
	double leaving = flow->leaving / flow->windows, unseen = returning(flow, ECHOES, sigmas);

	return leaving > MOST_LEAVING + sigmas * sqrt(0.25 / flow->windows) ||
	       unseen > 2 * MOST_UNSEEN || (unseen > MOST_UNSEEN && unseen > MIXED * leaving);
}

struct visits visits__judge(const struct ledger *ledger, u32 account, u32 first, bool varied)
{
	struct visits visits = { .first = first, .last = NR_BINS };
	struct flow flow = { 0 };

	for (const struct bin *bin = ledger__shortest(ledger, account); bin; bin = bin->longer) {
		struct flow alone = { 0 };

		if (bin->number < first)
			continue;
		add_bin(&alone, bin, ledger->nr);
		if (varied && flow.windows >= 30 && alone.windows && is_short(&alone, 1)) {
			visits.last = bin->number - 1;
			break;
		}
		add_bin(&flow, bin, ledger->nr);
	}
	if (!flow.windows)
		return visits;
	visits.is_short = is_short(&flow, 0);
	visits.leaving = flow.leaving / flow.windows;
	visits.length = flow.length / flow.windows;
	/* A few windows that show no way back do not prove that there is none. */
	visits.foreign_seen = returning(&flow, 1, 0) / 3 + visits.leaving / sqrt(flow.windows) / 3;
	visits.foreign_unseen = returning(&flow, ECHOES, 0);
	return visits;
}
