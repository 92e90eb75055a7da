// SPDX-License-Identifier: GPL-2.0-only
#include "util/analysis/sorting.h"

#include <string.h>
#include <strings.h>

#include "util/base/text.h"

struct sort_key {
	const char *names[3];
	struct table_key column;
	u32 (*value)(struct sorting *sorting, const struct site *site);
	const char *(*label)(const struct sorting *sorting, struct machine *machine, u32 value);
};

static u32 function_of(UNUSED struct sorting *sorting, const struct site *site)
{
	return site->location.function;
}

static u32 object_of(UNUSED struct sorting *sorting, const struct site *site)
{
	return site->location.object;
}

static u32 comm_of(UNUSED struct sorting *sorting, const struct site *site)
{
	return machine__comm(site->machine, site->thread);
}

static u32 pid_of(UNUSED struct sorting *sorting, const struct site *site)
{
	return site->record->pid;
}

static u32 tid_of(UNUSED struct sorting *sorting, const struct site *site)
{
	return site->record->tid;
}

static u32 cpu_of(UNUSED struct sorting *sorting, const struct site *site)
{
	return site->record->cpu;
}

/* Code without line tables has a row per function. */
static u32 line_of(struct sorting *sorting, const struct site *site)
{
	const u64 address[] = { site->location.function, site->location.address };
	u32 index = hashmap__intern(&sorting->addresses, address, sizeof(address));

	if (index == sorting->line_of_address.count) {
		const char *line = machine__source_line(site->machine, site->location);
		AUTO_FREE char *stand_in = NULL;

		if (!line)
			line = stand_in = xasprintf(
				"%s:?",
				machine__function(site->machine, site->location.function).name);
		*array__add(&sorting->line_of_address) =
			hashmap__intern(&sorting->lines, line, strlen(line));
	}
	return sorting->line_of_address.items[index];
}

static const char *function_name(UNUSED const struct sorting *sorting, struct machine *machine,
				 u32 value)
{
	return machine__function(machine, value).name;
}

static const char *object_name(UNUSED const struct sorting *sorting, struct machine *machine,
			       u32 value)
{
	return machine__object_path(machine, value);
}

static const char *comm_name(UNUSED const struct sorting *sorting, struct machine *machine,
			     u32 value)
{
	return machine__comm_name(machine, value);
}

static const char *line_name(const struct sorting *sorting, UNUSED struct machine *machine,
			     u32 value)
{
	return hashmap__key(&sorting->lines, value);
}

enum {
	SYM,
	DSO
};

static const struct sort_key sort_keys[] = {
	{ { "sym", "symbol" }, { "symbol", "Symbol", KEY_TEXT }, function_of, function_name },
	{ { "dso" }, { "dso", "Object", KEY_PATH }, object_of, object_name },
	{ { "comm" }, { "comm", "Command", KEY_TEXT }, comm_of, comm_name },
	{ { "pid", "tgid" }, { "pid", "Pid", KEY_NUMBER }, pid_of, NULL },
	{ { "tid" }, { "tid", "Tid", KEY_NUMBER }, tid_of, NULL },
	{ { "cpu" }, { "cpu", "CPU", KEY_NUMBER }, cpu_of, NULL },
	{ { "srcline" }, { "srcline", "Source line", KEY_TEXT }, line_of, line_name },
};

static size_t rows_of(struct view *view, const struct site *site, u32 *rows)
{
	struct sorting *sorting = (struct sorting *)view;
	u32 values[SORT_KEYS_MAX];

	for (size_t i = 0; i < view->nr_keys; i++)
		values[i] = sorting->keys[i]->value(sorting, site);
	rows[0] = hashmap__intern(&sorting->rows, values, view->nr_keys * sizeof(u32));
	return 1;
}

static u32 value_in_row(const struct sorting *sorting, struct machine *machine, u32 row, size_t key)
{
	if (sorting->view.rows_of)
		return ((const u32 *)hashmap__key(&sorting->rows, row))[key];
	return sorting->keys[key] == &sort_keys[SYM] ? row : machine__function(machine, row).object;
}

static void label(struct view *view, struct machine *machine, struct table *table, struct row *row)
{
	const struct sorting *sorting = (struct sorting *)view;

	for (size_t i = 0; i < view->nr_keys; i++) {
		const struct sort_key *key = sorting->keys[i];
		u32 value = value_in_row(sorting, machine, row->id, i);

		if (key == &sort_keys[SYM])
			row->function = value;
		if (key == &sort_keys[DSO])
			row->object = value;
		row->labels[i] = key->label ? arena__strdup(&table->arena,
							    key->label(sorting, machine, value))
					    : arena__printf(&table->arena, "%d", (s32)value);
	}
}

static bool has_key(const struct sorting *sorting, const struct sort_key *key)
{
	for (size_t i = 0; i < sorting->view.nr_keys; i++) {
		if (sorting->keys[i] == key)
			return true;
	}
	return false;
}

static void add_key(struct sorting *sorting, const struct sort_key *key, bool implied)
{
	if (has_key(sorting, key))
		return;
	sorting->keys[sorting->view.nr_keys] = key;
	sorting->columns[sorting->view.nr_keys] = key->column;
	if (implied)
		sorting->columns[sorting->view.nr_keys].kind = KEY_IMPLIED;
	sorting->view.nr_keys++;
}

static int add_named_key(struct sorting *sorting, const char *name, struct error *err)
{
	struct nearest nearest = { .typed = name };

	for (size_t i = 0; i < ARRAY_SIZE(sort_keys); i++) {
		for (const char *const *known = sort_keys[i].names; *known; known++) {
			if (!strcasecmp(name, *known)) {
				add_key(sorting, &sort_keys[i], false);
				return 0;
			}
			nearest__offer(&nearest, *known);
		}
	}
	error__set(err, "there is no sort key '%s'.\n", name);
	if (nearest.best)
		error__append(err, "Did you mean '%s'? ", nearest.best);
	error__append(err, "The keys are");
	for (size_t i = 0; i < ARRAY_SIZE(sort_keys); i++)
		error__append(err, "%s %s", i ? "," : "", sort_keys[i].names[0]);
	return error__append(err, ". To order rows by a metric, use --order-by.");
}

int sorting__init(struct sorting *sorting, const char *keys, struct error *err)
{
	AUTO_FREE char *copy = xstrdup(keys);
	char *rest = copy;

	*sorting = (struct sorting){ .view = { rows_of, label, .keys = sorting->columns } };
	for (char *name; (name = strsep(&rest, ", \t\r\n"));) {
		if (*name && add_named_key(sorting, name, err))
			return -1;
	}
	if (!sorting->view.nr_keys)
		return error__set(err, "--sort needs a key, such as sym.");
	if (has_key(sorting, &sort_keys[SYM])) {
		add_key(sorting, &sort_keys[DSO], true);
		if (sorting->view.nr_keys == 2)
			sorting->view.rows_of = NULL;
	}
	return 0;
}

void sorting__release(struct sorting *sorting)
{
	table__free(sorting->view.table);
	hashmap__release(&sorting->rows);
	hashmap__release(&sorting->addresses);
	hashmap__release(&sorting->lines);
	array__release(&sorting->line_of_address);
}
