#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only OR MIT
# The manual's links lead somewhere, and its commands work. guest/manual.bats runs those that need the module.

load ../guest/recording
load perf
load ../push/helpers

CHECKOUT=$BATS_TEST_DIRNAME/../..

run_page() {
	STACKPULSE_RECORD_OPTIONS=${PERF[*]} "$CHECKOUT/tests/manual/run-page" "$@"
}

@test "every link and anchor leads somewhere" {
	"$CHECKOUT/tests/manual/check-links" "$CHECKOUT"
}

@test "a dead link, a dead anchor, a lost page and a stale path are all found" {
	local folder=docs
	mkdir $folder user
	echo "[b]($folder/gone.md) [c](README.md#nowhere)" >README.md
	echo '# Lost' >$folder/lost.md
	echo "see $folder/moved.md" >user/a.c
	run -1 "$CHECKOUT/tests/manual/check-links" .
	[[ $output == *'gone.md leads'*'#nowhere leads'*'links to'*lost.md*'moved.md does not'* ]]
}

@test "a page fails if a command does, or if it prints something else" {
	local fence='```'
	printf '%s\n' "${fence}console" '$ spctl report' "$fence" >page.md
	run -1 run_page page.md
	[[ $output == *'exited with 1'* ]]
	printf '%s\n' '<!-- prints: one -->' "${fence}console" '$ echo two' one "$fence" >page.md
	run -1 run_page page.md
	[[ $output == *"'one' is missing"* ]]
	printf '%s\n' "${fence}sh" true "$fence" >page.md
	run -1 run_page page.md
	[[ $output == *'give this block a language'* ]]
}

@test "every guide is run, here or in the guest" {
	for page in "$CHECKOUT"/docs/how-to/*; do
		grep -q "run.page.*/how-to/${page##*/}" "$BATS_TEST_FILENAME" \
			"$CHECKOUT"/tests/{guest/manual,interop/*}.bats
	done
}

@test "guide: what uses the CPU" {
	run_page "$CHECKOUT/docs/how-to/cpu.md"
}

@test "guide: what got slower" {
	run_page "$CHECKOUT/docs/how-to/what-got-slower.md"
}

@test "guide: always on" {
	run_page "$CHECKOUT/docs/how-to/always-on.md"
}

@test "guide: a fleet" {
	serve
	# shellcheck disable=SC2154 # serve sets it
	SERVER=$address run_page "$CHECKOUT/docs/how-to/fleet.md"
	grep -q keep_matches samples
}
