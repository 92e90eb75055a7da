// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "util/base/text.h"
#include "util/output/formats.h"

struct folder {
	const struct call_paths *paths;
	ARRAY(char *) names; /* per frame, escaped */
	ARRAY(char) line;
	ARRAY(size_t) lengths; /* per node: of its line */
};

/* A semicolon would split the frame, so it is escaped as a control character is. */
static char *escape(const char *name)
{
	AUTO_FREE char *printable = text__printable(*name ? name : "[unknown]");
	char *escaped = xcalloc(strlen(printable) + 1, strlen("\\x3b")), *end = escaped;

	for (const char *c = printable; *c; c++) {
		if (*c == ';')
			end = stpcpy(end, "\\x3b");
		else
			*end++ = *c;
	}
	return escaped;
}

static void append(struct folder *folder, const char *frame)
{
	size_t start = folder->line.count, length = strlen(frame);

	array__extend(&folder->line, start + length + 1);
	memcpy(folder->line.items + start, frame, length);
	folder->line.items[start + length] = ';';
}

/* The keys that a whole stack shares become its outermost frames. */
static void append_task(struct folder *folder, u32 frame)
{
	const struct table *table = call_paths__table(folder->paths);

	for (u32 i = 0; i < table->keys.count; i++) {
		if (sort_keys__is_of_task(table, i)) {
			AUTO_FREE char *label = escape(call_paths__labels(folder->paths, frame)[i]);

			append(folder, label);
		}
	}
}

void output__folded(FILE *out, const struct call_paths *paths, double least_share, bool in_samples)
{
	const double total = call_paths__table(paths)->share_total;
	struct folder folder = { .paths = paths };
	u32 nr_nodes;
	const struct call_node *nodes = call_paths__nodes(paths, &nr_nodes);

	array__extend(&folder.lengths, nr_nodes);
	for (u32 i = 1; i < nr_nodes; i++) {
		const struct call_node *node = &nodes[i];
		char **name = array__at(&folder.names, node->frame);
		u64 count = in_samples ? node->samples
				       : (u64)MIN(rint(node->self_share * total), 0x1p63);

		folder.line.count = folder.lengths.items[node->parent];
		if (!node->parent)
			append_task(&folder, node->frame);
		*name = *name ?: escape(call_paths__name(paths, node->frame));
		append(&folder, *name);
		folder.lengths.items[i] = folder.line.count;
		if (count && node->self_share >= least_share) {
			fwrite(folder.line.items, 1, folder.line.count - 1, out);
			fprintf(out, " %" PRIu64 "\n", count);
		}
	}
	array__for_each (name, &folder.names)
		free(*name);
	array__release(&folder.names);
	array__release(&folder.line);
	array__release(&folder.lengths);
}
