# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=bats disable=SC2154
# --off-cpu. Times are compared with what the workload measured, so a stalled emulator fails nothing.

load helpers

# What the workload printed for $1, in microseconds.
measured() {
	awk -v name="$1" '$1 == name { printf "%d\n", $2 / 1000 }' target.out
}

within_a_tenth() {
	holds "10 * $1 >= 9 * $2 && 10 * $1 <= 11 * $2"
}

@test "a thread's sleep and work add up to its life, and slow requests lead to the lock's holder" {
	WAITS_GO=go start_target "$WORKLOADS/waits" life pool stuck
	start_spctl attach --off-cpu --no-symbolize --pid "$target"
	touch go
	eventually grep -q stuck target.out
	kill -TERM "$spctl"
	wait "$spctl"
	info_holds '.waits | .lost == 0 and .unfinished >= 17 and .complete > 0.9 * .recorded'

	fold --metric wall --group-by @comm,phase,@state --unfold
	within_a_tenth "$(samples '^@comm=life;phase=sleep;.*;nap;')" "$(measured sleep)"
	holds "$(samples '^@comm=life;phase=sleep;@state=blocked;.*;live;nap;.*nanosleep') >= 290000"
	within_a_tenth "$(samples '^@comm=life;phase=compute;')" "$(measured compute)"
	within_a_tenth "$(samples '^@comm=life;')" "$(measured life)"
	no_sample ';nap;' 'phase=sleep'
	no_sample ';burn_for;' 'phase=compute'
	# These were still blocked at the end.
	holds "$(samples 'phase=stuck;@state=blocked;_start;.*;deadlock;lock_ledger;.*futex') > 0"
	holds "$(samples '@state=blocked;[^[].*;wait_for_work;.*futex') > 16 * 300000"

	fold --metric off-cpu --per request --slower-than 20ms --group-by @waker.tenant
	awk '{ print $NF, $0 }' folded | sort -rn | head -n 1 |
		grep -E '^[0-9]+ @waker.tenant=[a-z]+;.*;serve;(lock|export)_ledger;'
	holds "$(samples ';lock_ledger;') > $(samples ';export_ledger;')"
	holds "$(samples '^@waker.tenant=initech;.*;lock_ledger;') >= 4 * 25000"
	no_sample wait_for_work

	spctl report --format requests --per request --slower-than 20ms >requests
	cat requests
	grep -A 2 -E 'request=(acme|globex)-' requests | grep -A 1 'blocked in .* < lock_ledger < serve' |
		grep -E 'woken by waits .* tenant=initech'
}

@test "a command that switches often is sampled, and one asleep since before the attach is marked" {
	spctl record --off-cpu --wait-rate 500 --no-symbolize -- \
		"$WORKLOADS/waits" ping-pong 10000 1000 >target.out
	info_holds '.waits | .sampled > 100 and .lost == 0'
	fold --metric off-cpu --unfold
	holds "10 * $(samples ';play;') >= 7 * $(measured waited)"
	holds "10 * $(samples ';play;') <= 13 * $(measured waited)"

	start_target "$WORKLOADS/waits" stuck
	eventually grep -q futex "/proc/$target/wchan"
	spctl attach --off-cpu --no-symbolize --pid "$target" --duration 300ms
	fold --metric off-cpu --group-by phase
	no_sample . '^phase=stuck;_start;.*;deadlock;lock_ledger;.*;\[asleep since before the attach\] '
	holds "$(samples .) >= 300000"
}
