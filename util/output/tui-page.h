/* SPDX-License-Identifier: GPL-2.0-only */
/* The TUI's screens of plain lines: prose, listings and menus. And its prompt. */
#pragma once

#include "util/base/arena.h"
#include "util/base/array.h"
#include "util/output/screen.h"

enum page_kind {
	PAGE_PROSE,   /* long lines are folded */
	PAGE_LISTING, /* it has a cursor, and scrolls sideways */
	PAGE_MENU,    /* a listing in which Enter chooses */
};

struct page_line {
	const char *text;
	enum style style; /* Tab stops at the hot and the warm lines of a listing */
};

/* Set the first two fields of a zeroed one. */
struct page {
	enum page_kind kind;
	const char *title; /* untrusted */
	ARRAY(struct page_line) lines;
	struct scroll scroll;
	struct arena arena;
};

/* Adds one line, of untrusted text. */
void page__add(struct page *page, enum style style, const char *format, ...) PRINTF_LIKE(3, 4);
/* Adds a line for each in the text. */
void page__add_lines(struct page *page, enum style style, const char *text);

/* Until the user leaves it. Returns the line chosen in a menu, or else NO_INDEX. */
u32 page__show(struct page *page);
void page__release(struct page *page);

enum {
	PROMPT_SIZE = 256
};

/* Draws the question and the answer so far on the last row. */
void prompt__draw(const char *question, const char *answer);
/* Applies a key to an answer of PROMPT_SIZE. Returns whether that changed it. */
bool prompt__edit(char *answer, int key);
