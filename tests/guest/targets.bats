# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=bats disable=SC2154
# Who is sampled.

load helpers

# profile_family 'WORKLOAD ARGUMENT' SPCTL-OPTION...
profile_family() {
	mkfifo go
	exec 4<>go
	# shellcheck disable=SC2016
	start_target sh -c 'exec "$0" $1 <go' "$WORKLOADS/family" "$1"
	start_spctl attach --pid "$target" --no-symbolize "${@:2}"
	echo >&4
	# It would exit with 3 had it been signalled, or stopped and continued.
	wait "$target"
	wait "$spctl"
	fold --group-by role
}

is_sampled() {
	holds "$(samples "^role=$1;.*;$1;burn_for") > 30"
	no_sample ";$1;burn_for" "^role=$1;"
	no_sample 'incomplete.*;burn[; ]'
}

@test "attach takes threads and children, present and future, and sends no signal" {
	profile_family ''
	for member in early_thread late_thread early_child late_child; do is_sampled $member; done
}

@test "--no-children leaves out children, but not threads" {
	profile_family '' --no-children
	is_sampled early_thread
	is_sampled late_thread
	no_sample '(early|late)_child'
}

@test "a process whose main thread has exited is profiled" {
	profile_family leaderless
	for member in early_thread late_thread early_child late_child; do is_sampled $member; done
}

@test "a list of pids takes those processes and no other" {
	local pids=()
	for _ in 1 2 3; do
		start_target "$WORKLOADS/server-v1-executable" 600000
		pids+=("$target")
		rm target.out
	done
	spctl attach --pid "${pids[0]}, ${pids[2]}" --duration 1s --no-symbolize
	kill "${pids[@]}"
	fold --group-by @pid
	holds "$(samples "^@pid=${pids[0]};") > 30 && $(samples "^@pid=${pids[2]};") > 30"
	no_sample . "^@pid=(${pids[0]}|${pids[2]});"
}

@test "record follows children that live only briefly" {
	# shellcheck disable=SC2016
	spctl record --no-symbolize -- sh -c 'for i in $(seq 20); do "$0" inlined 10; done' \
		"$WORKLOADS/stacks"
	fold
	holds "$(samples '^_start;.*;run_inlined;') > 50"
	no_sample 'incomplete: file|\[unknown\]|incomplete.*;burn[; ]'
}

@test "a CPU that was offline at the start is sampled, with the mappings made there" {
	echo 0 >/sys/devices/system/cpu/cpu1/online
	mkfifo go
	# shellcheck disable=SC2016
	start_spctl record --no-symbolize -- sh -c 'read -r _ <go; exec taskset -c 1 "$0" inlined 1000' \
		"$WORKLOADS/stacks" || true
	echo 1 >/sys/devices/system/cpu/cpu1/online
	echo >go
	wait "$spctl"
	fold --group-by @cpu
	holds "$(samples '^@cpu=1;_start;.*;run_inlined;') > 100"
}
