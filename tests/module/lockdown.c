// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Lockdown cannot be undone, so this runs only with STACKPULSE_LOCKDOWN=1, last in its boot. */
#include "support/labels.h"
#include "support/machine.h"
#include "support/process.h"

#define LOCKDOWN "/sys/kernel/security/lockdown"

static void lock_down(const char *mode)
{
	if (!getenv("STACKPULSE_LOCKDOWN"))
		skip_because("set STACKPULSE_LOCKDOWN=1 to lock this guest down for good");
	if (access(LOCKDOWN, W_OK))
		skip_because("this kernel has no lockdown");
	write_file(LOCKDOWN, mode);
}

TEST(integrity_mode_works)
{
	lock_down("integrity");
	label_put(&set_v0, "mode", "integrity");
	expect_labels(running_capture(&usual), STACKPULSE_LABELS_READ, set_v0.slots, 1);
}

TEST(confidentiality_mode_refuses)
{
	int earlier = configured_capture(&usual);

	lock_down("confidentiality");
	assert_fails(open(STACKPULSE_DEVICE, O_RDWR), EPERM);
	for (int number = STACKPULSE_CMD_CONFIGURE; number <= STACKPULSE_CMD_GET_CAPTURE; number++)
		assert_refused(command(earlier, number), EPERM, "lockdown");
	assert_int_equal(dump_captures(), EPERM);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		LISTED(integrity_mode_works),
		LISTED(confidentiality_mode_refuses),
	};

	return cmocka_run_group_tests_name("lockdown", tests, NULL, NULL);
}
