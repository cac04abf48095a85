# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=bash disable=SC2034
# Runs the OpenTelemetry eBPF profiler or spctl beside timed work, in the instruction-counting guest.

# shellcheck source=tests/bench/figures.sh
source "$(dirname "${BASH_SOURCE[0]}")/figures.sh"
readonly cgroups=/sys/fs/cgroup

# The clock leaps when the guest idles while it waits for the host's files.
cp "$STACKPULSE_BUILD"/{spctl,tests/workloads/service,bench/ebpf/{ebpf-profiler,sink}} "$scratch"
cd "$scratch" || exit
mkfifo silence
echo +memory >$cgroups/cgroup.subtree_control

fail() {
	echo "ebpf: $*" >&2
	exit 1
}

row() {
	printf '  %-54s %9d  %s\n' "$1" "$2" "${3-}"
}

# Unlike sleep, this starts no process for the profilers to look into.
pause() {
	read -rt "$1" <>silence || true
}

# start_in CGROUP COMMAND...
start_in() {
	mkdir "$cgroups/$1"
	(echo 0 >"$cgroups/$1/cgroup.procs" && exec "${@:2}") 2>"$1.log" &
}

# await CGROUP PID COMMAND...
await() {
	until "${@:3}"; do
		kill -0 "$2" || fail "$(<"$1.log")"
		pause 0.2
	done
}

# stop CGROUP PID
stop() {
	kill "$2"
	wait "$2" || (($? == 143)) || fail "$(<"$1.log")"
	rmdir "$cgroups/$1"
}

instructions_of() {
	awk '$1 == "usage_usec" { print $2 "000" }' "$cgroups/$1/cpu.stat"
}

start_ebpf() {
	start_in sink ./sink >received
	sink=$!
	await sink "$sink" test -s sink.log
	start_in profiler ./ebpf-profiler -collection-agent "$(<sink.log)" -disable-tls "$@"
	profiler=$!
	await profiler "$profiler" grep -qs 'Attached sched monitor' profiler.log
	# It looks into no new process for its first five seconds.
	pause 6
}

# stop_ebpf HZ PROGRAM...
# A cheap run proves nothing unless the timed work's samples arrived, with their stacks. The first
# program is the timed one, and has 24 frames or more.
stop_ebpf() {
	local taken=$(($1 * elapsed / 1000000000)) arrived
	pause 7
	stop profiler "$profiler"
	stop sink "$sink"
	rm sink.log
	arrived=$(jq -s --argjson ms $((elapsed / 1000000)) '
		$ARGS.positional[0] as $first | (map(select(.program == $first).times_ms[]) | max) as $last |
		map(select(.frames >= (if .program == $first then 24 else 4 end)) |
			{program, time: .times_ms[]} | select(.time > $last - $ms and .time <= $last)) |
		if $ARGS.positional - map(.program) == [] then length else 0 end' --args "${@:2}" <received)
	((arrived > taken * 9 / 10)) || fail "only $arrived of $taken samples arrived: $(<profiler.log)"
	row "  samples that arrived with a stack, of $taken" "$arrived"
}

# under_ebpf BASELINE COMMAND...
# Sets $elapsed, $added without the sink's instructions, and $sink_part for each second.
under_ebpf() {
	local before sunk
	before=$(instructions_of sink)
	elapsed=$("${@:2}")
	sunk=$(($(instructions_of sink) - before))
	added=$((elapsed - $1 - sunk))
	sink_part=$((sunk * 1000000000 / elapsed))
}

# start_spctl OUTPUT OPTION...
start_spctl() {
	start_in profiler ./spctl attach --all -o "$@"
	profiler=$!
	await profiler "$profiler" test -e "$1"
}

per_second() {
	echo $(($1 * 1000000 / (elapsed / 1000)))
}
