# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=bats
# Every sample of programs that know their true chains, at native speed.

bats_require_minimum_version 1.5.0

load ../corpus/corpus

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	needs_perf_events
}

@test "C from each compiler, linker and C library" {
	mapfile -t programs < <(c_programs)
	((${#programs[@]} == 14))
	record_corpus perf 4000 15 "${programs[@]}"
	check_corpus
}

@test "code that takes the place of other code" {
	record_corpus perf 4000 40 mappings
	check_corpus
}

@test "a switch to a new coroutine has no false caller" {
	record_corpus perf 8000 600 contexts
	check_corpus 50
	callers=$(grep -v '^[^;]*;\[incomplete' folded | grep -oE '[^;]+;(swap|set)context' | sort -u)
	diff - <(echo "$callers") <<<$'in_coroutine;setcontext\nmain;swapcontext'
}

@test "exceptions in flight, with and without frame pointers" {
	record_corpus perf 8000 400 exceptions exceptions-unoptimized
	check_corpus 0.4
}

@test "a Boost fiber's stack begins at make_fcontext, also while it is switched" {
	record_corpus perf 8000 200 fibers
	check_corpus 1
	grep -q ';make_fcontext;.*;in_fiber;.*jump_fcontext ' folded
}

# Perf does not tell what a probe has replaced, so a call through a pointer stays unknown.
@test "return probes hide only those callers that cannot be told for certain" {
	"$CORPUS/probed" 0 >/dev/null || skip "no uprobes here"
	record_corpus perf 4000 50 probed
	sed -i /call_directly/!d probed.chains
	# As a function is entered, its probe has not yet replaced the return address.
	echo 'main;dispatch;probed_handler???' >>probed.chains
	check_corpus 75
	grep -q '^[^;]*;\[incomplete: return probe\];probed_handler;spin' folded
	grep -q '^[^;]*;\[incomplete: return probe\];.*;serve;probed_outer;probed_inner;spin' folded
}

@test "a function on another stack is marked, since perf copies one" {
	record_corpus perf 4000 10 own_stacks
	"$STACKPULSE_BUILD/spctl" report --format=folded >folded
	grep -q '^\[incomplete: foreign stack\];by_register;elsewhere;spin' folded
	run ! grep -v '^\[incomplete: foreign stack\]' <(grep ';spin' folded)
}

@test "Rust" {
	record_corpus perf 4000 200 rust
	check_corpus
}

# perf copies one stack, so the runtime's work on the thread's own stack cannot be whole.
@test "Go, with and without symbols" {
	record_corpus perf 4000 100 go go-stripped
	check_corpus 100
	awk '{ all += $NF } /incomplete: / && !/incomplete: foreign stack/ { other += $NF }
		END { print other, all; exit other > all / 100 }' folded
}

@test "Go's runtime is found above the C that it calls on an aligned stack" {
	"$STACKPULSE_BUILD/spctl" record --source perf -e cpu-clock -F 4000 -- "$CORPUS/go-cgo" signals 100
	"$STACKPULSE_BUILD/spctl" report --format=folded >folded
	grep -q 'runtime.sigaction[^;]*;runtime.callCgoSigaction;x_cgo_sigaction' folded
	run ! grep '\];runtime.callCgoSigaction;' folded
}

@test "the check tells a missing, extra or unseen frame" {
	echo 'main;outer;inner' >program.chains
	check() { printf '@exe=program;%s 1\n' "$@" | "$CORPUS_SOURCE/check.py"; }
	check '_start;main;outer;inner;libc' '_start;main'
	run ! check '_start;main;outer;inner' '_start;main;inner'
	run ! check '_start;main;outer;inner' '_start;main;libc;outer'
	run ! check '_start;main;outer'
	run ! check '_start;main;outer;inner' '[incomplete: guessed];'{a,b,c,d}
}
