# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=bats disable=SC2016
# Debian's own programs, which have no frame pointers.

load helpers

# is_whole JOB [SIZE]
is_whole() {
	spctl record --no-symbolize -- "$BATS_TEST_DIRNAME/../workloads/debian-program" "$1" "${2:-small}"
	# Two more are allowed, so that a short run does not fail by chance. An interpreter that the
	# command starts has its frames only once spctl has met it, which takes some tens of samples.
	info_holds '(.incomplete["interpreter frames"] // 0) as $early |
		.recorded > 500 and .lost == 0 and $early < 150 and
		.complete + $early + 2 >= 0.999 * (.recorded - .no_user_stack)'
	jq -r --arg name "$1" '"# \($name): \(.complete) of \(.recorded - .no_user_stack) whole"' \
		info.json >&3
}

@test "xz has 99.9% whole stacks" { is_whole xz; }
@test "python3 has 99.9% whole stacks" { is_whole python3 large; }
# bats test_tags=lengthy
@test "g++ -O2 has 99.9% whole stacks" { is_whole g++; }
