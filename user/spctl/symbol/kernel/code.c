// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Tells which modules and BPF programs were in place for a whole recording. The kernel reuses
 * their addresses at once, so kallsyms at the end says nothing of what any others were before.
 */
#include <dirent.h>
#include <linux/bpf.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "common/clock.h"
#include "symbol/internal.h"

#define PROGRAM_FUNCTIONS_MAX 256 /* the verifier's limit */

static struct {
	char *modules_dir;
	GHashTable *modules; /* the inode of each one's folder, which a reload renews */
	uint64_t boot_ns;
	uint64_t digest;
} noted;

static int bpf(enum bpf_cmd command, union bpf_attr *request)
{
	return syscall(SYS_bpf, command, request, sizeof(*request));
}

/* Neither a folder's inode nor a program's id is soon used again. */
static uint64_t digest_kernel_code(const char *modules_dir)
{
	DIR *dir = opendir(modules_dir);
	const struct dirent *entry;
	union bpf_attr request;
	uint64_t digest = 0;

	while (dir && (entry = readdir(dir)))
		digest = (digest + entry->d_ino) * 0x9e3779b97f4a7c15;
	if (dir)
		closedir(dir);
	memset(&request, 0, sizeof(request));
	for (; !bpf(BPF_PROG_GET_NEXT_ID, &request); request.start_id = request.next_id)
		digest = (digest + request.next_id) * 0x9e3779b97f4a7c15;
	return digest;
}

uint64_t kernel_code_digest(void)
{
	return noted.modules_dir ? digest_kernel_code(noted.modules_dir) : 0;
}

bool symbol_kernel_code_changed(void)
{
	return kernel_code_digest() != noted.digest;
}

void symbol_note_kernel_code(const char *modules_dir)
{
	DIR *dir = opendir(modules_dir);
	const struct dirent *entry;

	noted.digest = digest_kernel_code(modules_dir);
	noted.boot_ns = sp_clock_read(CLOCK_BOOTTIME);
	g_free(noted.modules_dir);
	noted.modules_dir = g_strdup(modules_dir);
	g_clear_pointer(&noted.modules, g_hash_table_unref);
	if (!dir)
		return;
	noted.modules = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	while ((entry = readdir(dir)))
		g_hash_table_insert(noted.modules, g_strdup(entry->d_name),
				    GSIZE_TO_POINTER(entry->d_ino));
	closedir(dir);
}

bool kernel_code_has_module(const char *name)
{
	size_t inode =
		noted.modules ? GPOINTER_TO_SIZE(g_hash_table_lookup(noted.modules, name)) : 0;
	g_autofree char *path = inode ? g_build_filename(noted.modules_dir, name, NULL) : NULL;
	struct stat status;

	return path && !stat(path, &status) && status.st_ino == inode;
}

static void add_program(GHashTable *sizes, uint32_t id)
{
	uint64_t starts[PROGRAM_FUNCTIONS_MAX] = { 0 };
	uint32_t lengths[PROGRAM_FUNCTIONS_MAX] = { 0 };
	struct bpf_prog_info info = {
		.nr_jited_ksyms = PROGRAM_FUNCTIONS_MAX,
		.jited_ksyms = (uintptr_t)starts,
		.nr_jited_func_lens = PROGRAM_FUNCTIONS_MAX,
		.jited_func_lens = (uintptr_t)lengths,
	};
	union bpf_attr request;
	int fd;

	memset(&request, 0, sizeof(request));
	request.prog_id = id;
	fd = bpf(BPF_PROG_GET_FD_BY_ID, &request);
	if (fd < 0)
		return;
	request.info.bpf_fd = fd;
	request.info.info_len = sizeof(info);
	request.info.info = (uintptr_t)&info;
	if (!bpf(BPF_OBJ_GET_INFO_BY_FD, &request) && info.load_time < noted.boot_ns)
		for (size_t i = 0; i < PROGRAM_FUNCTIONS_MAX && starts[i]; i++)
			g_hash_table_insert(sizes, GSIZE_TO_POINTER(starts[i]),
					    GSIZE_TO_POINTER(lengths[i]));
	close(fd);
}

/* The size of each function that is older than the recording, by its address. */
static GHashTable *list_programs(void)
{
	GHashTable *sizes = g_hash_table_new(NULL, NULL);
	union bpf_attr request;

	memset(&request, 0, sizeof(request));
	for (; !bpf(BPF_PROG_GET_NEXT_ID, &request); request.start_id = request.next_id)
		add_program(sizes, request.next_id);
	return sizes;
}

bool kernel_code_has_program(GHashTable **programs, uint64_t start, uint64_t address)
{
	if (!*programs)
		*programs = list_programs();
	return address - start <
	       GPOINTER_TO_SIZE(g_hash_table_lookup(*programs, GSIZE_TO_POINTER(start)));
}
