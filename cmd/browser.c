// SPDX-License-Identifier: GPL-2.0-only
#include "cmd/browser.h"

#include <string.h>

#include "cmd/annotate.h"
#include "cmd/message.h"
#include "cmd/zoom.h"
#include "util/base/text.h"
#include "util/output/tui-explain.h"

enum {
	ROWS_FOR_HEADING = 14 /* a lower screen does without */
};

struct browser {
	const struct report_options *options;
	struct zoom *zoom;
	struct list *list;  /* the zoom's */
	int key;	    /* the one being served */
	const char *notice; /* in place of the hints, until the next key */
	bool hides_heading, done;
};

/* Returns the rows that it takes. */
static int draw_heading(const struct browser *browser)
{
	const struct columns *columns = &browser->list->columns;
	int row = 1;

	if (browser->hides_heading || screen__rows() < ROWS_FOR_HEADING)
		return 0;
	for (size_t i = 0; i < columns->heading.count && row <= screen__rows() / 6; i++)
		screen__put_line(row++, 0, STYLE_PLAIN, columns->heading.items[i]);
	if (columns->table->warnings.count) {
		AUTO_FREE char *first = text__printable(columns->table->warnings.items[0]);
		AUTO_FREE char *line =
			xasprintf("%zu warning%s (i): %s", columns->table->warnings.count,
				  columns->table->warnings.count > 1 ? "s" : "", first);

		screen__put_line(row++, 0, STYLE_NOTICE, line);
	}
	return row - 1;
}

static char *describe_zoom(const struct zoom *zoom, const char *input)
{
	static const char *const kinds[NR_FILTERS] = { [FILTER_DSOS] = "object",
						       [FILTER_COMMS] = "command",
						       [FILTER_PIDS] = "process",
						       [FILTER_TIDS] = "thread" };
	AUTO_FREE char *outer = zoom->outer ? describe_zoom(zoom->outer, input) : NULL;

	if (!outer)
		return xstrdup(zoom->copy ? "a pipe" : text__base_name(input));
	return xasprintf("%s › %s %s", outer, kinds[zoom->kind],
			 zoom->kind == FILTER_DSOS ? text__base_name(zoom->label) : zoom->label);
}

static void draw_title(const struct browser *browser)
{
	const struct list *list = browser->list;
	const char *search = list->choices.search;
	size_t all = list->columns.table->rows.count;
	char shown[CELL_SIZE], total[CELL_SIZE];
	AUTO_FREE char *place =
		describe_zoom(browser->zoom, browser->zoom->profile->session->input);
	AUTO_FREE char *title =
		xasprintf("%s: %s%s%s row%s%s%s", place,
			  list->nr_rows < all ? format__count(shown, list->nr_rows) : "",
			  list->nr_rows < all ? " of " : "", format__count(total, all),
			  all == 1 ? "" : "s", *search ? ", matching " : "", search);
	AUTO_FREE char *printable = text__printable(title);

	screen__put_line(0, 0, STYLE_BAR, printable);
}

/* Returns the height of a page of rows. */
static int draw(const struct browser *browser)
{
	static const char hints[] =
		"? help  / search  s sort  d,t zoom  + callers  a annotate  x explain  q quit";
	int top, height;

	screen__clear();
	draw_title(browser);
	top = 1 + draw_heading(browser);
	height = screen__rows() - 1 - top;
	list__draw(browser->list, top, height);
	screen__put_line(screen__rows() - 1, 0, browser->notice ? STYLE_NOTICE : STYLE_BAR,
			 browser->notice ?: hints);
	return height - 1;
}

static void show_problem(const char *title, const char *text)
{
	CLEANUP(tui_page__release) struct tui_page page = { .kind = PAGE_PROSE, .title = title };

	tui_page__add_lines(&page, STYLE_PLAIN, text);
	tui_page__show(&page);
}

static void sort_by(struct browser *browser, size_t column)
{
	struct list_choices *choices = &browser->list->choices;

	if (column >= browser->list->columns.list.count)
		return;
	choices->reversed = column == choices->sort_column && !choices->reversed;
	choices->sort_column = column;
	list__sort(browser->list);
	list__reveal(browser->list, column);
}

static void sort_by_number(struct browser *browser)
{
	sort_by(browser, browser->key - '0');
}

static void sort_by_neighbour(struct browser *browser)
{
	size_t count = browser->list->columns.list.count;

	sort_by(browser,
		(browser->list->choices.sort_column + (browser->key == '>' ? 1 : count - 1)) %
			count);
}

static void reverse_order(struct browser *browser)
{
	sort_by(browser, browser->list->choices.sort_column);
}

