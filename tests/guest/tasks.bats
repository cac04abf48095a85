# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=bats disable=SC2154
# --off-cpu on goroutines and on tasks that swap labels. tests/interop/tasks.bats has Rust and Python.

load helpers
load ../tasks/checks

GOROUTINES=$STACKPULSE_BUILD/tests/corpus/goroutines

@test "a stripped Go program's waits have their reasons, and its slow requests lead to the lock's holder" {
	spctl record --off-cpu --probe-budget 100 -- "$GOROUTINES" reasons 200 ledger 50 >target.out
	check_ledger
	check_reasons
	spctl report --format requests --per request --slower-than 20ms >slowest
	grep -E '^ +Wall +CPU +Blocked +Runnable +Unexplained +Request' slowest
	grep -A 1 'woken by a task on .* tenant=initech' slowest | grep 'in sync.*Unlock < main.exportLedger'
}

@test "a task is suspended between its turns, and only then" {
	spctl record --off-cpu --probe-budget 100 -- "$WORKLOADS/fibers" >target.out
	fold --metric off-cpu --group-by task,step --where @state=suspended
	between "$(samples '^task=direct;step=\(none\);\[suspended task\] ')" "$(printed direct)" "$(printed all-direct)"
	between "$(samples '^task=nested;step=inner;')" "$(printed nested)" "$(printed all-nested)"
	between "$(samples '^task=nested;')" "$(printed nested)" "$(printed all-nested)"
	no_sample . '^task=(direct|nested);'
	spctl report --format requests --per task --json >requests.json
	# The emulator may take so long over a swap that a later sample has the labels.
	jq -e '[.requests[] | select(.name == "direct" or .name == "nested")]
		| length == 2 and any(.wall_is_exact) and all(.unexplained_ns < .wall_ns / 5)' requests.json
	jq -e '.requests[] | select(.name == "abandoned") | .wall_is_exact | not' requests.json
}

@test "past the budget, the totals of sets of labels hold for suspensions of any length" {
	local kind
	spctl record --off-cpu -- "$WORKLOADS/busy_tasks" 3000 >target.out 2>spctl.err
	grep 'wait too often to follow them within 2%' spctl.err
	fold --metric off-cpu --group-by waits --where @state=suspended 2>warnings
	grep 'totals are estimates' warnings
	run -1 grep 'totals lack' warnings
	# Some 100 of each kind stand for all.
	for kind in ready short long; do
		near "$(samples "^waits=$kind;")" "$(printed $kind)" 50
	done
	near "$(samples ^waits=)" "($(printed ready) + $(printed short) + $(printed long))" 25
}

@test "a report says where waits cannot be seen" {
	spctl record --off-cpu --probe-budget 0% --no-symbolize -- "$WORKLOADS/fibers"
	spctl report --format requests --per task >slowest
	grep 'Warning: the waits of the tasks of fibers are not seen: --probe-budget is 0' slowest
	spctl info | grep 'tasks of fibers are not seen'
}
