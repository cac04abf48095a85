# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=bash disable=SC2034,SC2154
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

# Makes ./actor, whose names take until the file `release` exists, or the test's folder is gone.
make_naming_slow() {
	objcopy --strip-debug "$ACTOR" actor
	mkdir bin
	printf '#!/bin/sh\nwhile [ ! -e release ] && [ -e actor ]; do sleep 0.05; done\n' >bin/debuginfod-find
	chmod +x bin/debuginfod-find
	export PATH=$PWD/bin:$PATH DEBUGINFOD_URLS=file:///nowhere DEBUGINFOD_TIMEOUT=100
}
