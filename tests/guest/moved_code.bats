# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=bats disable=SC2034
# Code that is moved, or replaced with a copy, under the module.

load helpers
load moved_code

SOURCE=(-e cpu-clock:u)

@test "code that is moved onto other code never has that code's names" {
	record_scene onto 100
	is_named before_a movable_a
	is_named calls_b movable_b
	record_scene onto 3
}

@test "nor when a raw system call puts one linked library onto another" {
	MOVER=moves-raw record_scene onto 200
	is_named before_a movable_a
	is_named calls_b movable_b
}

@test "text that is replaced with a copy keeps its names, stacks and labels" {
	record_scene copy_then_fork 160
	is_nearly_all_whole
	attach_to_scene copies_in_memfd
	is_nearly_all_whole
	fold --group-by role
	holds "$(samples '^role=mover;') > 9 * $(samples . '^role=mover;')"
}

@test "a library that overlayfs has replaced under its mapping is not named from the new one" {
	check_overlay_replaced
}
