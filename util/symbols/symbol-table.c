// SPDX-License-Identifier: GPL-2.0-only
#include "util/symbols/symbol-table.h"

#include <string.h>

enum {
	RADIX_BITS = 11,
	RADIX = 1 << RADIX_BITS,
	BUCKETS_PER_SPAN = 6, /* at most; enough that few buckets hold the start of two spans */
};

void symbol_table__add(struct symbol_table *table, struct symbol symbol)
{
	symbol.function = NO_INDEX;
	symbol.size = MIN(symbol.size, UINT64_MAX - symbol.start);
	if (symbol.size)
		*array__add(&table->symbols) = symbol;
}

/* A stable radix sort, which is several times faster than qsort on a large program's symbols. */
static void sort_by_start(struct symbol_table *table)
{
	size_t count = table->symbols.count;
	struct symbol *from = table->symbols.items;
	AUTO_FREE struct symbol *to = NULL;
	u64 varying = 0;
	bool sorted = true;

	for (size_t i = 1; i < count; i++) {
		varying |= from[i].start ^ from[0].start;
		sorted &= from[i - 1].start <= from[i].start;
	}
	if (sorted)
		return;
	to = xreallocarray(NULL, count, sizeof(*to));
	for (u32 shift = 0; shift < 64 && varying >> shift; shift += RADIX_BITS) {
		u32 next[RADIX + 1] = { 0 };

		for (size_t i = 0; i < count; i++)
			next[(from[i].start >> shift) % RADIX + 1]++;
		for (size_t digit = 1; digit < RADIX; digit++)
			next[digit] += next[digit - 1];
		for (size_t i = 0; i < count; i++)
			to[next[(from[i].start >> shift) % RADIX]++] = from[i];
		table->symbols.items = to;
		to = from;
		from = table->symbols.items;
	}
	table->symbols.capacity = count;
}

/* Chooses between aliases as perf does, so that both tools call a function by the same name. */
static bool is_better_alias(const struct symbol *later, const struct symbol *earlier)
{
	size_t later_prefix, earlier_prefix;

	if (later->plt != earlier->plt)
		return later->plt;
	if (later->unsized || earlier->unsized)
		return earlier->unsized;
	if (later->binding != earlier->binding)
		return later->binding > earlier->binding;
	later_prefix = strspn(later->name, "_");
	earlier_prefix = strspn(earlier->name, "_");
	if (later_prefix != earlier_prefix)
		return later_prefix < earlier_prefix;
	return strlen(later->name) > strlen(earlier->name);
}

static u64 end_of(const struct symbol *symbol)
{
	return symbol->start + symbol->size;
}

/* Leaves one symbol per address, none for labels inside a function, and gives each its size. */
static void drop_aliases_and_labels(struct symbol_table *table)
{
	struct symbol *symbols = table->symbols.items, *last = symbols;
	u64 covered = 0;

	for (size_t i = 1; i < table->symbols.count; i++) {
		if (symbols[i].start == last->start) {
			if (is_better_alias(&symbols[i], last))
				*last = symbols[i];
			continue;
		}
		if (last->unsized)
			last->size = MIN(last->size, symbols[i].start - last->start);
		covered = MAX(covered, end_of(last));
		if (!symbols[i].unsized || symbols[i].start >= covered)
			*++last = symbols[i];
	}
	table->symbols.count = last - symbols + 1;
}

static void add_span(struct symbol_table *table, u64 start, u64 end, u32 symbol)
{
	*array__add(&table->spans) = (struct span){ start, end - start, NO_INDEX, symbol };
}

/* Where symbols overlap, an address belongs to the one that starts last. */
static void make_spans(struct symbol_table *table)
{
	const struct symbol *symbols = table->symbols.items;
	size_t count = table->symbols.count, depth = 0;
	AUTO_FREE u32 *open = xreallocarray(NULL, count, sizeof(*open));

	for (size_t i = 0; i < count; i++) {
		u64 next = i + 1 < count ? symbols[i + 1].start : UINT64_MAX;

		open[depth++] = i;
		for (u64 at = symbols[i].start; depth && at < next;) {
			u64 end = end_of(&symbols[open[depth - 1]]);

			if (end > at) {
				add_span(table, at, MIN(end, next), open[depth - 1]);
				at = MIN(end, next);
			}
			depth -= end <= next;
		}
	}
}

static void make_buckets(struct symbol_table *table)
{
	const struct span *last = &table->spans.items[table->spans.count - 1];
	size_t count, span = 0;

	table->base = table->spans.items[0].start;
	table->size = last->start + last->size - table->base;
	while (table->size >> table->shift > BUCKETS_PER_SPAN * table->spans.count)
		table->shift++;
	add_span(table, UINT64_MAX, UINT64_MAX, NO_INDEX);
	count = ((table->size - 1) >> table->shift) + 1;
	table->buckets = xreallocarray(NULL, count + 1, sizeof(*table->buckets));
	for (size_t i = 0; i < count; i++) {
		while (table->spans.items[span + 1].start <= table->base + (i << table->shift))
			span++;
		table->buckets[i] = span;
	}
	table->buckets[count] = table->spans.count - 2;
}

void symbol_table__finish(struct symbol_table *table)
{
	if (!table->symbols.count)
		return;
	sort_by_start(table);
	drop_aliases_and_labels(table);
	make_spans(table);
	make_buckets(table);
}

void symbol_table__release(struct symbol_table *table)
{
	free(table->buckets);
	array__release(&table->spans);
	array__release(&table->symbols);
	*table = (struct symbol_table){ 0 };
}

struct span *symbol_table__find(const struct symbol_table *table, u64 address)
{
	struct span *spans = table->spans.items;
	size_t bucket, low, high;

	if (address - table->base >= table->size)
		return NULL;
	bucket = (address - table->base) >> table->shift;
	low = table->buckets[bucket];
	high = table->buckets[bucket + 1];
	while (low < high) {
		size_t middle = (low + high + 1) / 2;

		if (spans[middle].start <= address)
			low = middle;
		else
			high = middle - 1;
	}
	return address - spans[low].start < spans[low].size ? &spans[low] : NULL;
}