static void sort_by_menu(struct browser *browser)
{
	CLEANUP(tui_page__release) struct tui_page menu = { .kind = PAGE_MENU, .title = "Sort by" };

	array__for_each (column, &browser->list->columns.list)
		tui_page__add(&menu, STYLE_PLAIN, "%2zu  %s", menu.lines.count, column->title);
	menu.scroll.cursor = browser->list->choices.sort_column;
	sort_by(browser, tui_page__show(&menu));
}

/* Returns whether the answer was confirmed. `changed` may be NULL. */
static bool ask(struct browser *browser, const char *question, char *answer,
		void (*changed)(struct list *list))
{
	for (;;) {
		int key;

		draw(browser);
		prompt__draw(question, answer);
		key = screen__key();
		if (key == KEY_ENTER || key == KEY_ESCAPE || key == KEY_QUIT)
			return key == KEY_ENTER;
		if (prompt__edit(answer, key) && changed)
			changed(browser->list);
	}
}

static void clear_search(struct list *list)
{
	if (*list->choices.search) {
		*list->choices.search = '\0';
		list__filter(list);
	}
}

static void search(struct browser *browser)
{
	clear_search(browser->list);
	if (!ask(browser, "Search: ", browser->list->choices.search, list__filter))
		clear_search(browser->list);
	else if (!browser->list->nr_rows)
		browser->notice = "No row matches. Esc shows them all again.";
}

static void limit_percent(struct browser *browser)
{
	char answer[PROMPT_SIZE] = "";
	double share = 0;

	if (!ask(browser, "Hide rows below this percentage: ", answer, NULL))
		return;
	if (*text__trim(answer) &&
	    (!text__read_percent(answer, &share) || share < 0 || share > 1)) {
		browser->notice = "That is not a percentage from 0 to 100, such as 0.5.";
		return;
	}
	browser->list->choices.least_share = share;
	list__filter(browser->list);
}

static void zoom_into(struct browser *browser, enum filter_kind kind, const char *label)
{
	struct error err;

	screen__busy("Reading…");
	if (zoom__in(&browser->zoom, browser->options, kind, label, &err))
		show_problem("Cannot zoom", err.message);
}

/* For a table that lacks the key: lists what there is to zoom into, by its last key. */
static void zoom_by_menu(struct browser *browser, enum filter_kind kind, const char *keys)
{
	CLEANUP(tui_page__release)
	struct tui_page menu = { .kind = PAGE_MENU, .title = "Zoom into" };
	CLEANUP(profile__release) struct profile profile;
	char share[CELL_SIZE];
	struct error err;
	size_t last;
	u32 chosen;

	screen__busy("Reading…");
	if (profile__run(&profile, &(struct profile_options){ .sort = keys },
			 &browser->zoom->session, &err)) {
		show_problem("Cannot zoom", err.message);
		return;
	}
	last = profile.table->keys.count - 1;
	array__for_each (row, &profile.table->rows)
		tui_page__add(&menu, STYLE_PLAIN, "%7s  %s  %s", format__share(share, row->share),
			      row->labels[last], last ? row->labels[0] : "");
	chosen = menu.lines.count == 1 ? 0 : tui_page__show(&menu);
	if (chosen != NO_INDEX)
		zoom_into(browser, kind, profile.table->rows.items[chosen].labels[last]);
}

static const char *selected_label(const struct browser *browser, const char *key)
{
	const struct list_line *line = list__selected(browser->list);

	return line ? list__label(browser->list, line, key) : NULL;
}

static void zoom_object(struct browser *browser)
{
	if (zoom__out_of(&browser->zoom, FILTER_DSOS))
		return;
	if (selected_label(browser, "dso"))
		zoom_into(browser, FILTER_DSOS, selected_label(browser, "dso"));
	else
		zoom_by_menu(browser, FILTER_DSOS, "dso");
}

static void zoom_kernel(struct browser *browser)
{
	if (!zoom__out_of(&browser->zoom, FILTER_DSOS))
		zoom_into(browser, FILTER_DSOS, "[kernel.kallsyms]");
}

static void zoom_thread(struct browser *browser)
{
	static const struct {
		const char *key;
		enum filter_kind kind;
	} tasks[] = { { "tid", FILTER_TIDS }, { "pid", FILTER_PIDS }, { "comm", FILTER_COMMS } };

	for (size_t i = 0; i < ARRAY_SIZE(tasks); i++) {
		if (zoom__out_of(&browser->zoom, tasks[i].kind))
			return;
		if (selected_label(browser, tasks[i].key)) {
			zoom_into(browser, tasks[i].kind, selected_label(browser, tasks[i].key));
			return;
		}
	}
	zoom_by_menu(browser, FILTER_TIDS, "comm,tid");
}

