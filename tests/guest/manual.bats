#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only OR MIT
# The commands of the manual's pages that need labels or waits. cli/pages.bats runs the others.

load helpers

CHECKOUT=$BATS_TEST_DIRNAME/../..

run_page() {
	"$CHECKOUT/tests/manual/run-page" "$@"
}

@test "the tutorial" {
	run_page "$CHECKOUT/docs/tutorial.md"
}

@test "guide: whose requests" {
	run_page "$CHECKOUT/docs/how-to/whose-requests.md"
}

@test "guide: why a request was slow" {
	run_page "$CHECKOUT/docs/how-to/slow-requests.md"
}

@test "guide: find a leak" {
	run_page "$CHECKOUT/docs/how-to/leak.md"
}
