# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=bats disable=SC2154
# Stacks that the module walks itself.

load helpers

MAIN='_start;[^;]*;[^;]*;main'

@test "once warm, the module walks stacks far deeper than --stack-size, and past its own limit" {
	# shellcheck disable=SC2016
	spctl record --no-symbolize --stack-size 4k -- \
		sh -c '"$0" recursion 1500 900; "$0" recursion 1000 1100' "$WORKLOADS/stacks"
	info_holds '.unwind == "auto" and .walked_in_kernel > 300'
	fold
	awk '/^_start;.*;burn[; ]/ { whole[gsub(/;recurse/, "")] += $NF }
		END { for (depth in whole) print depth, (whole[depth] > 200) }' folded | sort -n >depths
	diff depths - <<<$'900 1\n1100 1'
	no_sample ';burn[; ]' "^($MAIN;run_recursion|\\[incomplete: stack size\\])(;recurse)+;burn_for;burn"
}

@test "the module and the client agree on Debian's python3" {
	spctl record --no-symbolize --unwind compare -- \
		"$BATS_TEST_DIRNAME/../workloads/debian-program" python3 small
	info_holds '.unwind_compared > 200 and .unwind_differences == 0 and .walked_in_kernel > 100'
}

@test "--unwind fp follows frame pointers, and never calls the result whole" {
	spctl record --no-symbolize --unwind FP -- "$WORKLOADS/deep_loop-frame-pointers" 1 100000000
	info_holds '.complete == 0 and .walked_in_kernel == 0'
	fold
	[[ $(awk '/^\[incomplete: frame pointers\].*;main;.*;burn[; ]/ { print gsub(/;descend/, "") }' \
		folded | sort -u) == 30 ]]
}

@test "--unwind client always copies" {
	spctl record --no-symbolize --unwind client -- "$WORKLOADS/stacks" inlined 500
	info_holds '.complete > 200 and .walked_in_kernel == 0'
}