static void step_back(struct browser *browser)
{
	if (*browser->list->choices.search)
		clear_search(browser->list);
	else if (!zoom__out(&browser->zoom) && browser->key == KEY_ESCAPE)
		browser->notice = "This is the whole report. q quits.";
}

static void scroll_sideways(struct browser *browser)
{
	size_t *first = &browser->list->choices.first_column;

	if (browser->key == KEY_RIGHT)
		++*first;
	else if (*first)
		--*first;
	else
		step_back(browser);
}

static void unfold(struct browser *browser)
{
	struct list *list = browser->list;

	if (!list->paths)
		show_problem("Callers", NO_CALL_CHAINS);
	else if (browser->key == 'E')
		list__unfold_large_rows(list);
	else if (browser->key == 'C')
		list__filter(list);
	else if (list__selected(list) && !list__toggle(list, browser->key == 'e'))
		browser->notice = "The recorded call chains end here.";
}

static void turn_direction(struct browser *browser)
{
	struct list_choices *choices = &browser->list->choices;

	if (!browser->options->profile.children) {
		browser->notice = "Rows have callees only with --children.";
		return;
	}
	choices->direction = choices->direction == CALLERS ? CALLEES : CALLERS;
	browser->notice = choices->direction == CALLERS ? "Rows unfold into their callers."
							: "Rows unfold into their callees.";
	list__filter(browser->list);
}

/* A caller has a row of its own only if it has samples. */
static u32 selected_function(const struct list *list)
{
	const struct list_line *line = list__selected(list);

	if (line && !line->branch)
		return line->row->function;
	array__for_each (row, &list->columns.table->rows) {
		if (line && row->id == line->branch->frame)
			return row->function;
	}
	return NO_INDEX;
}

static int read_annotation(struct browser *browser, u32 function, struct tui_page *page,
			   struct error *err)
{
	struct machine *machine = browser->zoom->profile->session->machine;
	struct function_info info = machine__function(machine, function);
	const struct function_choice choice = { info.name,
						machine__object_path(machine, info.object),
						info.address };
	AUTO_FREE char *text = NULL;
	size_t size;
	FILE *out = open_memstream(&text, &size);
	int status;

	if (!out)
		return error__set_errno(err, "cannot annotate");
	page->title = info.name;
	status = annotate__write(out, &browser->zoom->session, &choice, &page->scroll.cursor, err);
	fclose(out);
	tui_page__add_lines(page, STYLE_PLAIN, text);
	/* A line of code that has samples starts with their share. */
	array__for_each (line, &page->lines) {
		char *end;
		double percent = strtod(line->text, &end);

		line->style = style__of_share(*end == '%' ? percent / 100 : 0);
	}
	return status;
}

static void annotate(struct browser *browser)
{
	CLEANUP(tui_page__release) struct tui_page page = { .kind = PAGE_LISTING };
	u32 function = selected_function(browser->list);
	struct error err;

	if (function == NO_INDEX) {
		browser->notice = "Only a function with samples can be annotated (--sort sym).";
		return;
	}
	screen__busy("Annotating…");
	if (read_annotation(browser, function, &page, &err))
		show_problem("Cannot annotate", err.message);
	else
		tui_page__show(&page);
}

static void explain(struct browser *browser)
{
	CLEANUP(tui_page__release)
	struct tui_page page = { .kind = PAGE_PROSE, .title = "This row" };

	if (!list__selected(browser->list))
		return;
	explain__line(&page, browser->list, list__selected(browser->list));
	tui_page__show(&page);
}

static void show_information(struct browser *browser)
{
	CLEANUP(tui_page__release)
	struct tui_page page = { .kind = PAGE_PROSE, .title = "This recording" };

	explain__table(&page, &browser->list->columns);
	tui_page__show(&page);
}

static void toggle_heading(struct browser *browser)
{
	browser->hides_heading = !browser->hides_heading;
}

static void quit(struct browser *browser)
{
	browser->done = true;
}

static void show_help(struct browser *browser);
static void show_menu(struct browser *browser);

static void enter(struct browser *browser)
{
	(browser->list->paths ? unfold : show_menu)(browser);
}

