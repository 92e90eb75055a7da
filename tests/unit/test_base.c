// SPDX-License-Identifier: GPL-2.0-only
/* The hash map and the handling of untrusted text. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "util/base/hashmap.h"
#include "util/base/text.h"

enum {
	KEYS = 50000
};

static void integers_are_numbered_in_order_of_arrival(UNUSED void **state)
{
	CLEANUP(hashmap__release) struct hashmap map = { 0 };

	assert_int_equal(hashmap__find_u64(&map, 0), NO_INDEX);
	for (int pass = 0; pass < 2; pass++) {
		for (u64 i = 0; i < KEYS; i++)
			assert_int_equal(hashmap__intern_u64(&map, i << 40), i);
	}
	assert_int_equal(hashmap__find_u64(&map, 1), NO_INDEX);
}

static void strings_differ_by_their_length_too(UNUSED void **state)
{
	CLEANUP(hashmap__release) struct hashmap map = { 0 };
	const char zeros[40] = { 0 };

	for (int pass = 0; pass < 2; pass++) {
		for (size_t size = 0; size < sizeof(zeros); size++)
			assert_int_equal(hashmap__intern(&map, zeros, size), size);
	}
	assert_string_equal(hashmap__key(&map, hashmap__intern(&map, "name!", 4)), "name");
}

static void only_safe_characters_stay_as_they_are(UNUSED void **state)
{
	static const char *const cases[][2] = {
		{ "größe<関数>", "größe<関数>" },
		{ "\x1b[2J\n\x7f", "\\x1b[2J\\x0a\\x7f" },
		{ "\xc2\x9b", "\\xc2\\x9b" },			/* the one-character escape */
		{ "\xe2\x80\xa8", "\\xe2\\x80\\xa8" },		/* a line separator */
		{ "\xed\xa0\x80", "\\xed\\xa0\\x80" },		/* a surrogate */
		{ "\xc0\xaf\xe6\x96", "\\xc0\\xaf\\xe6\\x96" }, /* overlong, then cut short */
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		AUTO_FREE char *printable = text__printable(cases[i][0]);

		assert_string_equal(printable, cases[i][1]);
	}
	assert_int_equal(text__width("größe<関数>"), 11);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(integers_are_numbered_in_order_of_arrival),
		cmocka_unit_test(strings_differ_by_their_length_too),
		cmocka_unit_test(only_safe_characters_stay_as_they_are),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
