/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Copies the binaries that a recording sampled into perf's build-id cache, so that they can still
 * be named after a rebuild, or after their container has gone. Mappings and samples may come in any
 * order. Not thread-safe.
 */
#pragma once

#include "util/base/error.h"
#include "util/perfdata/records.h"

struct keeper;

/* With `all`, every mapped binary counts as sampled: stack dumps can lead to any of them. */
ALLOCATES struct keeper *keeper__new(bool all);
void keeper__free(struct keeper *keeper);
DEFINE_FREE_AT_EXIT(keeper)

/*
 * Takes each executable user mapping, as early as possible: the file is reached through the mount
 * namespace of `pid`, and held from then on without a descriptor. The mapping needs a build id or
 * an inode. Returns the file's build id, which has size 0 if there is none.
 */
struct build_id keeper__add_mapping(struct keeper *keeper, s32 pid,
				    const struct mapping_record *mapping);

/* Takes the address of each sample, and of each call chain entry and branch. Sets one bit. */
void keeper__add_address(struct keeper *keeper, u64 address);

/*
 * Appends to recording->build_ids an entry for each sampled binary, the vdso and the kernel among
 * them. The keeper owns the paths.
 */
void keeper__list(struct keeper *keeper, struct recording *recording);

/*
 * Copies those binaries, unless the cache has them. Call it once the recording is safely written.
 * A failure does not harm the recording, and deserves only a warning.
 */
int keeper__save(struct keeper *keeper, struct error *err);