static const struct binding {
	int keys[11];
	const char *names, *help;
	void (*act)(struct browser *browser);
	bool in_menu;
} bindings[] = {
	{ { 'a' }, "a", "Annotate this function", annotate, true },
	{ { 'x' }, "x", "Explain this row's figures and flags", explain, true },
	{ { 'd' }, "d", "Zoom into this object, or out of it", zoom_object, true },
	{ { 't' }, "t", "Zoom into a thread, or out of it", zoom_thread, true },
	{ { 'k' }, "k", "Zoom into the kernel, or out of it", zoom_kernel, false },
	{ { KEY_ESCAPE }, "Esc", "End the search, or zoom out", step_back, false },
	{ { '+', '-', 'e' },
	  "+ e",
	  "Expand or collapse callers: one level, all levels",
	  unfold,
	  true },
	{ { 'E', 'C' }, "E C", "Expand every large row; collapse all", unfold, false },
	{ { 'c' }, "c", "Switch between callers and callees", turn_direction, false },
	{ { KEY_ENTER }, "Enter", "Expand; without call chains, the menu", enter, false },
	{ { 'm' }, "m", "Menu", show_menu, false },
	{ { '/' }, "/", "Search: show only the symbols that contain a text", search, false },
	{ { 'L' }, "L", "Hide rows below a percentage", limit_percent, false },
	{ { 's' }, "s", "Sort by a column", sort_by_menu, true },
	{ { '0', '1', '2', '3', '4', '5', '6', '7', '8', '9' },
	  "0-9",
	  "Sort by column n; 0 is the share",
	  sort_by_number,
	  false },
	{ { '<', '>' },
	  "< >",
	  "Sort by the previous or the next column",
	  sort_by_neighbour,
	  false },
	{ { 'r' }, "r", "Reverse the order", reverse_order, false },
	{ { KEY_LEFT, KEY_RIGHT }, "← →", "Scroll the columns", scroll_sideways, false },
	{ { 'i' }, "i", "Show the whole heading and the warnings", show_information, true },
	{ { 'H' }, "H", "Hide or show the heading", toggle_heading, false },
	{ { '?', 'h', KEY_HELP }, "? h F1", "Help", show_help, false },
	{ { 'q', KEY_QUIT }, "q Ctrl-C", "Quit", quit, true },
};

static void show_help(UNUSED struct browser *browser)
{
	CLEANUP(tui_page__release)
	struct tui_page page = { .kind = PAGE_PROSE, .title = "Help: keys" };

	for (size_t i = 0; i < ARRAY_SIZE(bindings); i++)
		tui_page__add(&page, STYLE_PLAIN, " %s%*s%s", bindings[i].names,
			      (int)(10 - text__width(bindings[i].names)), "", bindings[i].help);
	tui_page__add(&page, STYLE_PLAIN, " ↑ ↓ PgUp PgDn Space Home End move.");
	tui_page__show(&page);
}

static void show_menu(struct browser *browser)
{
	CLEANUP(tui_page__release) struct tui_page menu = { .kind = PAGE_MENU };
	const struct binding *offered[ARRAY_SIZE(bindings)];
	u32 chosen;

	menu.title = selected_label(browser, "symbol") ?: "Menu";
	for (size_t i = 0; i < ARRAY_SIZE(bindings); i++) {
		if (!bindings[i].in_menu)
			continue;
		offered[menu.lines.count] = &bindings[i];
		tui_page__add(&menu, STYLE_PLAIN, " %c  %s", bindings[i].keys[0], bindings[i].help);
	}
	chosen = tui_page__show(&menu);
	if (chosen < menu.lines.count) {
		browser->key = offered[chosen]->keys[0];
		offered[chosen]->act(browser);
	}
}

static void serve_key(struct browser *browser)
{
	struct list *list = browser->list = &browser->zoom->list;
	int height = draw(browser), key = screen__key();

	if (key != KEY_REDRAW)
		browser->notice = NULL;
	if (scroll__move(&list->scroll, key, list->lines.count, height))
		return;
	browser->key = key;
	for (size_t i = 0; i < ARRAY_SIZE(bindings); i++) {
		for (const int *bound = bindings[i].keys; *bound; bound++) {
			if (*bound == key)
				bindings[i].act(browser);
		}
	}
}

bool browser__is_possible(void)
{
	struct error unused;

	return !screen__check(&unused);
}

static int browse(struct browser *browser, struct error *err)
{
	int status = zoom__open(&browser->zoom, browser->options, err);

	if (status)
		return status;
	/* They are still there when the screen has gone. */
	session__print_warnings(browser->zoom->profile->table);
	if (!browser->zoom->profile->table->rows.count)
		return EXIT_SUCCESS;
	if (screen__open(err))
		return EXIT_FAILURE;
	while (!browser->done)
		serve_key(browser);
	screen__close();
	return EXIT_SUCCESS;
}

int browser__run(const struct report_options *options)
{
	struct browser browser = { .options = options };
	struct error err;
	int status;

	if (screen__check(&err))
		return message__failure(&err);
	status = browse(&browser, &err);
	zoom__close(browser.zoom);
	if (status)
		message__failure(&err);
	return status;
}
