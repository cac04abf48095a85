// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* What one naming child leaves for the next. The tests run in a folder of their own. */
#include <fcntl.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cmocka.h>

#include "common/limits/shares.h"
#include "symbol/internal.h"
#include "symbol/stash.h"

static int enter_folder(void **state)
{
	*state = g_dir_make_tmp(NULL, NULL);
	stash_prepare();
	stash_enter();
	return chdir(*state);
}

static int leave_folder(void **state)
{
	g_autofree char *folder = *state;

	unlink("file");
	rmdir("modules/one");
	rmdir("modules/late");
	rmdir("modules");
	return rmdir(folder);
}

static void assert_kernel_name(uint64_t address, const char *name)
{
	g_autoptr(symbol_batch) batch = symbol_batch_new();

	symbol_batch_add(batch, address, 0);
	assert_true(symbol_name_kernel(batch, "file"));
	assert_non_null(symbol_query(batch, 0)->lines);
	assert_string_equal(symbol_line(symbol_query(batch, 0), 0)->function, name);
}

static void write_kallsyms(const char *name)
{
	g_autofree char *text = g_strdup_printf("ffffffff81000000 T %s_core\n"
						"ffffffff81009000 T _etext\n"
						"ffffffff82000000 D jiffies\n"
						"ffffffffc0000000 t %s_driver\t[one]\n",
						name, name);

	assert_true(g_file_set_contents("file", text, -1, NULL));
}

static void kallsyms_is_read_again_only_for_modules_after_a_change(G_GNUC_UNUSED void **state)
{
	assert_int_equal(g_mkdir_with_parents("modules/one", 0700), 0);
	symbol_note_kernel_code("modules");
	write_kallsyms("old");
	assert_kernel_name(0xffffffff81000010, "old_core");
	write_kallsyms("new");
	assert_kernel_name(0xffffffffc0000010, "old_driver");
	assert_int_equal(mkdir("modules/late", 0700), 0);
	assert_kernel_name(0xffffffff81000010, "old_core");
	assert_kernel_name(0xffffffffc0000010, "new_driver");
	write_kallsyms("newer");
	assert_kernel_name(0xffffffffc0000010, "new_driver");
}

static const Elf_Data *open_debug_info(const struct located *file)
{
	Dwarf *dwarf = dwarf_begin_elf(sections_open_dwarf(file), DWARF_C_READ, NULL);

	assert_non_null(dwarf);
	return sections_find_expanded(dwarf, "info");
}

static void a_section_is_unpacked_once(G_GNUC_UNUSED void **state)
{
	static const char *const methods[] = { "zlib", "zstd" };
	struct located plain = located_from(open("/proc/self/exe", O_RDONLY));
	const Elf_Data *truth = open_debug_info(&plain);

	for (size_t i = 0; i < G_N_ELEMENTS(methods); i++) {
		g_autofree char *command =
			g_strdup_printf("objcopy --compress-debug-sections=%s /proc/%d/exe file",
					methods[i], getpid());
		const Elf_Data *found[3];
		struct located packed;

		assert_true(g_spawn_command_line_sync(command, NULL, NULL, NULL, NULL));
		packed = located_from(open("file", O_RDONLY));
		assert_non_null(packed.image);
		for (size_t j = 0; j < G_N_ELEMENTS(found); j++) {
			found[j] = open_debug_info(&packed);
			assert_int_equal(found[j]->d_size, truth->d_size);
			assert_memory_equal(found[j]->d_buf, truth->d_buf, truth->d_size);
		}
		assert_ptr_equal(found[1]->d_buf, found[2]->d_buf);
		located_close(&packed);
	}
	located_close(&plain);
}

static void what_does_not_fit_is_left_out(G_GNUC_UNUSED void **state)
{
	g_autofree char *bytes = g_malloc0(SP_MEMORY_STASH);
	size_t size, total = 0;

	for (uint64_t wanted = SP_MEMORY_STASH; wanted; wanted /= 2) {
		uint64_t key = stash_key(&wanted, sizeof(wanted));

		stash_put(key, bytes, wanted);
		if (stash_find(key, &size)) {
			assert_int_equal(size, wanted);
			total += size;
		}
	}
	assert_in_range(total, SP_MEMORY_STASH / 4, SP_MEMORY_STASH - 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(kallsyms_is_read_again_only_for_modules_after_a_change),
		cmocka_unit_test(a_section_is_unpacked_once),
		cmocka_unit_test(what_does_not_fit_is_left_out),
	};

	return cmocka_run_group_tests(tests, enter_folder, leave_folder);
}
