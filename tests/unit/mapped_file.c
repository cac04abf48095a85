// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "lib/file/blocks.h"
#include "lib/file/copy.h"

/* The mapping is gone, so the file can only be found by its path. */
static bool is_proven_on(dev_t other_device)
{
	struct sp_area area = { .path = "/proc/self/exe" };
	struct sp_files files = { 0 };
	struct sp_file *file;
	struct stat status;
	bool is_proven;

	assert_int_equal(stat(area.path, &status), 0);
	area.device = other_device ?: status.st_dev;
	area.inode = status.st_ino;
	file = sp_files_get(&files, getpid(), &area);
	is_proven = file->public.fd >= 0;
	sp_files_free(&files);
	return is_proven;
}

static void a_path_and_an_inode_number_prove_nothing(void **state)
{
	(void)state;
	assert_true(is_proven_on(0));
	assert_false(is_proven_on(UINT32_MAX));
}

static void a_block_is_read_once_and_never_from_a_changed_file(void **state)
{
	static struct sp_file_blocks cache;
	int fd = memfd_create("library", 0);
	struct sp_files files = { 0 };
	struct sp_file *file;
	struct stat status;
	uint8_t found[4];
	char path[32];

	(void)state;
	assert_int_equal(pwrite(fd, "text", 4, 2 * SP_FILE_BLOCK_SIZE - 2), 4);
	assert_int_equal(fstat(fd, &status), 0);
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	file = sp_files_get(
		&files, getpid(),
		&(struct sp_area){ .path = path, .device = status.st_dev, .inode = status.st_ino });
	assert_true(sp_file_blocks_read(&cache, file, found, status.st_size - 4, 4));
	assert_memory_equal(found, "text", 4);
	assert_false(sp_file_blocks_read(&cache, file, found, status.st_size - 3, 4));

	assert_int_equal(futimens(fd, (struct timespec[2]){ 0 }), 0);
	assert_true(sp_file_blocks_read(&cache, file, found, status.st_size - 4, 4));
	assert_false(sp_file_blocks_read(&cache, file, found, 0, 4));
	sp_files_free(&files);
	close(fd);
}

static void a_scan_takes_no_copy_for_the_next_program_of_its_inode(void **state)
{
	int fd = memfd_create("program", 0);
	struct sp_files files = { 0 };
	struct sp_file *first;
	struct sp_area area;
	struct stat status;
	char path[32];

	(void)state;
	assert_int_equal(write(fd, "first", 5), 5);
	assert_int_equal(fstat(fd, &status), 0);
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	area = (struct sp_area){
		.path = path, .device = status.st_dev, .inode = status.st_ino, .executable = true
	};
	first = sp_files_get(&files, getpid(), &area);
	first->may_be_copy = false; /* as a program is */
	sp_file_copy(&files, first, 1);
	assert_true(first->public.is_copy);
	assert_ptr_equal(sp_files_get(&files, getpid(), &area), first);

	assert_int_equal(pwrite(fd, "second", 6, 0), 6);
	assert_ptr_not_equal(sp_files_get(&files, getpid(), &area), first);
	sp_files_free(&files);
	close(fd);
}

static void a_loaders_first_mapping_stays_code_only_where_its_segment_is(void **state)
{
	const uint64_t page = getpagesize();
	struct sp_load_segments segments = {
		.count = 2,
		.segment = { { .p_flags = PF_R | PF_X, .p_filesz = 2 * page + 1 },
			     { .p_flags = PF_R | PF_W, .p_offset = 5 * page, .p_filesz = page } },
	};

	(void)state;
	assert_int_equal(sp_load_segments_code_size(&segments, 0, 9 * page), 3 * page);
	assert_int_equal(sp_load_segments_code_size(&segments, page, 9 * page), 2 * page);
	assert_int_equal(sp_load_segments_code_size(&segments, 0, page), page);
	/* The program itself has made its data executable. */
	assert_int_equal(sp_load_segments_code_size(&segments, 5 * page, page), page);
	segments.segment[1].p_flags |= PF_X;
	assert_int_equal(sp_load_segments_code_size(&segments, 0, 9 * page), 9 * page);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_loaders_first_mapping_stays_code_only_where_its_segment_is),
		cmocka_unit_test(a_path_and_an_inode_number_prove_nothing),
		cmocka_unit_test(a_block_is_read_once_and_never_from_a_changed_file),
		cmocka_unit_test(a_scan_takes_no_copy_for_the_next_program_of_its_inode),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
