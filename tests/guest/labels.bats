# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=bats disable=SC2154,SC2030,SC2031

load helpers

launched() {
	spctl record -F 1999 --no-symbolize -- "$WORKLOADS/$1" 1500
	check_server_profile
}

attached() {
	start_target "$WORKLOADS/$1" 600000
	start_spctl attach --pid "$target" -F 1999 --no-symbolize
	stop_after_enough_samples
	kill "$target"
	check_server_profile
	# Labels are registered before sampling starts.
	no_sample '^username=\(unknown\)'
}

@test "v0 in the executable, launched" { launched server-v0-executable; }
@test "v1 in the executable, launched" { launched server-v1-executable; }
@test "v0 in a library, launched" { launched server-v0-library; }
@test "v1 in a library, launched" { launched server-v1-library; }
@test "v0 in the executable, attached" { attached server-v0-executable; }
@test "v1 in the executable, attached" { attached server-v1-executable; }
@test "v0 in a library, attached" { attached server-v0-library; }
@test "v1 in a library, attached" { attached server-v1-library; }

@test "the summary and the tree show each username over its calls" {
	run -0 spctl record -- "$WORKLOADS/server-v1-library" 700
	[[ $output =~ Recorded\ [0-9]+\ samples.*lost\ 0,\ whole\ stacks\ [0-9.]+%,\ labelled\ [1-9] ]]
	[[ ${lines[-1]} == "Next: spctl report stackpulse.spool --group-by "* ]]
	run -0 spctl report --group-by username --where worker=first
	[[ $output == *total*username=bob*search_for_bob*username=alice*render_for_alice* ]]
}

unreadable_abi() {
	run -0 spctl record --no-symbolize -- "$WORKLOADS/$1" 300
	[[ $output == *"cannot read the labels of "*"$2"* ]]
	fold --group-by username
	holds "$(samples '^username=\(unknown\);.*for_(alice|bob)') > 50"
	no_sample 'for_(alice|bob)' '^username=\(unknown\);'
}

@test "an unknown ABI version gives a warning and (unknown)" {
	unreadable_abi server-v7-executable "version is not 0 or 1"
}

@test "a library without TLS descriptors gives the remedy and (unknown)" {
	unreadable_abi server-v1-initial-exec-library -mtls-dialect
}

@test "a program with no label ABI has (none)" {
	spctl record --no-symbolize -- awk 'BEGIN { for (i = 0; i < 300000; i++) sum += i }'
	info_holds '.recorded > 20 and .labelled == 0 and .labels.read == .recorded'
}

@test "exec into another ABI replaces the labels" {
	# shellcheck disable=SC2016
	spctl record -F 1999 --no-symbolize -- sh -c '"$0" 200; exec "$1" 1500' \
		"$WORKLOADS/server-v1-library" "$WORKLOADS/server-v0-executable"
	check_server_profile --where "@exe=$WORKLOADS/server-v0-executable"
}
