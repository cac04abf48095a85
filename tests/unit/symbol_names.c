// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Demangling, and kernel names from lists with known answers. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/mman.h>

#include <cmocka.h>

#include "symbol/internal.h"

static void each_mangling_is_told_apart(G_GNUC_UNUSED void **state)
{
	static const char *const cases[][2] = {
		{ "main", "main" },
		{ "_Zebra", "_Zebra" },
		{ "_ZN4shop4CartIiE3addEi", "shop::Cart<int>::add" },
		{ "_ZN12_GLOBAL__N_14workEv.cold", "(anonymous namespace)::work" },
		{ "_ZN4shop13Cart$LT$T$GT$3add17h0123456789abcdefE", "shop::Cart<T>::add" },
		{ "_ZN4shop3add17h0123456789abcdefE.llvm.42", "shop::add" },
		{ "_RNvNtCs1234_4shop4cart3add", "shop::cart::add" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autofree char *name = name_demangle(cases[i][0]);

		assert_string_equal(name, cases[i][1]);
	}
}

static bool name_from(const char *kallsyms, struct symbol_batch *batch)
{
	int fd = memfd_create("kallsyms", 0);
	g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);

	dprintf(fd, "%s", kallsyms);
	return symbol_name_kernel(batch, path);
}

static const char kallsyms[] = "0000000000000000 A fixed_percpu_data\n"
			       "ffffffff81000000 T _stext\n"
			       "ffffffff81000000 T startup\n"
			       "ffffffff81000100 T __sched_text_start\n"
			       "ffffffff81000100 t __a_function_with_a_long_name\n"
			       "ffffffff81000180 t $x\n"
			       "ffffffff81009000 T _etext\n"
			       "ffffffff82000000 D jiffies\n"
			       "ffffffffc0002000 t last\t[one]\n"
			       "ffffffffc0000000 t first\t[one]\n"
			       "ffffffffc0100000 t other\t[two]\n";

static const struct {
	uint64_t address;
	const char *name;
} answers[] = {
	{ 0xffffffff80ffffff, "" },	   { 0xffffffff81000000, "startup" },
	{ 0xffffffff810000ff, "startup" }, { 0xffffffff81008fff, "__a_function_with_a_long_name" },
	{ 0xffffffff81009000, "" },	   { 0xffffffff82000010, "" },
	{ 0xffffffffc0001fff, "first" },   { 0xffffffffc0002010, "last" },
	{ 0xffffffffc0050000, "" },	   { 0xffffffffc0100010, "other" },
};

/* Every run of the addresses, because what is kept of the list depends on the whole batch. */
static void kernel_symbols_end_at_the_next(G_GNUC_UNUSED void **state)
{
	for (size_t first = 0; first < G_N_ELEMENTS(answers); first++) {
		for (size_t last = first; last < G_N_ELEMENTS(answers); last++) {
			g_autoptr(symbol_batch) batch = symbol_batch_new();

			for (size_t i = last + 1; i-- > first;)
				symbol_batch_add(batch, answers[i].address, i);
			assert_true(name_from(kallsyms, batch));
			for (size_t i = 0; i <= last - first; i++) {
				const struct symbol_query *query = symbol_query(batch, i);

				assert_string_equal(query->lines ? symbol_line(query, 0)->function
								 : "",
						    answers[query->id].name);
			}
		}
	}
}

static void hidden_kernel_addresses_give_no_names(G_GNUC_UNUSED void **state)
{
	g_autoptr(symbol_batch) batch = symbol_batch_new();

	symbol_batch_add(batch, 0xffffffff81000000, 1);
	assert_false(name_from("0000000000000000 T a\n0000000000000000 T b\n", batch));
	assert_null(symbol_query(batch, 0)->lines);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_mangling_is_told_apart),
		cmocka_unit_test(kernel_symbols_end_at_the_next),
		cmocka_unit_test(hidden_kernel_addresses_give_no_names),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
