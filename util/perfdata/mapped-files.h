/* SPDX-License-Identifier: GPL-2.0-only */
/* Inside the writer: the build id of each file that a recording maps. */
#pragma once

#include "util/base/hashmap.h"
#include "util/perfdata/preface.h"

/* A zeroed one is empty. */
struct mapped_files {
	struct hashmap keys; /* how a record identifies the file, then its path */
	ARRAY(struct build_id) ids;
};

/*
 * Takes an MMAP2 record, at any alignment, and puts the file's build id in place of its inode. A
 * file not seen before goes to options->identify, and gets a struct build_id_entry in `table`.
 */
void mapped_files__take(struct mapped_files *files, void *record,
			const struct writer_options *options, struct bytes *table);
void mapped_files__release(struct mapped_files *files);
