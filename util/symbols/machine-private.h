/* SPDX-License-Identifier: GPL-2.0-only */
/* The inside of a machine, for the files of this directory. */
#pragma once

#include "util/symbols/kernel.h"

enum {
	REGION_BITS = 12,
	REGION_SHIFT = 16,
};

struct thread {
	s32 pid, tid;
	u32 comm;
	u32 process;
};

struct process {
	struct range_map map; /* to machine.mappings */
	u32 version;	      /* no two address spaces with different contents have the same */
};

/* A remembered answer: in one version of an address space, these addresses are in this object. */
struct region {
	u64 start, size, bias;
	u32 version;
	u32 object;
	const struct symbol_table *symbols; /* the object's, or an empty table */
};

struct machine {
	struct hashmap thread_ids, process_ids, comms;
	ARRAY(struct thread) threads;
	ARRAY(struct process) processes;
	ARRAY(struct mapping) mappings;
	struct range_pool pool;
	u32 last_version, host_version, guest_version;

	struct catalog catalog;
	struct kernel host, guest;
	struct elf_file *named_binary;
	struct hashmap source_lines;
	u32 lone_function;

	struct region regions[1 << REGION_BITS];
};

static inline struct object *machine__object(const struct machine *machine, u32 object)
{
	return machine->catalog.objects.items[object];
}
