# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=bats disable=SC2154
# Spans through the module. tests/cli/spans.bats has what does not depend on the source.

load helpers
load ../spans/helpers

# Totals alone: only the module can then tell a sample's span.
@test "samples have their span, from the library and from the archive" {
	# shellcheck disable=SC2016
	spctl record --spans accum --keep-labels user -- sh -c '"$0" threads; "$0-static" threads' "$SPANS/marks"
	check_threads --where '@exe~marks$'
	check_threads --where '@exe~marks-static$'
	info_holds '.labelled == 0 and .label_keys == [] and .spans.logged == 0'
}

@test "attach, twice, to a program in namespaces of its own" {
	start_target unshare --net --pid --fork --kill-child "$SPANS/marks" serve
	attach_twice --spans accum
	check_nesting
}

@test "an ITT client" {
	spctl record --itt -- "$SPANS/itt_client"
	check_itt_client
}
