# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=bats disable=SC2154,SC2030,SC2031
# Spans, recorded with --source perf.

load ../guest/helpers
load ../spans/helpers

setup_file() {
	export PATH=$STACKPULSE_BUILD:$PATH
	spctl record --source perf -o "$BATS_FILE_TMPDIR/probe" true 2>"$BATS_FILE_TMPDIR/why" ||
		export NO_PERF=1
}

record() {
	[[ -z $NO_PERF ]] || skip "$(<"$BATS_FILE_TMPDIR/why")"
	spctl record --source perf -e cpu-clock:u "$@"
}

@test "four threads: exact counts, and each sample has its span" {
	record -- "$SPANS/marks" threads
	check_threads
	no_sample '^@span=.unknown'
	holds "$(cell inner p50) >= 9 && $(cell inner p99) >= $(cell inner p50) && $(cell inner Max) >= $(cell inner p99)"
	[[ $(spctl report --format spans --json | jq '.groups[0].spans[] | select(.name == "inner") | .count, .p50_ns >= 9000' | xargs) == '40000 true' ]]
	tabulate --group-by @tid
	holds "$(grep -cE '^ +10000 .* inner ' table) == 4"
	fold --where @span=inner
	no_sample ';in_(outer|nothing)'
	fold --per @span=inner --slower-than 5us
	no_sample ';in_(outer|nothing)'
	holds "$(samples ';in_inner') >= 10"
	spctl report --format requests --per @span >slowest
	grep '^40000 requests by @span' slowest
	holds "$(grep -cE '^ +[0-9.]+ m?s +~.* @span=outer at ' slowest) == 30"
}

@test "either mode alone" {
	record --spans log -- "$SPANS/marks-static" requests deep
	tabulate
	counted serve 3 query 3 level 128
	[[ $(spctl report --format log --json | jq -c '[.threads[].records[] | select(.name == "serve") | .kind] | unique') == '["end","scope"]' ]]
	record --spans ' Accum' -- "$SPANS/marks" threads
	tabulate
	grep -E '^ +40000 +[0-9.]+ +[0-9.]+ +- +- +- +.* inner ' table
	fold --group-by @span
	no_sample ';in_inner' '^@span=\(unknown\);'
	refused 1 'only totals' spctl report --format log
}

@test "the spans of merged recordings add up by location" {
	record -o 1.spool -- "$SPANS/marks" deep
	record -o 2.spool -- "$SPANS/marks" requests deep
	tabulate 1.spool
	counted level 164
	tabulate 1.spool 2.spool
	counted serve 3 query 3 level 328
	holds "$(grep -c '  level  ' table) == 1"
	holds "$(spctl report . --format log | grep -cw level) > $(spctl report 2.spool --format log | grep -cw level)"
}

@test "the log is indented, and links requests across threads" {
	record -- "$SPANS/marks" requests jump
	spctl report --format log | tee log
	grep -E '[0-9]  serve \{  tests/spans/marks.c:[0-9]+  in requests$' log
	grep -F '    parameters  [4000000000, 18446744073709551615]' log
	grep -F '\x1b[2J\x0a(none)' log
	for n in 1 2 3; do
		grep -E "[0-9]{4}\.[0-9]{3}    query  request #$n " log
		grep -E " read  event #$n key 0x[0-9a-f]+ after [0-9]{4,}\.[0-9]{3}  \[7\]" log
		grep -E " reply  free #$n " log
	done
	grep -F '    } thrower (never ended)' log
	holds "$(grep -c '} catcher$' log) == 1"
	tabulate
	holds "$(cell query Total) >= 3000 && $(cell query Total) <= $(cell serve Total)"
}

@test "nesting beyond 64 is counted" {
	record -- "$SPANS/marks" deep
	tabulate
	grep -E '^ +164 .* level .*\(36 not timed\)$' table
	info_holds '.spans.too_deep == 36'
	spctl report --format log | grep -E -- '-  surfaced'
}

@test "records survive a crash, and follow fork and exec" {
	[[ -z $NO_PERF ]] || record
	run -137 record -- "$SPANS/marks" family crash
	tabulate
	counted parent 1 child 20 brief 19 doomed 1 'before the crash' 1000
	spctl report --format log | grep -F 'doomed (unfinished) {'
	record --no-children -- "$SPANS/marks" family
	tabulate
	counted parent 1 child 0 brief 0
	record --spans none -- "$SPANS/marks" brief
	run -0 spctl report --format spans
	[[ $output == *'the recording has no spans'* ]]
}

@test "a full log drops and counts, and stays balanced" {
	record --span-buffer 12K -- "$SPANS/marks" flood 2>messages
	grep 'raise --span-buffer' messages
	tabulate
	counted wave 200000 drop 200000
	spctl report -o log --format log
	gaps=$(grep -c 'records are missing here' log)
	info_holds ".spans.dropped > 0 and .spans.logged - $gaps + .spans.dropped == 800000"
	holds "$(grep -c ' {' log) == $(grep -c ' } ' log)"
	run -1 grep -E '[-0-9]  (\} )?drop|    (\} )?wave' log
}

@test "a signal handler's records are kept or counted" {
	record --spans accum -- "$SPANS/marks" signals >ran
	read -r scopes handlers <ran
	tabulate
	counted interrupted "$scopes"
	info_holds ".spans.unrecorded + $(cell handler Count) == $handlers"
}

