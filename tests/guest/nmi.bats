# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=bats disable=SC2154
# Samples from real NMIs. Needs scripts/vm --test-hooks.

load helpers

HOOK=/sys/module/stackpulse/parameters

has_covered() {
	local window
	for window; do (($(<"$HOOK/nmi_$window") >= ${before[$window]} + 3)) || return; done
}

# The emulator otherwise runs the pushes that save a thread's registers without a break.
single_step_briefly() {
	{
		stty raw -echo
		echo singlestep on >&0
		# Waits without a new process, which would take long to start.
		read -rt 1 -N 100000 _ || true
		echo singlestep off >&0
		read -rt 0.2 -N 100000 _ || true
	} <>/dev/ttyS1
}

# under_nmis 'WINDOW...' SPCTL-OPTION... -- WORKLOAD...: records until NMIs have hit each window.
under_nmis() {
	local end=$((SECONDS + 90)) windows window
	local -A before
	read -ra windows <<<"$1"
	for window in "${windows[@]}"; do before[$window]=$(<"$HOOK/nmi_$window"); done
	echo 500 >"$HOOK/nmi_interval_us"
	start_spctl record --no-symbolize "${@:2}"
	sleep 6
	until has_covered "${windows[@]}" || ((SECONDS > end)); do single_step_briefly; done
	kill -TERM "$spctl"
	wait "$spctl" || [[ $? == 143 ]]
	echo 0 >"$HOOK/nmi_interval_us"
	(cd "$HOOK" && grep . nmi_[hw]* nmi_in_*) | xargs echo '#' >&3
	has_covered "${windows[@]}"
}

@test "NMIs during system calls, faults, switches, exec and exit give right stacks and labels" {
	under_nmis 'half_saved wrong_tls' -F 1 -- taskset -c 1 "$WORKLOADS/storm" 600000
	fold --group-by @comm,role
	for role in ping pong spawner; do
		holds "$(samples "^@comm=$role;role=$role;[^[].*;${role}[; ]") > 5"
		no_sample "^@comm=$role;" "^@comm=$role;role=($role|\\((unknown|none)\\));"
		no_sample ";${role}[; ]" "^@comm=($role|storm);"
	done
	# After a fork, a stack page is absent for a moment while the kernel copies it.
	no_sample '^@comm=p[io]ng;.*incomplete' 'incomplete: (context switch|stack unreadable.*page_fault)'
	stacks '^@comm=p[io]ng;.*stack unreadable' | sed 's/^/# /' >&3
	holds "$(samples 'incomplete: context switch') > 0"
	no_sample '^@comm=p[io]ng;.*incomplete: context switch' 'role=\(unknown\)'
	holds "$(samples 'no user stack') > 0"
}

@test "an NMI inside the clock's handler is counted as lost, and damages nothing" {
	under_nmis in_handler -F 499 -- taskset -c 1 "$WORKLOADS/stacks" recursion 600000 1000
	info_holds '.lost_nested > 0 and .taken == .recorded + .lost'
	fold
	[[ $(awk '/;burn[; ]/ { print /^_start;/, gsub(/;recurse/, "") }' folded | sort -u) == "1 1000" ]]
}
