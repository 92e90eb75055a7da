/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * One object's functions by address. Add symbols in any order, finish the table, then search it.
 * A zeroed table is empty, and can be searched.
 */
#pragma once

#include "util/base/array.h"

/* Of several names for one address, the one with the highest binding is shown. */
enum binding {
	BINDING_WEAK,
	BINDING_LOCAL,
	BINDING_GLOBAL,
};

struct symbol {
	u64 start, size;
	const char *name; /* borrowed */
	u32 function;	  /* its number in the machine, NO_INDEX until it has one */
	u8 binding;
	bool unsized;  /* it ends at the next symbol, and `size` is only a limit */
	bool indirect; /* an IFUNC: the code that picks the function */
	bool plt;      /* a stub that leads to `name` */
};

/* Addresses that belong to one symbol. A symbol with another inside it has two spans. */
struct span {
	u64 start, size;
	u32 function; /* a copy of the symbol's, or NO_INDEX */
	u32 symbol;
};

struct symbol_table {
	u64 base, size; /* the addresses from the first span to the end of the last */
	u32 shift;
	u32 *buckets;		  /* by (address - base) >> shift: the last span to start by then */
	ARRAY(struct span) spans; /* in order, with one more at the end that holds nothing */
	ARRAY(struct symbol) symbols;
};

void symbol_table__add(struct symbol_table *table, struct symbol symbol);
void symbol_table__finish(struct symbol_table *table);
void symbol_table__release(struct symbol_table *table);

/* NULL between functions. */
struct span *symbol_table__find(const struct symbol_table *table, u64 address);

/*
 * The function at an address, in constant time. NO_INDEX if there is none, if it has no number yet,
 * or if several functions start within a few bytes: symbol_table__find decides then.
 */
static inline u32 symbol_table__guess(const struct symbol_table *table, u64 address)
{
	const struct span *span;

	if (unlikely(address - table->base >= table->size))
		return NO_INDEX;
	span = &table->spans.items[table->buckets[(address - table->base) >> table->shift]];
	span += address >= span[1].start;
	return likely(address - span->start < span->size) ? span->function : NO_INDEX;
}
