// SPDX-License-Identifier: GPL-2.0-only
#include "util/perfdata/mapped-files.h"

#include <perf/event.h>
#include <string.h>
#include <sys/mman.h>

#define KERNEL_NAME "[kernel.kallsyms]"

enum {
	PATH_OFFSET = offsetof(struct perf_record_mmap2, filename),
	/* The device, inode and generation, or else the build id. */
	IDENTITY_OFFSET = offsetof(struct perf_record_mmap2, maj),
	IDENTITY_SIZE = offsetof(struct perf_record_mmap2, prot) - IDENTITY_OFFSET,
};

/* The name under which perf lists a mapping's build id, or NULL if it has none. */
static const char *listed_name(const char *path)
{
	if (!strncmp(path, KERNEL_NAME, strlen(KERNEL_NAME)))
		return KERNEL_NAME;
	return (path[0] == '/' && path[1] != '/') || !strcmp(path, "[vdso]") ? path : NULL;
}

static void list_build_id(struct bytes *table, const char *name, const struct build_id *id,
			  u16 cpumode)
{
	struct build_id_entry entry = {
		.header.misc = cpumode | BUILD_ID_MISC_HAS_SIZE,
		.pid = BUILD_ID_HOST_PID,
		.size = id->size,
	};
	size_t start;

	memcpy(entry.bytes, id->bytes, id->size);
	start = bytes__add(table, &entry, sizeof(entry));
	bytes__add(table, name, strlen(name) + 1);
	bytes__end_record(table, start);
}

static struct build_id identify(const struct perf_record_mmap2 *mapping,
				const struct writer_options *options, struct bytes *table)
{
	u16 cpumode = mapping->header.misc & PERF_RECORD_MISC_CPUMODE_MASK;
	struct mapped_file file = {
		.pid = (s32)mapping->pid,
		.path = mapping->filename,
		.start = mapping->start,
		.size = mapping->len,
	};

	if (mapping->header.misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
		file.build_id.size = MIN(mapping->build_id_size, BUILD_ID_MAX);
		memcpy(file.build_id.bytes, mapping->build_id, file.build_id.size);
	} else {
		file.inode = mapping->ino;
	}
	if (options->identify && cpumode == PERF_RECORD_MISC_USER)
		options->identify(options->context, &file);
	if (file.build_id.size)
		list_build_id(table, listed_name(file.path), &file.build_id, cpumode);
	return file.build_id;
}

static u32 intern(struct mapped_files *files, const struct perf_record_mmap2 *mapping)
{
	char key[IDENTITY_SIZE + sizeof(mapping->filename)];
	size_t length = strlen(mapping->filename);

	memcpy(key, (const char *)mapping + IDENTITY_OFFSET, IDENTITY_SIZE);
	memcpy(key + IDENTITY_SIZE, mapping->filename, length + 1);
	return hashmap__intern(&files->keys, key, IDENTITY_SIZE + length);
}

void mapped_files__take(struct mapped_files *files, void *record,
			const struct writer_options *options, struct bytes *table)
{
	struct perf_record_mmap2 mapping;
	const struct build_id *id;
	u32 index;

	memcpy(&mapping.header, record, sizeof(mapping.header));
	memcpy(&mapping, record, MIN(mapping.header.size, sizeof(mapping)));
	mapping.filename[sizeof(mapping.filename) - 1] = '\0';
	if (!(mapping.prot & PROT_EXEC) || !listed_name(mapping.filename))
		return;
	index = intern(files, &mapping);
	if (index == files->ids.count) {
		struct build_id found = identify(&mapping, options, table);

		*array__add(&files->ids) = found;
	}
	id = &files->ids.items[index];
	if (!id->size)
		return;
	mapping.header.misc |= PERF_RECORD_MISC_MMAP_BUILD_ID;
	memset((char *)&mapping + IDENTITY_OFFSET, 0, IDENTITY_SIZE);
	mapping.build_id_size = id->size;
	memcpy(mapping.build_id, id->bytes, id->size);
	memcpy(record, &mapping, PATH_OFFSET);
}

void mapped_files__release(struct mapped_files *files)
{
	hashmap__release(&files->keys);
	array__release(&files->ids);
}
