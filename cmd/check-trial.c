// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <math.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "cmd/check.h"
#include "cmd/session.h"
#include "util/analysis/sorting.h"
#include "util/output/columns.h"
#include "util/output/grid.h"
#include "util/workloads/counting.h"

#define TOLERANCE 0.10
/* Of the recording's length, for each workload and metric, before it and again after. */
#define COUNTING_SHARE 0.04

struct truth {
	double totals[TRIAL_METRICS_MAX][2];
};

struct truths {
	ARRAY(struct truth) of_workload;
};

static int count_metric(const struct trial *trial, size_t metric, const struct pmu_list *cores,
			double seconds, struct truths *truths, struct error *err)
{
	CLEANUP(event_list__release) struct event_list list = { 0 };
	struct workload_state *state;
	int result = 0;

	if (event_list__parse(&list, trial->metrics[metric].events, err) ||
	    event_list__bind_cores(&list, cores, err))
		return -1;
	state = workload_state__new(err);
	if (!state)
		return -1;
	for (size_t i = 0; !result && i < trial->workloads->count; i++)
		result = bundled_workload__count(
			&trial->workloads->workloads[i], state, seconds * COUNTING_SHARE,
			list.groups.items[0].events.items,
			array__at(&truths->of_workload, i)->totals[metric], err);
	workload_state__free(state);
	return result;
}

static int count_alone(const struct trial *trial, const struct pmu_list *cores, double seconds,
		       struct truths *truths, struct error *err)
{
	for (size_t i = 0; i < TRIAL_METRICS_MAX && trial->metrics[i].name; i++) {
		if (count_metric(trial, i, cores, seconds, truths, err))
			return -1;
	}
	return 0;
}

/* Runs `record` itself, as a user would, with its messages among our output. */
static int record_into(int fd, const struct trial *trial, double seconds, struct error *err)
{
	AUTO_FREE char *self = realpath("/proc/self/exe", NULL);
	AUTO_FREE char *time = xasprintf("--time=%g", seconds);
	AUTO_FREE char *workload = xasprintf("--workload=%s", trial->workloads->name);
	AUTO_FREE char *events = trial->events ? xasprintf("--event=%s", trial->events) : NULL;
	char *argv[11] = { self, "record", "-N", "--output=-" }, **next = &argv[4];
	posix_spawn_file_actions_t actions;
	int status = 0;
	pid_t pid;

	if (!self)
		return error__set_errno(err, "cannot find this program in /proc");
	if (events)
		*next++ = events;
	memcpy(next, (char *[]){ "--", self, "check", workload, time }, 5 * sizeof(*next));
	fflush(stdout);
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
	posix_spawn_file_actions_adddup2(&actions, fd, STDOUT_FILENO);
	errno = posix_spawn(&pid, self, &actions, NULL, argv, environ);
	posix_spawn_file_actions_destroy(&actions);
	if (errno || waitpid(pid, &status, 0) < 0)
		return error__set_errno(err, "cannot run %s", self);
	return status ? error__set(err, "the recording failed.") : 0;
}

static int analyse(int fd, const struct trial *trial, struct sorting *sorting, struct error *err)
{
	AUTO_FREE char *path = xasprintf("/proc/self/fd/%d", fd);
	CLEANUP(session_options__release) struct session_options options = { .input = path };
	CLEANUP(session__free_at_exit) struct session *session = NULL;
	struct view *view = &sorting->view;

	if (trial->definition && metric_requests__add(&options.metrics, trial->definition, err))
		return -1;
	session = session__run(&options, &view, 1, err);
	return session ? 0 : -1;
}

static struct figure find_figure(const struct table *table, const char *symbol, u32 metric)
{
	struct figure unseen = { 0 };

	array__for_each (row, &table->rows) {
		if (!strcmp(row->labels[0], symbol))
			return row->figures[metric];
	}
	unseen.value = NAN;
	unseen.flags = 1U << FLAG_FEW;
	return unseen;
}

