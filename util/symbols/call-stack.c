// SPDX-License-Identifier: GPL-2.0-only
#include "util/symbols/call-stack.h"

#include "util/symbols/machine-private.h"

struct walk {
	struct machine *machine;
	u32 thread;
	struct location *frames;
	u32 count;
	bool has_user_callers;
};

/* False at the end: a user stack that has left every mapping has lost its way. */
static bool push(struct walk *walk, u16 cpumode, u64 address)
{
	struct location location = machine__locate(walk->machine, walk->thread, cpumode, address);

	if (walk->count == CALL_STACK_MAX ||
	    (cpumode == PERF_RECORD_MISC_USER &&
	     machine__object(walk->machine, location.object)->kind == OBJECT_UNKNOWN))
		return false;
	walk->frames[walk->count++] = location;
	return true;
}

static u16 cpumode_of(u64 marker)
{
	switch (marker) {
	case PERF_CONTEXT_KERNEL:
		return PERF_RECORD_MISC_KERNEL;
	case PERF_CONTEXT_HV:
		return PERF_RECORD_MISC_HYPERVISOR;
	case PERF_CONTEXT_GUEST_KERNEL:
		return PERF_RECORD_MISC_GUEST_KERNEL;
	case PERF_CONTEXT_GUEST_USER:
		return PERF_RECORD_MISC_GUEST_USER;
	default:
		return PERF_RECORD_MISC_USER;
	}
}

/* Each privilege level starts where it was interrupted, and goes on with return addresses. */
static void follow_chain(struct walk *walk, const struct sample *sample)
{
	u16 cpumode = sample__cpumode(sample);
	bool interrupted = true;

	for (u32 i = 0; i < sample->nr_callchain; i++) {
		u64 address = sample->callchain[i];
		bool is_sample =
			interrupted && cpumode == sample__cpumode(sample) &&
			(address == sample->ip || sample->misc & PERF_RECORD_MISC_EXACT_IP);

		if (address >= (u64)PERF_CONTEXT_MAX) {
			cpumode = cpumode_of(address);
			interrupted = true;
			continue;
		}
		if (!is_sample && !push(walk, cpumode, address - !interrupted))
			return;
		walk->has_user_callers |= cpumode == PERF_RECORD_MISC_USER;
		interrupted = false;
	}
}

/* perf record --call-graph lbr */
static void follow_branches(struct walk *walk, const struct sample *sample)
{
	for (size_t i = 0; i < sample->nr_branches; i++) {
		if (!push(walk, PERF_RECORD_MISC_USER, sample->branches[3 * i]))
			return;
	}
}

static void unwind(struct walk *walk, const struct record *record)
{
	struct machine *machine = walk->machine;
	struct search *search = &machine->catalog.search;
	struct unwinder unwinder;
	struct location at;

	if (!unwinder__start(&unwinder, search->recording, record))
		return;
	if (sample__cpumode(&record->sample) != PERF_RECORD_MISC_USER &&
	    !push(walk, PERF_RECORD_MISC_USER, unwinder.pc))
		return;
	at = machine__locate(machine, walk->thread, PERF_RECORD_MISC_USER, unwinder.pc);
	while (unwinder__step(&unwinder, machine__object(machine, at.object), search, at.address) &&
	       push(walk, PERF_RECORD_MISC_USER, unwinder.pc - !unwinder.interrupted))
		at = walk->frames[walk->count - 1];
}

u32 machine__call_stack(struct machine *machine, u32 thread, const struct record *record,
			struct location frames[CALL_STACK_MAX])
{
	const struct sample *sample = &record->sample;
	const struct recording *recording = machine->catalog.search.recording;
	struct walk walk = { machine, thread, frames, .count = 1 };

	frames[0] = machine__locate(machine, thread, sample__cpumode(sample), sample->ip);
	follow_chain(&walk, sample);
	if (sample->nr_branches && recording->events.items[record->event].attr.branch_sample_type &
					   PERF_SAMPLE_BRANCH_CALL_STACK)
		follow_branches(&walk, sample);
	else if (sample->user_stack_size && !walk.has_user_callers)
		unwind(&walk, record);
	return walk.count;
}
