# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=bats disable=SC2154
# Slow requests in tokio with the real custom-labels crate, in asyncio, and in a current Go.

load ../guest/helpers
load ../tasks/checks

INTEROP=$STACKPULSE_BUILD/interop

# A trap takes the emulator twenty times as long, and a busy host longer still.
record_waits() {
	spctl record --off-cpu --probe-budget "${STACKPULSE_PROBE_BUDGET:-100}" -- "$@" >target.out
}

@test "tokio: slow requests lead to the holder of either kind of mutex" {
	record_waits "$INTEROP/rust-tasks" std 50
	check_slow_requests
	check_holder finish_export
	record_waits "$INTEROP/rust-tasks" tokio 50
	check_slow_requests
	check_holder finish_export
	jq -e '.requests[] | select(.name == "cancelled") | .suspended_ns > 100e6' requests.json
	jq -e '.requests | (map(select(.wall_is_exact)) | length) > 0.8 * length and (map(.suspended_ns) | add) > 0.8 * (map(.wall_ns) | add)' requests.json
}

@test "tokio: past the budget, totals hold for suspensions up to a length that the report gives" {
	[[ ${STACKPULSE_PROBE_BUDGET-} ]] || skip 'it needs the guest that counts instructions'
	record_waits "$INTEROP/rust-tasks" chatter 20000
	fold --metric off-cpu --group-by waits --where @state=suspended 2>warnings
	grep -E 'totals lack waits of over [0-9.]+ ms by the tasks of rust-tasks' warnings
	# The last windows hold all the naps, of up to 21 ms. The estimate varies by a twelfth.
	near "$(samples '^waits=nap;')" "$(printed nap)" 30
}

@test "a stripped Rust program is said to be out of sight" {
	strip -o stripped "$INTEROP/rust-tasks"
	record_waits ./stripped tokio 3
	spctl report --format requests --per request >slowest
	grep 'the waits of the tasks of stripped are not seen: .* leave its symbols in' slowest
}

@test "asyncio: a request is suspended once, in its innermost labels" {
	PYTHONPATH=$INTEROP/pythons/site start_target /usr/bin/python3 -B "$BATS_TEST_DIRNAME/../tasks/ledger.py"
	start_spctl attach --off-cpu --probe-budget "${STACKPULSE_PROBE_BUDGET:-100}" --pid "$target"
	touch go
	wait "$spctl"
	check_slow_requests
	jq -e '.requests | all(.suspended_ns <= .wall_ns) and (map(select(.wall_is_exact)) | length) > 0.8 * length' requests.json
	fold --metric off-cpu --group-by step --where @state=suspended
	no_sample . '^step=ledger;'
}

@test "Go: reasons, wakers and the block profile" {
	local program
	for program in "$INTEROP"/goroutines-*; do
		record_waits "$program" reasons 200 ledger 50
		check_ledger
		check_reasons
	done
}
