// SPDX-License-Identifier: GPL-2.0-only
#include "util/output/columns.h"
#include "util/output/formats.h"
#include "util/output/grid.h"

static void add_row(struct grid *grid, const struct columns *columns, const struct row *row)
{
	AUTO_FREE char *marks = row__marks(row, columns->table);

	array__for_each (column, &columns->list) {
		AUTO_FREE char *cell = columns__cell(columns, column, row);
		bool last = column == &columns->list.items[columns->list.count - 1];

		if (last && *marks && column->left_aligned)
			grid__add(grid, xasprintf("%s  %s", cell, marks), true);
		else
			grid__add(grid, TAKE(cell), column->left_aligned);
		if (last && !column->left_aligned)
			grid__add(grid, TAKE(marks), true);
	}
	grid__end_line(grid);
}

void output__text(FILE *out, const struct table *table, bool raw)
{
	CLEANUP(columns__release) struct columns columns;
	CLEANUP(grid__release) struct grid grid = { 0 };

	columns__init(&columns, table, raw);
	array__for_each (line, &columns.heading)
		fprintf(out, "# %s\n", *line);
	fputc('\n', out);
	array__for_each (column, &columns.list)
		grid__add(&grid, xstrdup(column->title), column->left_aligned);
	grid__end_line(&grid);
	array__for_each (row, &table->rows)
		add_row(&grid, &columns, row);
	grid__write(&grid, out);
	if (columns.footnotes.count)
		fputc('\n', out);
	array__for_each (line, &columns.footnotes)
		fprintf(out, "# %s\n", *line);
}
