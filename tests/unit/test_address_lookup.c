// SPDX-License-Identifier: GPL-2.0-only
/* The range map and the symbol table, against plain arrays with a cell for each address. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>

#include <cmocka.h>

#include "util/symbols/symbol-table.h"

enum {
	SPACE = 512,
	NR_MAPS = 8,
};

static void assert_map_is(const struct range_map *map, const u32 *cells)
{
	for (u64 address = 0; address < SPACE; address++) {
		struct range range = range_map__find(map, address);

		assert_int_equal(range.value, cells[address]);
		assert_in_range(address, range.start, range.end - 1);
		assert_int_equal(cells[range.start], range.value);
		assert_int_equal(cells[MIN(range.end, SPACE) - 1], range.value);
	}
}

static void copies_of_a_range_map_change_apart(UNUSED void **state)
{
	static u32 cells[NR_MAPS][SPACE];
	struct range_map maps[NR_MAPS] = { 0 };
	struct range_pool pool = { 0 };
	unsigned short seed[3] = { 1 };

	memset(cells, 0xff, sizeof(cells));
	for (u32 step = 0; step < 2000; step++) {
		size_t map = nrand48(seed) % NR_MAPS, other = nrand48(seed) % NR_MAPS;
		u64 size = nrand48(seed) % 40, start = nrand48(seed) % (SPACE - size);

		range_map__set(&maps[map], &pool, start, size, step);
		while (size--)
			cells[map][start + size] = step;
		if (step % 16 == 0 && other != map) {
			maps[other] = range_map__copy(&maps[map], &pool);
			memcpy(cells[other], cells[map], sizeof(cells[0]));
		}
		assert_map_is(&maps[other], cells[other]);
	}
	range_pool__release(&pool);
}

static void a_range_stops_at_the_end_of_memory(UNUSED void **state)
{
	struct range_pool pool = { 0 };
	struct range_map map = { 0 };

	range_map__set(&map, &pool, UINT64_MAX - 8, 100, 7);
	assert_int_equal(range_map__find(&map, UINT64_MAX - 1).value, 7);
	assert_int_equal(range_map__find(&map, 0).value, NO_INDEX);
	range_pool__release(&pool);
}

/* Symbols overlap, and arrive out of order. `owners` gets the start of the one that counts. */
static void fill_table(struct symbol_table *table, u64 *owners, unsigned short *seed, u64 count)
{
	for (u64 i = 0; i < count; i++) {
		u64 start = 1 + i * 151 % (SPACE - 64), size = 1 + nrand48(seed) % 24;

		symbol_table__add(table, start, size, "", BINDING_GLOBAL, SYMBOL_FUNCTION);
		for (u64 address = start; address < start + size; address++)
			owners[address] = MAX(owners[address], start);
	}
	symbol_table__finish(table);
}

static void a_guess_is_never_wrong(UNUSED void **state)
{
	unsigned short seed[3] = { 2 };
	size_t guessed = 0;

	for (u64 count = 0; count < 100; count++) {
		struct symbol_table table = { 0 };
		u64 owners[SPACE] = { 0 };

		fill_table(&table, owners, seed, count);
		for (int i = 0; i < 4 * SPACE; i++) {
			u64 address = nrand48(seed) % SPACE;
			u32 guess = symbol_table__guess(&table, address);
			struct symbol *symbol = symbol_table__find(&table, address);

			assert_int_equal(symbol ? symbol->start : 0, owners[address]);
			assert_true(guess == NO_INDEX || guess == owners[address]);
			guessed += guess != NO_INDEX;
			if (symbol)
				symbol->function = symbol->start;
		}
		symbol_table__release(&table);
	}
	assert_true(guessed > 100UL * SPACE);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(copies_of_a_range_map_change_apart),
		cmocka_unit_test(a_range_stops_at_the_end_of_memory),
		cmocka_unit_test(a_guess_is_never_wrong),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
