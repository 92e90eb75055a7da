// SPDX-License-Identifier: GPL-2.0-only
#include "util/symbols/kallsyms.h"

#include "util/symbols/text-lines.h"

enum {
	/* No sizes are listed, so a function reaches to the next one, but no further than this. */
	FUNCTION_SIZE_LIMIT = 256 << 10
};

static bool ends_code(const char *name)
{
	return name[0] == '_' && (!strcmp(name, "_etext") || !strcmp(name, "_einittext"));
}

static void add_line(struct kallsyms *kallsyms, char *line)
{
	struct symbol symbol = { .unsized = true };
	char *name, *module;

	if (!take_hex(&line, &symbol.start) || !symbol.start || !line[0] ||
	    !strchr("tTwW", line[0]) || !isblank((u8)line[1]))
		return;
	symbol.name = name = line + 1 + strspn(line + 1, " \t");
	module = name + strcspn(name, " \t");
	symbol.size = FUNCTION_SIZE_LIMIT;
	if (name[0] == '$')
		return;
	if (!*module) {
		if (ends_code(name))
			symbol.size = 1;
		symbol_table__add(&kallsyms->core, symbol);
		return;
	}
	*module = '\0';
	/* BPF programs come and go, and a recording lists those of its own time. */
	if (strcmp(kallsyms__module_of(&symbol), "[bpf]") != 0)
		symbol_table__add(&kallsyms->modules, symbol);
}

struct kallsyms *kallsyms__parse(char *text, const char *path, struct error *err)
{
	CLEANUP(kallsyms__free_at_exit) struct kallsyms *kallsyms = NULL;

	if (!text)
		return NULL;
	kallsyms = xcalloc(1, sizeof(*kallsyms));
	kallsyms->text = text;
	text = first_line(text);
	for (char *line; (line = take_line(&text));)
		add_line(kallsyms, line);
	if (!kallsyms->core.symbols.count) {
		error__set(err,
			   "%s gives no kernel function an address.\n"
			   "Only root may see them: sudo cat /proc/kallsyms > kallsyms",
			   path);
		return NULL;
	}
	symbol_table__finish(&kallsyms->modules);
	return TAKE(kallsyms);
}

void kallsyms__free(struct kallsyms *kallsyms)
{
	if (!kallsyms)
		return;
	symbol_table__release(&kallsyms->core);
	symbol_table__release(&kallsyms->modules);
	free(kallsyms->text);
	free(kallsyms);
}

u64 kallsyms__address(const struct kallsyms *kallsyms, const char *name)
{
	array__for_each (symbol, &kallsyms->core.symbols) {
		if (!strcmp(symbol->name, name))
			return symbol->start;
	}
	return 0;
}

const char *kallsyms__module_of(const struct symbol *symbol)
{
	const char *rest = symbol->name + strlen(symbol->name) + 1;

	return rest + strspn(rest, " \t");
}
