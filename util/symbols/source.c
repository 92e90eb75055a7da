// SPDX-License-Identifier: GPL-2.0-only
#include "util/symbols/source.h"

#include <string.h>

#include "util/symbols/debug-info.h"
#include "util/symbols/machine-private.h"
#include "util/symbols/regular-file.h"

static struct debug_info *debug_info_of(struct machine *machine, u32 object)
{
	return object__debug_info(machine__object(machine, object), &machine->catalog.search);
}

const char *machine__source_line(struct machine *machine, struct location location)
{
	struct hashmap *texts = &machine->source_lines;
	struct source_frame frame = { 0 };
	AUTO_FREE char *text = NULL;

	if (!debug_info__line(debug_info_of(machine, location.object), location.address, &frame))
		return NULL;
	text = xasprintf("%s:%u", basename(frame.file), frame.line);
	return hashmap__key(texts, hashmap__intern(texts, text, strlen(text)));
}

struct source_stack machine__source_stack(struct machine *machine, u32 object, u64 address)
{
	return debug_info__stack(debug_info_of(machine, object), address);
}

static void add_inlined_functions(struct machine *machine, struct object *object,
				  struct location location)
{
	struct source_stack stack =
		machine__source_stack(machine, location.object, location.address);

	for (u32 i = 0; i + 1 < stack.count; i++) {
		if (stack.frames[i].linkage_name)
			*array__add(&object->inline_lists) =
				catalog__inlined(&machine->catalog, object, &stack.frames[i]);
	}
	*array__add(&object->inline_lists) = location.function;
	*array__add(&object->inline_ends) = object->inline_lists.count;
}

u32 machine__inlined_functions(struct machine *machine, struct location location,
			       const u32 **functions)
{
	struct object *object = machine__object(machine, location.object);
	u32 index, start;

	/* So that an object without DWARF need not remember anything. */
	if (!debug_info__dwarf(debug_info_of(machine, location.object))) {
		machine->lone_function = location.function;
		*functions = &machine->lone_function;
		return 1;
	}
	index = hashmap__intern_u64(&object->inline_addresses, location.address);
	if (index == object->inline_ends.count)
		add_inlined_functions(machine, object, location);
	start = index ? object->inline_ends.items[index - 1] : 0;
	*functions = &object->inline_lists.items[start];
	return object->inline_ends.items[index] - start;
}

int machine__require_lines(struct machine *machine, u32 object, struct error *err)
{
	const struct object *owner = machine__object(machine, object);

	if (debug_info__dwarf(debug_info_of(machine, object)))
		return 0;
	if (owner->problem)
		return error__set(err, "no line tables for %s: %s", owner->wanted.path,
				  owner->problem);
	return error__set(err,
			  "%s has no line tables.\n"
			  "Build it with -g and record again, or install its debug package.",
			  owner->binary ? owner->binary->path : owner->wanted.path);
}

char *machine__read_source(struct machine *machine, u32 object, const char *file, struct error *err)
{
	const struct object *owner = machine__object(machine, object);
	const struct elf_file *built = owner->binary ?: owner->debug_file;
	const char *symfs = machine->catalog.search.symfs;
	AUTO_FREE char *moved = xasprintf("%s%s", symfs, file);
	bool is_under_symfs = *symfs && !access(moved, F_OK);
	const char *path = is_under_symfs ? moved : file;
	struct stat status;
	AUTO_CLOSE int fd = regular_file__open(path, &status, err);
	size_t size;

	if (fd < 0) {
		error__append(err,
			      ".\nPut the source there, or under the directory given to --symfs.");
		return NULL;
	}
	if (!status.st_size) {
		error__set(err, "%s is empty", path);
		return NULL;
	}
	/* A copy that the user put under --symfs is as new as the copying, and is taken on trust.
	 */
	if (built && !is_under_symfs && is_later(status.st_mtim, built->status.st_mtim)) {
		error__set(err,
			   "%s has changed since the binary was built.\nBuild and record again, or "
			   "put the source that was compiled under --symfs.",
			   path);
		return NULL;
	}
	return read_to_end(fd, path, &size, err);
}
