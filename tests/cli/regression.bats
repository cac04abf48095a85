#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only OR MIT
# From the failure of the gate to the guilty line and instruction, with spctl alone.

load ../guest/recording
load perf

@test "a mask that became a division is traced from the gate to its instruction" {
	cp "$BATS_TEST_DIRNAME/regression/index.c" .
	gcc -O2 -g index.c -o before
	sed -i 's/hash & (count - 1)/hash % count/' index.c
	gcc -O2 -g index.c -o after
	for build in before after; do
		spctl record "${PERF[@]}" -F 4999 -o $build.spool -- ./$build
	done

	run -3 --separate-stderr spctl diff before.spool after.spool --fail-above 20% --format json
	function=$(jq -r '[.gate.rises[] | select(.in == "self")] | max_by(.change).function' <<<"$output")
	[[ $function == probe ]]

	spctl annotate "$function" after.spool --instructions
	spctl annotate "$function" after.spool --instructions --json |
		jq '.groups[0].function.files[0].lines | max_by(.total)' >line.json
	jq -e '.percent > 60 and (.text | contains("slot_of(key, count)"))' line.json

	# A sample lands on the slow instruction, or on the next.
	jq -e '.instructions | (map(.total) | index(max)) as $hottest | .[$hottest - 1, $hottest] |
		select(.text | test("^u?div ")) | .inlined.function == "slot_of"' line.json
}
