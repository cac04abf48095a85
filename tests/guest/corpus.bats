# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=bats
# Every sample of programs that know their true chains, through the module. Needs `make corpus`.

load helpers
load ../corpus/corpus

walks_agree() {
	[[ ${STACKPULSE_RECORD_OPTIONS-} == *compare* ]] || return 0
	info_holds '.unwind_compared > 100 and .unwind_differences == 0'
	jq -r '"# \(.unwind_compared) of \(.recorded) compared"' info.json >&3
}

@test "C from each compiler, linker and C library, and code that replaces other code" {
	mapfile -t programs < <(c_programs)
	((${#programs[@]} >= 8))
	record_corpus module 2000 12 "${programs[@]}" mappings
	# Stack switches and first touches of a coroutine's stack are slow in an emulator.
	check_corpus 0.3
	walks_agree
}

@test "functions on stacks of their own, exceptions in flight, and return probes" {
	record_corpus module 2000 120 own_stacks exceptions exceptions-unoptimized probed
	# A probe's breakpoints are slow in an emulator.
	check_corpus 2
	walks_agree
}

# The stacks in between are not copied, so the module has to learn its way across them.
@test "a function that is three stacks away from its thread's own" {
	OWN_STACKS=nested STACKPULSE_RECORD_OPTIONS='' record_corpus module 500 2000 own_stacks
	check_corpus 60
}

@test "Boost fibers and Rust" {
	[[ $STACKPULSE_ARCH == x86_64 ]] || skip "they are built only for x86-64"
	record_corpus module 2000 80 fibers rust
	check_corpus 1
	walks_agree
}

# The module copies a goroutine's stack from a system stack only once spctl has read the program.
# A command waits for that, and a script's child does not.
@test "Go across its stack switches, and calls between Go and C" {
	[[ $STACKPULSE_ARCH == x86_64 ]] || skip "they are built only for x86-64"
	for program in go go-stripped go-cgo; do
		record_command module 2000 "$CORPUS/$program" 80 >"$program.chains"
		check_corpus 1
		walks_agree
		rm "$program.chains"
	done
}

@test "a new thread does not get the callers of the one that made it" {
	spctl record -e cpu-clock -F 2000 --unwind compare -- "$WORKLOADS/crowd-static" births 3000 0
	info_holds '.unwind_compared > 100 and .unwind_differences == 0'
	fold
	holds "$(samples '^_*clone3?[; ]' 'start_thread') > 0"
}
