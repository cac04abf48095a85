// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include <fcntl.h>

#include "spool.h"
#include "spool/folder.h"

#define CHRISTMAS_NS 1798167300123000000ull /* 2026-12-25 02:55:00.123 UTC */

static void check_name(uint64_t start_ns, uint64_t end_ns, const char *expected)
{
	g_autofree char *path = spool_folder_path("d", start_ns, end_ns);

	assert_string_equal(path, expected);
}

static void a_name_covers_its_spool(void **state)
{
	(void)state;
	check_name(CHRISTMAS_NS + 999999, SPOOL_STILL_OPEN, "d/20261225T025500.123Z-open.spool");
	check_name(CHRISTMAS_NS + 999999, CHRISTMAS_NS + 60000000001,
		   "d/20261225T025500.123Z-60.001s.spool");
	/* The clock was set back. */
	check_name(CHRISTMAS_NS, CHRISTMAS_NS - 5000000000, "d/20261225T025500.123Z-0.000s.spool");
}

static void only_such_names_are_listed(void **state)
{
	static const char *const names[] = {
		"20261225T025600.124Z-open.spool",
		"20261225T025500.123Z-60.001s.spool",
		"20261225T025500.123Z-060.001s.spool",
		"20261225T025500.123Z-60.1s.spool",
		"20261225T025500.12Z-open.spool",
		"20261225T025500.123Z-open.spool.old",
		"20260231T025500.123Z-open.spool",
		"20261225T025500.123Z--1.000s.spool",
		"20261225T025500.",
		"stackpulse.spool",
	};
	g_autofree char *folder = g_dir_make_tmp(NULL, NULL);
	int fd = open(folder, O_PATH);
	g_autoptr(GArray) entries = NULL;

	(void)state;
	for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
		assert_int_equal(close(openat(fd, names[i], O_CREAT, 0600)), 0);
	entries = spool_folder_list(folder, NULL);
	for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
		unlinkat(fd, names[i], 0);
	close(fd);
	rmdir(folder);

	assert_int_equal(entries->len, 2);
	assert_int_equal(spool_entry_at(entries, 0)->start_epoch_ns, CHRISTMAS_NS);
	assert_int_equal(spool_entry_at(entries, 0)->end_epoch_ns, CHRISTMAS_NS + 60001000000);
	assert_int_equal(spool_entry_at(entries, 1)->start_epoch_ns, CHRISTMAS_NS + 60001000000);
	assert_int_equal(spool_entry_at(entries, 1)->end_epoch_ns, SPOOL_STILL_OPEN);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_name_covers_its_spool),
		cmocka_unit_test(only_such_names_are_listed),
	};

	/* Names are in UTC, wherever the machine is. */
	g_setenv("TZ", "EST5", TRUE);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
