# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=bats disable=SC2154
# A Rust program on the real custom-labels crate.

load ../guest/helpers

check_nesting() {
	check_server_profile
	fold --group-by worker,plan
	no_sample for_bob '^worker=((first|second);plan=paid|\(unknown\);plan=\(unknown\));'
	no_sample for_alice '^worker=((first|second);plan=\(none\)|\(unknown\).*);'
	holds "$(samples ';rust_server::search_for_bob;rust_server::burn') > 500"
	no_sample 'incomplete.*for_(alice|bob)'
}

launched() {
	start_spctl record -F 1999 --no-symbolize -- "$STACKPULSE_BUILD/interop/$1" 100000000
	stop_after_enough_samples || [[ $? == 143 ]]
	check_nesting
}

attached() {
	start_target "$STACKPULSE_BUILD/interop/$1" 100000000
	start_spctl attach --pid "$target" -F 1999 --no-symbolize
	stop_after_enough_samples
	kill "$target"
	check_nesting
}

@test "crate 0.3 (v0), launched" { launched rust-server-v0; }
@test "crate 0.4 (v1), launched" { launched rust-server-v1; }
@test "crate 0.3 (v0), attached" { attached rust-server-v0; }
@test "crate 0.4 (v1), attached" { attached rust-server-v1; }
