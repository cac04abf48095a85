# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=bash disable=SC2034
# For tests that record with --source perf, on this machine's own kernel. They follow recording.bash.

PERF=(--source perf -e cpu-clock:u)

setup_file() {
	export PATH=$STACKPULSE_BUILD:$PATH
	UNAVAILABLE=$(spctl record "${PERF[@]}" -o /dev/null -- true 2>&1 |
		grep 'cannot open a perf event') || true
	export UNAVAILABLE
}

setup() {
	[[ -z $UNAVAILABLE ]] || skip "$UNAVAILABLE"
	cd "$BATS_TEST_TMPDIR" || return
	started=()
}