static enum outcome judge(const struct figure *figure, double truth, double slack)
{
	if (isnan(figure->value))
		return OUTCOME_WITHHELD;
	if (fabs(figure->value - truth) <= MAX(TOLERANCE * truth, slack))
		return OUTCOME_RIGHT;
	return figure->low <= truth && truth <= figure->high ? OUTCOME_NOISY : OUTCOME_WRONG;
}

static void add_line(struct grid *grid, const char *const cells[6])
{
	for (size_t i = 0; i < 6; i++)
		grid__add(grid, xstrdup(cells[i]), i < 2 || i > 3);
	grid__end_line(grid);
}

static enum outcome compare_metric(const struct trial *trial, size_t index, u32 column,
				   const struct table *table, const struct truths *truths,
				   struct grid *grid)
{
	static const char *const results[] = { [OUTCOME_RIGHT] = "ok",
					       [OUTCOME_NOISY] = "too noisy to tell",
					       [OUTCOME_WITHHELD] = "withheld",
					       [OUTCOME_WRONG] = "WRONG" };
	const struct table_metric *metric = &table->metrics.items[column];
	enum outcome worst = OUTCOME_RIGHT;

	for (size_t i = 0; i < truths->of_workload.count; i++) {
		const char *symbol = trial->workloads->workloads[i].symbol;
		const double *totals = truths->of_workload.items[i].totals[index];
		double truth = totals[0] / totals[1];
		struct figure figure = find_figure(table, symbol, column);
		enum outcome outcome = judge(&figure, truth, trial->metrics[index].slack);
		char counted[CELL_SIZE], recorded[CELL_SIZE];

		add_line(grid, (const char *[]){ symbol, metric->title,
						 format__value(counted, truth, metric),
						 format__figure(recorded, &figure, metric),
						 figure.flags ? flag__name(ffs(figure.flags) - 1)
							      : method__name(figure.method),
						 results[outcome] });
		worst = MAX(worst, outcome);
	}
	return worst;
}

static enum outcome compare(const struct trial *trial, const struct table *table,
			    const struct truths *truths)
{
	CLEANUP(grid__release) struct grid grid = { 0 };
	CLEANUP(columns__release) struct columns notes;
	enum outcome worst = OUTCOME_RIGHT;

	columns__init(&notes, table, false);
	array__for_each (line, &notes.heading)
		printf("# %s\n", *line);
	add_line(&grid, (const char *[]){ "Function", "Metric", "Counted alone", "Recorded",
					  "Method", "Result" });
	for (size_t i = 0; i < TRIAL_METRICS_MAX && trial->metrics[i].name; i++) {
		struct error err;
		u32 column = table__find_metric(table, trial->metrics[i].name, &err);
		enum outcome outcome = OUTCOME_WITHHELD;

		if (column == NO_INDEX)
			check__print_text("# ", err.message);
		else
			outcome = compare_metric(trial, i, column, table, truths, &grid);
		worst = MAX(worst, outcome);
	}
	for (size_t i = 0; worst != OUTCOME_RIGHT && i < table->warnings.count; i++)
		check__print_text("# ", table->warnings.items[i]);
	putchar('\n');
	grid__write(&grid, stdout);
	return worst;
}

enum outcome trial__run(const struct trial *trial, const struct pmu_list *cores, double seconds)
{
	AUTO_CLOSE int fd = memfd_create("perf.data", MFD_CLOEXEC);
	CLEANUP(sorting__release) struct sorting sorting;
	AUTO_ARRAY struct truths truths = { 0 };
	struct error err;

	printf("\n%s\n", trial->title);
	/* Counting on both sides of the recording evens out a machine whose speed drifts. */
	if (sorting__init(&sorting, "sym", &err) ||
	    (fd < 0 && error__set_errno(&err, "cannot make a file in memory")) ||
	    count_alone(trial, cores, seconds, &truths, &err) ||
	    record_into(fd, trial, seconds, &err) ||
	    count_alone(trial, cores, seconds, &truths, &err) ||
	    analyse(fd, trial, &sorting, &err)) {
		check__print_text("  ", err.message);
		return OUTCOME_NOT_RUN;
	}
	return compare(trial, sorting.view.table, &truths);
}
