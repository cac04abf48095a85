# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=bats disable=SC2154,SC2034
# Java's frames through the module, after tests/java/build.

load helpers
load ../java/helpers

recording=(-F 200)

@test "every sample has a stack that StackWalker gives" {
	# Under emulation, a short run is all warm-up.
	[[ -n ${STACKPULSE_SPOT_SECONDS-} ]] || local percent=96
	spot_seconds=${STACKPULSE_SPOT_SECONDS:-0.6} check_subject "$JAVA"
}

@test "no sample is wrong while the JVM's signal handler redirects a thread" {
	[[ -n ${STACKPULSE_SPOT_SECONDS-} ]] || skip "make soak runs this"
	check_redirections "$JAVA"
}
