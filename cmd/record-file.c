// SPDX-License-Identifier: GPL-2.0-only
#include "cmd/record-file.h"

#include <perf/event.h>
#include <string.h>

#include "util/symbols/keeper.h"

static void keep_mapping(struct record_file *file, const struct perf_event_header *record)
{
	const struct perf_record_mmap2 *mmap = (const void *)record;
	struct mapping_record mapping = { .cpumode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK,
					  .executable = true };

	if (record->type != PERF_RECORD_MMAP2 || mapping.cpumode != PERF_RECORD_MISC_USER ||
	    record->misc & PERF_RECORD_MISC_MMAP_DATA)
		return;
	mapping.start = mmap->start;
	mapping.size = mmap->len;
	mapping.file_offset = mmap->pgoff;
	mapping.path = mmap->filename;
	if (record->misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
		mapping.build_id.size = MIN(mmap->build_id_size, BUILD_ID_MAX);
		memcpy(mapping.build_id.bytes, mmap->build_id, mapping.build_id.size);
	} else {
		mapping.inode = mmap->ino;
	}
	keeper__add_mapping(file->keeper, (s32)mmap->pid, &mapping);
}

static void identify(void *context, struct mapped_file *mapped)
{
	struct record_file *file = context;
	struct mapping_record mapping = { .start = mapped->start,
					  .size = mapped->size,
					  .path = mapped->path,
					  .build_id = mapped->build_id,
					  .inode = mapped->inode,
					  .cpumode = PERF_RECORD_MISC_USER,
					  .executable = true };

	if (!mapped->build_id.size)
		mapped->build_id = keeper__add_mapping(file->keeper, mapped->pid, &mapping);
}

static u64 id(void *context, u32 event, u32 series)
{
	return writer__id(((struct record_file *)context)->writer, event, series);
}

/* The writer remembers a failure, and gives it again at the end of the round. */
static void take(void *context, const struct perf_event_header *record)
{
	struct record_file *file = context;
	struct error err;

	if (unlikely(record->type != PERF_RECORD_SAMPLE))
		keep_mapping(file, record);
	writer__add(file->writer, record, &err);
}

static void take_described(void *context, const struct perf_event_header *record)
{
	struct record_file *file = context;
	struct error err;

	keep_mapping(file, record);
	writer__add_described(file->writer, record, &err);
}

static void note_address(void *context, u64 address)
{
	keeper__add_address(((struct record_file *)context)->keeper, address);
}

static int end_round(void *context, struct error *err)
{
	return writer__end_round(((struct record_file *)context)->writer, err);
}

static void declare(struct writer *writer, const struct plan *plan)
{
	CLEANUP(pmu_list__release) struct pmu_list all = { 0 };

	array__for_each (event, &plan->events) {
		struct writer_event declared = { .attr = event->attr,
						 .name = event->name,
						 .member = event->member,
						 .tracepoint_system =
							 event->spec->tracepoint_system,
						 .tracepoint_format =
							 event->spec->tracepoint_format };

		writer__add_event(writer, &declared);
	}
	pmu_list__read_all(&all);
	array__for_each (pmu, &all.pmus) {
		bool hybrid = pmu->core && plan->cores.pmus.count > 1;

		writer__add_pmu(writer, pmu->name, pmu->type, hybrid ? pmu->cpus : NULL);
	}
}

int record_file__open(struct record_file *file, const struct record_options *options,
		      const struct plan *plan, struct error *err)
{
	*file = (struct record_file){
		.output = { .context = file,
			    .series_max = WRITER_STREAMS_MAX,
			    .id = id,
			    .take = take,
			    .take_described = take_described,
			    .note_address = note_address,
			    .end_round = end_round },
		.writer_options = { .path = options->output ?: "perf.data",
				    .compression_level = options->compression_level,
				    .command_line = options->command_line,
				    .identify = identify,
				    .context = file },
		.keeper = keeper__new(plan->format.call_graph == CALL_GRAPH_DWARF),
	};
	file->writer = writer__new(&file->writer_options, err);
	if (!file->writer)
		return -1;
	declare(file->writer, plan);
	return 0;
}

void record_file__close(struct record_file *file)
{
	writer__free(file->writer);
	keeper__free(file->keeper);
}
