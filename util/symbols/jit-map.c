// SPDX-License-Identifier: GPL-2.0-only
#include "util/symbols/jit-map.h"

#include "util/symbols/range-map.h"
#include "util/symbols/regular-file.h"
#include "util/symbols/text-lines.h"

/* A process in a container writes to its own /tmp, under the pid that it has in there. */
static char *read_from_container(const char *path)
{
	long pid = strtol(path + strlen("/tmp/perf-"), NULL, 10);
	AUTO_FREE char *status_path = xasprintf("/proc/%ld/status", pid);
	AUTO_FREE char *inner_path = NULL;
	struct error ignored;
	size_t size;
	AUTO_FREE char *status = regular_file__read(status_path, &size, &ignored);
	char *pids = status ? strstr(status, "\nNSpid:\t") : NULL;

	if (!pids)
		return NULL;
	*strchrnul(pids + 1, '\n') = '\0';
	inner_path = xasprintf("/proc/%ld/root/tmp/perf-%s.map", pid, strrchr(pids, '\t') + 1);
	return regular_file__read(inner_path, &size, &ignored);
}

char *jit_map__read(const char *path, const char *symfs)
{
	AUTO_FREE char *moved = xasprintf("%s%s", symfs, path);
	struct error ignored;
	size_t size;
	char *text = *symfs ? regular_file__read(moved, &size, &ignored) : NULL;

	return text ?: regular_file__read(path, &size, &ignored) ?: read_from_container(path);
}

void jit_map__parse(char *text, struct symbol_table *table)
{
	ARRAY(const char *) names = { 0 };
	struct range_pool pool = { 0 };
	struct range_map code = { 0 };
	struct range range = { 0 };
	struct line line;

	for (const char *rest = first_line(text); take_line(&rest, &line);) {
		u64 start, size;

		if (line__take_hex(&line, &start) && line__take_hex(&line, &size)) {
			range_map__set(&code, &pool, start, size, names.count);
			*array__add(&names) = line.at;
			text[line.end - text] = '\0';
		}
	}
	while (range.end != UINT64_MAX) {
		range = range_map__find(&code, range.end);
		if (range.value < names.count)
			symbol_table__add(table, range.start, range.end - range.start,
					  names.items[range.value], BINDING_GLOBAL,
					  SYMBOL_FUNCTION);
	}
	range_pool__release(&pool);
	array__release(&names);
}
