// SPDX-License-Identifier: GPL-2.0-only
#include "cmd/record.h"

#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>

#include "cmd/commands.h"
#include "cmd/message.h"
#include "cmd/record-summary.h"
#include "tools/perf-altperiod/sampler.h"
#include "tools/perf-altperiod/workload.h"
#include "util/base/file.h"
#include "util/symbols/keeper.h"

enum {
	/* For a workload that has been signalled to clean up, before it is told to terminate. */
	GRACE_MS = 1000,
	SIGNAL_PERF_DIED = SIGUSR1,
};

struct recorder {
	struct record_options *options;
	const struct plan *plan;
	struct workload workload;
	struct record_file file;
	struct recording_tally tally;

	int signal_fd;
	sigset_t mask_before;
	bool interrupted, recorded;
};

/* Stock perf passes no signal on to its plugin, so its death is all that we would see. */
static void stop_with_perf(void)
{
	AUTO_FREE char *path = xasprintf("/proc/%d/comm", getppid());
	AUTO_FREE char *parent = file__read_line(AT_FDCWD, path);

	if (parent && (!strcmp(parent, "perf") || !strncmp(parent, "perf_", strlen("perf_"))))
		prctl(PR_SET_PDEATHSIG, SIGNAL_PERF_DIED);
}

/* A closed pipe or a file size limit must fail the write, and not end the recorder. */
static int catch_signals(struct recorder *recorder, struct error *err)
{
	static const int caught[] = {
		SIGINT, SIGTERM, SIGCHLD, SIGPIPE, SIGXFSZ, SIGNAL_PERF_DIED
	};
	struct sigaction hangup;
	sigset_t signals;

	sigemptyset(&signals);
	for (size_t i = 0; i < ARRAY_SIZE(caught); i++)
		sigaddset(&signals, caught[i]);
	/* nohup */
	if (!sigaction(SIGHUP, NULL, &hangup) && hangup.sa_handler != SIG_IGN)
		sigaddset(&signals, SIGHUP);
	sigprocmask(SIG_BLOCK, &signals, &recorder->mask_before);
	stop_with_perf();
	recorder->signal_fd = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
	return recorder->signal_fd < 0 ? error__set_errno(err, "cannot wait for signals") : 0;
}

static void take_signals(struct recorder *recorder)
{
	struct signalfd_siginfo info;

	while (read(recorder->signal_fd, &info, sizeof(info)) > 0) {
		int number = (int)info.ssi_signo;

		recorder->interrupted |= number == SIGNAL_PERF_DIED;
		if (number != SIGINT && number != SIGTERM && number != SIGHUP)
			continue;
		/* One from the terminal has reached the workload too. */
		if (info.ssi_code != SI_KERNEL && recorder->workload.pid)
			kill(recorder->workload.pid, number);
		recorder->interrupted = true;
	}
}

/* SIGIO stays blocked: one from the sampler may be pending, and would end the process. */
static void release_signals(struct recorder *recorder)
{
	prctl(PR_SET_PDEATHSIG, 0);
	take_signals(recorder);
	close_at_exit(&recorder->signal_fd);
	sigaddset(&recorder->mask_before, SIGIO);
	sigprocmask(SIG_SETMASK, &recorder->mask_before, NULL);
}

static int await_end(struct recorder *recorder, struct sampler *sampler, struct error *err)
{
	for (;;) {
		int result = sampler__run(sampler, recorder->signal_fd, err);

		if (result <= 0)
			return result;
		take_signals(recorder);
		if (recorder->interrupted ||
		    (recorder->options->workload && workload__has_exited(&recorder->workload)))
			return 0;
	}
}

static int sample(struct recorder *recorder, struct error *err)
{
	CLEANUP(sampler__free_at_exit)
	struct sampler *sampler = sampler__new(recorder->plan, &recorder->options->target,
					       &recorder->file.output, err);

	/* An earlier recording stays as it is until the workload is known to run. */
	if (!sampler || (recorder->workload.pid && workload__start(&recorder->workload, err)) ||
	    writer__start(recorder->file.writer, err) || await_end(recorder, sampler, err))
		return -1;
	sampler__finish(sampler, &recorder->tally);
	return writer__finish(recorder->file.writer, err);
}

