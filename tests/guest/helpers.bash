# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=bash disable=SC2154,SC2034
# For tests of spctl through the real module, in a guest.

# shellcheck source=tests/guest/recording.bash
source "$(dirname "${BASH_SOURCE[0]}")/recording.bash"

CGROUPS=/sys/fs/cgroup

setup_file() {
	# The kernel would take an emulated PMU's slow interrupts as a reason to lower its rate limit.
	echo 0 >/proc/sys/kernel/perf_cpu_time_max_percent
	# Unpacking the C library's debug file takes the emulator seconds.
	[[ ! -d /usr/lib/debug/.build-id ]] || mount -t tmpfs none /usr/lib/debug
}

# $1, scaled by STACKPULSE_PERCENT if that is set.
scaled() {
	echo $(($1 * ${STACKPULSE_PERCENT:-100} / 100))
}
