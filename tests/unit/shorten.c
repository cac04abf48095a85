// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Names that are too long for a terminal. The locale is C, so the ellipsis is three dots. */
#include "format/shorten.h"

#include <glib.h>

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <cmocka.h>

static void check(const char *name, size_t columns, const char *expected)
{
	g_autofree char *shown = shorten_name(name, columns);

	assert_string_equal(shown, expected);
}

static void templates_go_from_the_inside_and_then_scopes(G_GNUC_UNUSED void **state)
{
	const char *name = "shop::store::Cart<std::vector<std::pair<int, long>>>::total";

	check(name, 80, name);
	check(name, 55, "shop::store::Cart<std::vector<std::pair<...>>>::total");
	check(name, 30, "shop::store::Cart<...>::total");
	check(name, 25, "store::Cart<...>::total");
	check(name, 16, "Cart<...>::total");
	check(name, 11, "Ca...:total");
}

static void operators_and_arrows_are_not_brackets(G_GNUC_UNUSED void **state)
{
	check("std::operator<< <char, std::char_traits<char> >", 24, "std::operator<< <...>");
	check("Pointer<some::long_name>::operator->", 30, "Pointer<...>::operator->");
	check("call<fn(u8) -> alloc::string::String>::once", 20, "call<...>::once");
}

static void rust_keeps_the_type_and_the_trait(G_GNUC_UNUSED void **state)
{
	const char *name = "<alloc::vec::Vec<shop::cart::Item, A> as core::ops::drop::Drop>::drop";

	check(name, 55, "<alloc::vec::Vec<...> as core::ops::drop::Drop>::drop");
	check(name, 40, "<vec::Vec<...> as drop::Drop>::drop");
	check(name, 25, "<Vec<...> as Drop>::drop");
}

static void any_text_fits_and_stays_valid(G_GNUC_UNUSED void **state)
{
	const char *names[] = { "日本語::日本語<日本語>::e\xcc\x81日本語", "<<<<<a>::b",
				"a>>>>>>::b<c" };

	for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
		for (size_t columns = 3; columns < 40; columns++) {
			g_autofree char *shown = shorten_name(names[i], columns);

			assert_true(g_utf8_validate(shown, -1, NULL));
			assert_in_range(text_columns(shown), 3, columns);
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(templates_go_from_the_inside_and_then_scopes),
		cmocka_unit_test(operators_and_arrows_are_not_brackets),
		cmocka_unit_test(rust_keeps_the_type_and_the_trait),
		cmocka_unit_test(any_text_fits_and_stays_valid),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