static void conclude(struct recorder *recorder)
{
	struct error err;

	if (!recorder->options->no_build_id_cache && keeper__save(recorder->file.keeper, &err))
		message__notice("%s", err.message);
	record_summary__print_losses(&recorder->tally, recorder->plan);
	if (!recorder->options->quiet)
		record_summary__print_closing_line(&recorder->tally, recorder->plan,
						   &recorder->file);
}

static int prepare_workload(struct recorder *recorder, struct error *err)
{
	struct record_options *options = recorder->options;
	struct target *target = &options->target;

	if (!options->workload)
		return 0;
	if (workload__prepare(&recorder->workload, options->workload,
			      options->output && !strcmp(options->output, "-"), err))
		return -1;
	target->about_to_exec = !target__is_cpu_wide(target) && !target__has_tasks(target);
	if (target->about_to_exec)
		*array__add(&target->processes.ids) = recorder->workload.pid;
	return 0;
}

/* After a whole recording. Returns the exit status. */
static int end_workload(struct recorder *recorder)
{
	struct workload *workload = &recorder->workload;

	if (recorder->interrupted) {
		workload__end(workload, GRACE_MS);
	} else if (recorder->options->target.about_to_exec) {
		/* Its events may have ended before it does: it is exiting, or became set-uid. */
		workload__wait(workload);
	} else if (!workload__has_exited(workload)) {
		/* It only set the duration, and the target has ended sooner. */
		workload__end(workload, 0);
		return EXIT_SUCCESS;
	}
	/* The shell sees only a status, and so says nothing of a crash. */
	if (workload->signal && workload->signal != SIGPIPE && !recorder->interrupted)
		message__notice("'%s' was ended by a signal: %s", workload->name,
				strsignal(workload->signal));
	return workload->status;
}

static int record_to_plan(struct recorder *recorder)
{
	struct error err;

	if (prepare_workload(recorder, &err))
		return message__failure(&err);
	recorder->recorded =
		!catch_signals(recorder, &err) &&
		!record_file__open(&recorder->file, recorder->options, recorder->plan, &err) &&
		!sample(recorder, &err);
	if (recorder->recorded)
		conclude(recorder);
	else
		message__failure(&err);
	record_file__close(&recorder->file);
	release_signals(recorder);
	if (recorder->recorded)
		return end_workload(recorder);
	workload__end(&recorder->workload, 0);
	return EXIT_FAILURE;
}

struct record_outcome record__run(struct record_options *options)
{
	struct error err;
	bool bad_request;
	CLEANUP(plan__free_at_exit)
	struct plan *plan = plan__new(&options->request, &bad_request, &err);
	struct recorder recorder = { .options = options, .plan = plan };
	int status;

	if (!plan) {
		status = bad_request ? message__usage(&err) : message__failure(&err);
		return (struct record_outcome){ .status = status };
	}
	array__for_each (notice, &plan->notices) {
		if (!options->quiet)
			message__notice("%s", *notice);
	}
	status = record_to_plan(&recorder);
	return (struct record_outcome){ status, recorder.recorded, recorder.interrupted };
}

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
	struct record_options *options = state->input;

	if (key == ARGP_KEY_INIT)
		state->child_inputs[0] = options;
	else if (key == 'o')
		options->output = argument;
	else
		return ARGP_ERR_UNKNOWN;
	return 0;
}

int cmd_record(int argc, char **argv)
{
	static const struct argp_option own_options[] = {
		{ "output", 'o', "FILE", 0, "Write to this file (perf.data), or with - to a pipe",
		  3 },
		{ 0 },
	};
	static const struct argp_child children[] = { { .argp = &record_argp }, { 0 } };
	static const struct argp argp = {
		.options = own_options,
		.parser = parse_option,
		.doc = "Sample a workload in long intervals and short windows, into perf.data.",
		.children = children,
	};
	CLEANUP(record_options__release) struct record_options options = { 0 };

	if (argp_parse(&argp, argc, argv, ARGP_IN_ORDER, NULL, &options))
		return record_options__failure(&options);
	return record__run(&options).status;
}
