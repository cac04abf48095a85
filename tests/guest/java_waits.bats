# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=bats disable=SC2154
# Waits of Java's threads, after tests/java/build.

load helpers
load ../java/helpers

@test "a wait for a monitor has its Java stack, and its holder is the waker" {
	local all
	start_target "$JAVA" shop.Shop 600
	spctl attach --pid "$target" --off-cpu -F 100 --duration 2s
	fold --metric off-cpu --where @comm=payer --where @state=blocked --group-by @waker.@comm
	all=$(samples ';shop.Shop.pay;')
	holds "$all > $(samples .) / 2"
	# The first in line also wakes by a timer, to look again.
	holds "$(samples '^@waker.@comm=holder;.*;java.lang.Thread.run;.*;shop.Shop.pay;.*futex') > $(samples ';shop.Shop.pay;' '^@waker.@comm=\(none') / 2"
}