@test "a thread that can have no buffer runs on, and is reported" {
	record -- "$SPANS/marks" limited 2>messages
	grep 'spans of 1 threads are missing' messages
}

@test "attach, twice, to a program that started earlier" {
	[[ -z $NO_PERF ]] || record
	start_target "$SPANS/marks" serve
	attach_twice --source perf
}

@test "doctor does not take spans for labels" {
	start_target "$SPANS/marks" serve
	run -0 spctl doctor --pid "$target"
	[[ $output == *"open spans, as @span"* && $output != *custom-labels* ]]
}

@test "attach to another user's program, whose memory a helper reads and writes" {
	[[ -z $NO_PERF ]] || record
	local other=(setpriv --reuid 65534 --regid 65534 --clear-groups)
	"${other[@]}" test -x "$SPANS/marks" || skip "no other user can be made to run it"
	start_target "${other[@]}" "$SPANS/marks" serve
	attach_twice --source perf
}

@test "attach to a program in namespaces of its own" {
	[[ -z $NO_PERF ]] || record
	unshare --net --pid --fork true || skip "no namespaces can be made here"
	start_target unshare --net --pid --fork --kill-child "$SPANS/marks" serve
	attach_twice --source perf
	check_nesting
}

@test "where the kernel does not trust the CPU's counter" {
	[[ -z $NO_PERF ]] || record
	unshare --mount true || skip "no namespaces can be made here"
	echo hpet >source
	# shellcheck disable=SC2016
	unshare --mount sh -c 'mount --bind source /sys/devices/system/clocksource/clocksource0/current_clocksource &&
		exec spctl record --source perf -e cpu-clock:u -- "$0" threads' "$SPANS/marks"
	check_threads
}

@test "a command of another user, which clears its environment" {
	[[ -z $NO_PERF ]] || record
	((EUID == 0)) || skip "only root can change user"
	# By descriptor, since the checkout may be closed to that user.
	record --user nobody -- /proc/self/fd/7 brief 7<"$SPANS/marks-static"
	tabulate
	counted brief 1
	record --user nobody -- env -i /proc/self/fd/7 await brief 7<"$SPANS/marks-static"
	tabulate
	counted brief 1
}

@test "attach after a recorder was killed, but not beside one" {
	[[ -z $NO_PERF ]] || record
	start_target "$SPANS/marks" serve
	start_spctl attach --pid "$target" --source perf
	eventually grep -q 'done 1' target.out
	spctl attach --pid "$target" --source perf -d 10ms -o second 2>&1 | grep 'another spctl is recording'
	kill -KILL "$spctl"
	wait "$spctl" || true
	spctl attach --pid "$target" --source perf -d 500ms
	tabulate
	holds "$(cell idle Count) > 0"
}

@test "bad buffers are refused or survived" {
	record --span-buffer 12K -- "$SPANS/bad_buffers" 2>messages
	grep 'spans of 3 threads are missing' messages
	tabulate
	counted honest 1 'wrong secret' 0 unsealed 0
	spctl report --format log >/dev/null
	spctl report --format ucx3 >/dev/null
}

@test "an ITT client" {
	record --itt -- "$SPANS/itt_client"
	check_itt_client
	record --itt -- true 2>&1 | grep -- '--itt recorded nothing'
}

@test "UCX files come back as they went, and damaged ones are refused" {
	record -- "$SPANS/marks" requests
	tabulate
	awk 'NR > 3 { print $1, $2, $3, $8, $9 }' table >before
	for version in 2 3; do
		spctl report --format "ucx$version" -o whole
		spctl import whole -o imported
		spctl report imported --format spans | awk 'NR > 3 { print $1, $2, $3, $8, $9 }' | diff before -
		for size in 100 2200 $(($(stat -c %s whole) - 1)); do
			head -c "$size" whole >part
			refused 1 'cut short' spctl import part -o never
		done
		{ head -c -4 whole && printf '\377\0\0\0'; } >wrong
		refused 1 'names location 255' spctl import wrong -o never
	done
	refused 1 'a spool already' spctl import stackpulse.spool -o never
	refused 1 'not a UCX profile' spctl import /dev/null -o never
	refused 1 'No such file' spctl import absent -o never
	refused 2 'would replace' spctl import whole -o whole
	[[ ! -e never ]]
}

@test "misuse" {
	refused 2 'no file to import' spctl import
	refused 2 'accum, log' spctl record --spans all true
	refused 2 'accum, log' spctl record --spans none,log true
	refused 2 'from 12K' spctl record --span-buffer 1 true
	refused 2 '--spans none' spctl record --itt --spans none true
	refused 2 'only samples have labels' spctl report --format spans --group-by user
}

@test "the header serves C++, and costs a comparison and a jump when nothing records" {
	echo '#include <stackpulse/trace.h>
		void f() { STACKPULSE_SCOPE("a"); STACKPULSE_REQUEST_NEW("b", &f, 1); }
		extern "C" void point() { STACKPULSE_POINT("c"); }' >use.cc
	g++ -O2 -fPIC -Wall -Wextra -Wpedantic -Werror -I"$BATS_TEST_DIRNAME/../../include" -c use.cc
	[[ $(uname -m) == x86_64 ]] || skip "the count is for x86-64"
	objdump -d --no-show-raw-insn --disassemble=point use.o | sed -n '/<point>:/,/ret/p' | tee code
	holds "$(grep -vcE 'endbr64|ret|<point>:' code) <= 3"
}
