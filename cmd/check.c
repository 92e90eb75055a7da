// SPDX-License-Identifier: GPL-2.0-only
#include "cmd/check.h"

#include <argp.h>
#include <string.h>

#include "cmd/commands.h"
#include "cmd/message.h"
#include "util/base/text.h"

#define LONGEST_SECONDS 600

#define TEXT_OF(literal) #literal
#define WRITES_TO(address) "mem:" TEXT_OF(address) "/8:w/name=writes/"
#define SEPARATE_EVENTS "cycles:u,instructions:u"

static const struct trial_metric cpi = { "cpi", "{cycles,instructions}:u", 0 };
static const struct trial_metric branch_miss_rate = { "branch_miss_rate",
						      "{branch-misses,branches}:u", 0.01 };

struct check_options {
	double seconds;
	struct workload_set workloads; /* to run and no more, if any */
};

static int conclude(int status, const char *verdict, const char *options)
{
	printf("\nVerdict: %s\n", verdict);
	if (options)
		printf("Recommended: perf fnmetric stat %sPROGRAM\n", options);
	return status;
}

static int conclude_in_doubt(enum outcome outcome)
{
	static const char *const verdicts[] = {
		[OUTCOME_NOISY] = "not confirmed. Check again on a quiet machine, or with a longer "
				  "--time.",
		[OUTCOME_WITHHELD] =
			"not confirmed: some figures were withheld. Check again with a "
			"longer --time.",
		[OUTCOME_WRONG] = "some figures are wrong on this machine. If it was quiet, please "
				  "report this output.",
		[OUTCOME_NOT_RUN] = "not confirmed: the workloads could not be measured.",
	};

	return conclude(EXIT_FAILURE, verdicts[outcome], "");
}

static bool has_event(const struct group_plan *group, const char *name)
{
	array__for_each (event, &group->events) {
		if (!strcmp(event->name, name))
			return true;
	}
	return false;
}

static int check_hardware(const struct plan *plan, double seconds)
{
	const struct group_plan *group = &plan->groups.items[0];
	struct trial by_default = { "Workloads in turns, recorded with no options", &cpu_workloads,
				    .metrics = { cpi } };
	const struct trial by_ratio = { "The same, from separate samples alone", &cpu_workloads,
					SEPARATE_EVENTS, .metrics = { cpi } };
	/* On a hybrid CPU, a function has a truth for each core type. */
	VISIT_CORE(visit, group->core);
	enum outcome first, second;

	if (has_event(group, "branches") && has_event(group, "branch-misses"))
		by_default.metrics[1] = branch_miss_rate;
	first = trial__run(&by_default, &plan->cores, seconds);
	if (!check__can_sample_instructions(plan)) {
		if (first != OUTCOME_RIGHT)
			return conclude_in_doubt(first);
		return conclude(EXIT_SUCCESS,
				"windows are within 10% of plain counting. Instructions cannot be "
				"sampled here,\nso functions shorter than a window get no CPI.",
				"");
	}
	second = trial__run(&by_ratio, &plan->cores, seconds);
	if (first == OUTCOME_RIGHT && second == OUTCOME_RIGHT)
		return conclude(EXIT_SUCCESS, "both methods are within 10% of plain counting.", "");
	if (first == OUTCOME_RIGHT && second == OUTCOME_WRONG)
		return conclude(EXIT_FAILURE,
				"windows are right here, but separate samples are not.",
				"--windows-only ");
	if (first == OUTCOME_WRONG && second == OUTCOME_RIGHT)
		return conclude(EXIT_FAILURE,
				"separate samples are right here, but windows are not.",
				"-e " SEPARATE_EVENTS " ");
	return conclude_in_doubt(MAX(first, second));
}

static int check_software(const struct plan *plan, double seconds)
{
	static const struct trial trial = {
		"Workloads in turns, recorded with software events",
		&fault_workloads,
		"<page-faults/period=97,alt-period=4/," WRITES_TO(WATCHED_ADDRESS) ">:uS",
		{ { "writes_per_fault", "{" WRITES_TO(WATCHED_ADDRESS) ",page-faults}:u", 0 } },
		"writes_per_fault=writes/page-faults",
	};
	enum outcome outcome = trial__run(&trial, &plan->cores, seconds);

	if (outcome != OUTCOME_RIGHT)
		return conclude_in_doubt(outcome);
	return conclude(
		EXIT_SUCCESS,
		"windows of software events are within 10% of plain counting. There is no "
		"CPI without a PMU:\nuse bare metal, or a virtual machine that is given one.",
		"");
}

static int check(double seconds)
{
	CLEANUP(plan__free_at_exit) struct plan *plan = NULL;
	struct error err;
	bool bad_request;

	check__print_machine();
	plan = plan__new(&(struct plan_request){ 0 }, &bad_request, &err);
	if (!plan) {
		conclude(EXIT_FAILURE, "this user cannot record here.", NULL);
		check__print_text("", err.message);
		return EXIT_FAILURE;
	}
	check__print_sampling(plan);
	if (plan->groups.items[0].core)
		return check_hardware(plan, seconds);
	return check_software(plan, seconds);
}

static int run_workloads(const struct check_options *options)
{
	struct error err;
	struct workload_state *state = workload_state__new(&err);

	if (!state)
		return message__failure(&err);
	workload_set__run(&options->workloads, state, options->seconds);
	workload_state__free(state);
	return EXIT_SUCCESS;
}

static int parse_seconds(const char *text, double *seconds, struct error *err)
{
	char *end;

	*seconds = strtod(text, &end);
	if (!end[strspn(end, " sS")] && *seconds > 0 && *seconds <= LONGEST_SECONDS)
		return 0;
	return error__set(err, "'%s' is not a number of seconds above 0 and up to %d.", text,
			  LONGEST_SECONDS);
}

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
	struct check_options *options = state->input;
	struct error err;
	int result;

	switch (key) {
	case 't':
		result = parse_seconds(argument, &options->seconds, &err);
		break;
	case 'w':
		result = workload_set__find(&options->workloads, text__trim(argument), &err);
		break;
	case ARGP_KEY_ARG:
		result = error__set(&err, "check takes no argument '%s'.", argument);
		break;
	default:
		return ARGP_ERR_UNKNOWN;
	}
	return result ? message__bad_option(&err) : 0;
}

int cmd_check(int argc, char **argv)
{
	static const struct argp_option own_options[] = {
		{ "time", 't', "SECONDS", 0, "CPU time for each recording (default: 2)", 0 },
		{ "workload", 'w', "NAME", 0,
		  "Only run a bundled workload, for you to measure: cpu, faults, or one of theirs",
		  0 },
		{ 0 },
	};
	static const struct argp argp = {
		.options = own_options,
		.parser = parse_option,
		.doc = "Say what this machine allows, and hold a recording of known workloads "
		       "against plain counting of each alone.",
	};
	struct check_options options = { .seconds = 2 };

	if (argp_parse(&argp, argc, argv, 0, NULL, &options))
		return EXIT_USAGE;
	return options.workloads.count ? run_workloads(&options) : check(options.seconds);
}
