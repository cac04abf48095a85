# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=bash
# Compares a recording with the account that its program of tests/tasks left in target.out.

# What it printed for $1, in microseconds.
printed() {
	awk -v name="$1" '$1 == name { printf "%d\n", $2 / 1000 }' target.out
}

# near FOUND TRUE PERCENT
near() {
	holds "100 * $1 >= (100 - $3) * $2 && 100 * $1 <= (100 + $3) * $2"
}

# between FOUND LEAST MOST: a percent is for the rounding.
between() {
	holds "100 * $1 >= 99 * $2 && 100 * $1 <= 101 * $3"
}

# The requests of over 20 ms are listed with their times, and no others. The program times each from
# within its labels and from without, so a stall of the emulator in between does not matter.
check_slow_requests() {
	spctl report --format requests --per request --slower-than 20ms --json >requests.json
	jq -r '.requests[] | "listed \(.name) \(.wall_ns)"' requests.json | awk '
		$1 == "request" { least[$2] = $3; most[$2] = $4; slow += $3 > 20e6 }
		$1 == "listed" {
			found += least[$2] > 20e6
			invented += most[$2] < 19e6
			off += least[$2] > 20e6 && ($3 > 1.1 * most[$2] || $3 < 0.9 * least[$2])
		}
		END {
			print slow " slow, " found " listed, " invented " invented, " off " off by a tenth"
			exit !(slow >= 10 && found >= 0.95 * slow && !invented && off <= slow / 10)
		}' target.out -
}

# check_holder FUNCTION: the other tenants' slow requests lead to initech, which was in that function.
check_holder() {
	jq -e --arg function "$1" '
		[.requests[] | select((.labels.tenant // "initech") != "initech" and (.top_wait.state // "runnable") != "runnable")
		 | .top_wait | .first_waker // .waker
		 | .labels.tenant == "initech" and any(.stack[]; contains($function))]
		| length >= 5 and (map(select(.)) | length) >= 0.9 * length' requests.json
}

check_ledger() {
	check_slow_requests
	check_holder main.exportLedger
	jq -e "(.count_is_exact | not) or .count == $(grep -c ^request target.out)" requests.json
	fold --metric off-cpu
	near "$(samples ';main.lockLedger;.*;\[mutex\] ')" "$(printed blocked)" 10
}

# The program's clock runs for longer than the wait does, by any stall just before or after that.
check_reasons() {
	local reason
	fold --metric off-cpu --group-by waits,@waker.wakes,@state
	for reason in mutex channel select; do
		between "$(samples "^waits=$reason;@waker.wakes=$reason;.*;main.pair.*;\\[$reason\\] ")" \
			"$(printed $reason) / 3" "$(printed $reason)"
	done
	for reason in network sleep; do
		between "$(samples "^waits=$reason;@waker.wakes=\\(none\\);.*;main.pair.*;\\[$reason\\] ")" \
			"$(printed $reason) / 3" "$(printed $reason)"
	done
	holds "$(samples '^waits=network;.*@state=runnable;.*\[network\] ') > 0"
	holds "$(samples '^waits=collector;.*;runtime.GC;.*\[collector\] ') > 0"
	holds "4 * $(samples '^waits=preempted;.*@state=runnable;.*goschedImpl ') > $(printed preempted)"
	no_sample '^waits=preempted;.*goschedImpl ' ';runtime.goexit;(.*;)?main.pair'
	holds "10 * $(samples '^waits=stuck;.*;main.stuck;.*\[channel\] ') > 9 * $(printed stuck)"
	# The runtime's own goroutines have no labels.
	no_sample runtime.bgsweep
	holds "$(samples '^waits=\(none\);.*\[unlabelled waits\] ') > 0"
}
