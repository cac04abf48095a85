// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* A capture's memory is charged to the cgroup that configures it, and obeys its limit. */
#include <sys/stat.h>

#include "support/capture.h"
#include "support/machine.h"
#include "support/process.h"

#define CONTROLLERS "/sys/fs/cgroup/cgroup.subtree_control"
#define GROUP "/sys/fs/cgroup/stackpulse-test"
/* The kernel charges in batches for each CPU. */
#define SLACK (2 * MIB)

static bool controller_was_off;

static void run_in_cgroup(void (*body)(void *))
{
	char controllers[256] = "";

	assert_return_code(read(open(CONTROLLERS, O_RDONLY), controllers, sizeof(controllers) - 1),
			   errno);
	controller_was_off = !strstr(controllers, "memory");
	if (!try_write_file(CONTROLLERS, "+memory"))
		skip_because("this kernel has no memory controller");
	assert_return_code(mkdir(GROUP, 0755), errno);
	run_in_child(body, NULL);
}

static int remove_cgroup(void **state)
{
	tear_down(state);
	WAIT_UNTIL(!rmdir(GROUP) || errno != EBUSY);
	if (controller_was_off)
		try_write_file(CONTROLLERS, "-memory");
	return 0;
}

static void assert_charges(const struct settings *settings, uint64_t least)
{
	uint64_t before = read_number(GROUP "/memory.current");
	int capture = configured_capture(settings);

	assert_true(read_number(GROUP "/memory.current") + SLACK >= before + least);
	close(capture);
	WAIT_UNTIL(read_number(GROUP "/memory.current") <= before + SLACK);
}

static void watch_charges(void *unused UNUSED)
{
	struct settings rings = usual, table = usual;

	write_file(GROUP "/cgroup.procs", "0");
	rings.ring_size = 8 * MIB;
	assert_charges(&rings, (uint64_t)cpu_count() * rings.ring_size);
	table.max_processes = STACKPULSE_MAX_PROCESSES / 4;
	assert_charges(&table, table.max_processes * 128UL);
}

TEST(rings_and_the_process_table_are_charged)
{
	run_in_cgroup(watch_charges);
}

static void exceed_the_limit(void *unused UNUSED)
{
	struct settings rings = usual, table = usual;
	int capture = open_capture();

	write_file(GROUP "/memory.max", "12M");
	write_file(GROUP "/cgroup.procs", "0");
	rings.ring_size = 16 * MIB;
	assert_refused(configure(capture, &rings), ENOMEM, "rings");
	table.max_processes = STACKPULSE_MAX_PROCESSES;
	assert_refused(configure(capture, &table), ENOMEM, "process table");
	assert_int_equal(configure(capture, &usual), 0);
}

TEST(past_the_cgroups_limit_the_caller_is_refused_not_killed)
{
	run_in_cgroup(exceed_the_limit);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		LISTED_WITH(rings_and_the_process_table_are_charged, remove_cgroup),
		LISTED_WITH(past_the_cgroups_limit_the_caller_is_refused_not_killed, remove_cgroup),
	};

	return cmocka_run_group_tests_name("charging", tests, NULL, NULL);
}
