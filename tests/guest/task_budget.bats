# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=bats disable=SC2154
# For `scripts/vm --count-instructions`, where a trap costs about what it does on a real machine.

load helpers
load ../tasks/checks

GOROUTINES=$STACKPULSE_BUILD/tests/corpus/goroutines

@test "past the budget, goroutines are probed in windows, and totals still hold across spools" {
	TASKS_GO=go start_target "$GOROUTINES" reasons 100 chatter 3000
	background spctl attach --off-cpu --probe-budget 10 --pid "$target" --rotate 1s -o folder 2>spctl.err
	eventually compgen -G 'folder/*.spool'
	touch go
	wait "$pid"
	grep 'wait too often to follow them within 10%' spctl.err
	fold folder --metric off-cpu --group-by waits 2>warnings
	grep 'for [0-9.]*% of the time, the goroutines of goroutines were not probed' warnings
	grep 'began before they were probed' warnings
	# Some 500 naps stand for all, so their sum varies by a twentieth.
	near "$(samples '^waits=nap;.*\[sleep\] ')" "$(printed nap)" 20
	near "$(samples '^waits=stuck;.*;main.stuck;.*\[channel\] ')" "($(printed stuck) + 3100000)" 15
	spctl report folder --format requests --per waits >slowest
	grep 'Only those that were seen are counted' slowest
	grep 'some probes were off meanwhile' slowest
}

@test "the default budget sees every slow request of a light load" {
	spctl record --off-cpu -- "$GOROUTINES" ledger 60 >target.out
	check_ledger
	jq -e '.count_is_exact' requests.json
}
