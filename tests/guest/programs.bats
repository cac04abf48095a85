# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=bats
# Debian's own programs, which have no frame pointers.

load helpers

is_whole() {
	spctl record --no-symbolize -- "$BATS_TEST_DIRNAME/../workloads/debian-program" "$1" small
	# Two more are allowed, so that a short run does not fail by chance.
	info_holds '.recorded > 500 and .lost == 0 and
		.complete + 2 >= 0.999 * (.recorded - .no_user_stack)'
	jq -r --arg name "$1" '"# \($name): \(.complete) of \(.recorded - .no_user_stack) whole"' \
		info.json >&3
}

@test "xz has 99.9% whole stacks" { is_whole xz; }
@test "python3 has 99.9% whole stacks" { is_whole python3; }
# bats test_tags=lengthy
@test "g++ -O2 has 99.9% whole stacks" { is_whole g++; }
