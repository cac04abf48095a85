// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "machine.h"

#include <sched.h>
#include <sys/stat.h>
#include <sys/syscall.h>

static bool cpus_changed;

bool try_write_file(const char *path, const char *text)
{
	int file = open(path, O_WRONLY);
	bool written;

	if (file < 0)
		return false;
	written = write(file, text, strlen(text)) == (ssize_t)strlen(text);
	close(file);
	return written;
}

void write_file(const char *path, const char *text)
{
	if (!try_write_file(path, text))
		fail_msg("cannot write '%s' to %s: %s", text, path, strerror(errno));
}

uint64_t read_number(const char *path)
{
	int file = open(path, O_RDONLY);
	char text[32] = "";

	assert_true(read(file, text, sizeof(text) - 1) > 0);
	close(file);
	return strtoull(text, NULL, 10);
}

uint64_t kernel_address(void)
{
	static uint64_t address;
	char line[512];
	FILE *symbols;

	if (address)
		return address;
	symbols = fopen("/proc/kallsyms", "r");
	assert_non_null(symbols);
	while (!address && fgets(line, sizeof(line), symbols))
		if (strcasestr(line, " t "))
			address = strtoull(line, NULL, 16);
	fclose(symbols);
	assert_true(address >> 63);
	return address;
}

unsigned int cpu_count(void)
{
	return sysconf(_SC_NPROCESSORS_CONF);
}

void pin(pid_t pid, unsigned int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	assert_return_code(sched_setaffinity(pid, sizeof(set), &set), errno);
}

static const char *online_path(unsigned int cpu)
{
	static char path[64];

	snprintf(path, sizeof(path), "/sys/devices/system/cpu/cpu%u/online", cpu);
	return path;
}

unsigned int removable_cpu(void)
{
	unsigned int cpu = cpu_count() - 1;

	if (!cpu || access(online_path(cpu), W_OK))
		skip_because("no CPU can go offline here");
	cpus_changed = true;
	return cpu;
}

void set_cpu_online(unsigned int cpu, bool online)
{
	write_file(online_path(cpu), online ? "1" : "0");
}

int load_module(void)
{
	/* Kept in memory, since the shared folder is slow. */
	static struct stat status;
	static void *image;

	if (!image) {
		const char *path = getenv("STACKPULSE_KO");
		int file = path ? open(path, O_RDONLY) : -1;

		assert_return_code(fstat(file, &status), errno);
		image = malloc(status.st_size);
		assert_int_equal(read(file, image, status.st_size), status.st_size);
		close(file);
	}
	return syscall(SYS_init_module, image, status.st_size, "") ? errno : 0;
}

int unload_module(void)
{
	return syscall(SYS_delete_module, "stackpulse", O_NONBLOCK) ? errno : 0;
}

void restore_machine(void)
{
	if (cpus_changed)
		set_cpu_online(cpu_count() - 1, true);
	cpus_changed = false;
	if (access("/sys/module/stackpulse/initstate", F_OK))
		assert_int_equal(load_module(), 0);
}
