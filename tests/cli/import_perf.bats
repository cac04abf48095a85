#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only OR MIT
# perf.data, against perf's own account of it.

load spool

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	# Perf keeps binaries in its user's home.
	export HOME=$PWD
}

# build LEAF
build() {
	perf stat -e cpu-clock true 2>/dev/null || skip 'perf may not count here'
	gcc -g -fno-omit-frame-pointer -Wl,--build-id -DLEAF="$1" -o "${2:-spin}" "$BATS_TEST_DIRNAME/import/spin.c"
}

record() {
	perf record -q --no-bpf-event "$@" ./spin
}

# Prints the samples and the events in all, and the samples in first().
perfs_totals() {
	perf report -i "$1" --stdio --no-children -g none -s sym -F sample,period,sym 2>/dev/null |
		awk '/^# Samples:/ && events++ { exit } /^ +[0-9]/ { n += $1; sum += $2; if ($4 == "first") own = $1 }
			END { printf "%d %.0f %d\n", n, sum, own }'
}

our_totals() {
	spctl diff "$1" "$1" -f json | jq -j '.a | "\(.samples) \(.total) "'
	spctl report "$1" -f folded | awk '/(^|;)first [0-9]+$/ { own += $NF } END { print own + 0 }'
}

# agrees FILE STACK: with perf, and most samples have that stack.
agrees() {
	spctl import "$1"
	diff <(perfs_totals "$1") <(our_totals stackpulse.spool)
	spctl report -f folded | tee folded
	awk -v stack="$2" '{ all += $NF } index($0, stack " ") { own += $NF } END { exit !(own > all / 2) }' folded
}

@test "frame pointers, stack copies and no callers all have perf's totals" {
	build first
	record -e cpu-clock -g -o pointers.data
	agrees pointers.data 'main;outer;first'
	grep -q '^\[incomplete: frame pointers\];' folded
	record -e cpu-clock --call-graph dwarf -o copies.data
	agrees copies.data '__libc_start_call_main;main;outer;first'
	grep -q '^_start;.*;first ' folded
	record -e cpu-clock -o flat.data
	agrees flat.data '[incomplete: no callers];first'
}

@test "compressed and piped recordings have perf's totals, also from standard input" {
	build first
	record -e cpu-clock --call-graph dwarf -z -o packed.data
	record -e cpu-clock --call-graph dwarf -o - | tee piped.data | spctl import - -o piped.spool
	record -e cpu-clock -g -z -o - >both.data
	# This links the program into perf's cache, which must not pass for a change of it.
	record -e cpu-clock -o later.data
	agrees both.data 'main;outer;first'
	agrees piped.data 'main;outer;first'
	spctl report piped.spool -f folded | diff folded -
	agrees packed.data 'main;outer;first'
	gzip <packed.data | spctl report - -f folded | diff folded -
}

@test "each sample weighs its own period, and other events are left out until they are chosen" {
	build first
	record -e page-faults,cpu-clock -o two.data
	diff <(perfs_totals two.data | cut -d ' ' -f 1,2) <(our_totals two.data | cut -d ' ' -f 1,2)
	warns 'samples of another event*--event cpu-clock' spctl import two.data
	spctl import two.data --event CPU-clock
	spctl report -f folded | grep ';first [0-9]\{3\}'
	fails 1 "no event 'cycles'; choose among page-faults*, cpu-clock" spctl import two.data -e cycles
}

@test "a binary that was rebuilt lends no names, and the one that ran is found by its build ID" {
	build second other
	build first
	mkdir kept && cp spin kept
	record -e cpu-clock -g -N -o listed.data
	record -e cpu-clock --call-graph dwarf --buildid-mmap -N -o mapped.data
	record -e cpu-clock -g -o - >piped.data
	# Over the same inode, and with an older time.
	cp -p other spin
	for file in listed mapped piped; do
		warns "no names for $PWD/spin" spctl report $file.data -f folded
		[[ $output == *spin+0x* && $output != *second* && $output != *outer* ]]
	done
	warns 'binaries that ran were not found' spctl import listed.data
	spctl report -f folded --debug-dir kept | grep 'main;outer;first '
	perf buildid-cache --add kept/spin
	spctl report mapped.data -f folded | grep '^_start;.*main;outer;first '
}

# record_change COMMAND PERF-OPTION...: runs bin/spin, which has first(), and then that command.
record_change() {
	rm -rf bin new .debug
	mkdir bin new
	cp first bin/spin
	cp second new/spin
	perf record -q --no-bpf-event -e cpu-clock -g "${@:2}" sh -c "bin/spin; $1"
}

is_unnamed() {
	warns "no names for $PWD/bin/spin: it was replaced*--buildid-mmap" spctl import perf.data
	# The spool must not have the wrong ID either, by which a report would find the file.
	spctl report -f folded --debug-dir . >stacks
	grep -q 'spin+0x' stacks
	run -1 grep -E 'second|outer' stacks
}

@test "a binary that was replaced while perf ran does not get the new one's names" {
	local change
	build first first
	build second second
	for change in 'mv new/spin bin' 'rm bin/spin; cp second bin/spin' 'cp second bin/spin' \
		'mv bin old; mv new bin'; do
		record_change "$change"
		is_unnamed
	done
	record_change 'cp -p second bin/spin' -N
	is_unnamed
	# Now only perf's cache shows what happened.
	for change in 'mv new/spin bin' 'cp second bin/spin'; do
		record_change "$change" -k monotonic
		rm bin/spin
		is_unnamed
	done
}

@test "a binary that was replaced while perf ran has names for its later run alone" {
	local change
	build first first
	build second second
	for change in 'mv new/spin bin' 'cp second bin/spin'; do
		record_change "$change; sleep 0.1; ln -s bin/spin later; ./later; rm later"
		warns 'it was replaced' spctl report perf.data -f folded -g @comm
		grep '^@comm=later;.*main;outer;second ' <<<"$output"
		grep '^@comm=spin;.*spin+0x' <<<"$output"
		run -1 grep '^@comm=spin;.*outer' <<<"$output"
	done
}

@test "a binary keeps its names if it was made before it ran, or changed only after perf ended" {
	build first first
	perf record -q --no-bpf-event -e cpu-clock -g sh -c 'cp first spin; ./spin; touch other'
	sleep 0.05
	for change in true 'touch spin' 'mv spin old; cp old spin' 'rm spin old'; do
		sh -c "$change"
		spctl report perf.data -f folded | grep 'main;outer;first '
	done
}

@test "a binary that was replaced while an idle process had it mapped lends no names" {
	build first first
	build second second
	mkdir bin && cp first bin/spin
	# It stops at once, and goes on once it is replaced. Perf stops its command when the process ends.
	STOP=1 bin/spin &
	until [[ $(ps -o state= -p $!) == T ]]; do sleep 0.01; done
	perf record -q --no-bpf-event -e cpu-clock -g -p $! -- \
		sh -c "cp second new; mv new bin/spin; sleep 0.1; kill -CONT $!; exec sleep 5" || (($? == 143))
	wait $!
	is_unnamed
}

@test "a file that another mount namespace has at the same path never gets this one's names" {
	unshare -rm true || skip 'it needs user and mount namespaces'
	build first first
	build second second
	ln -s bin/spin inside
	record_change "unshare -rm sh -c 'mount --bind new bin; ./inside'"
	spctl report perf.data -f folded -g @comm >stacks
	grep '^@comm=inside;' stacks
	grep '^@comm=spin;.*outer;first ' stacks
	run -1 grep -E '^@comm=inside;.*first|^@comm=spin;.*second' stacks
}

@test "on another machine, two files under one path bring a warning" {
	build first first
	build second second
	record_change 'mv new/spin bin; bin/spin'
	python3 -c 'import os, sys; release = os.uname().release.encode()
sys.stdout.buffer.write(sys.stdin.buffer.read().replace(release, b"0" + release[1:]))' <perf.data >foreign.data
	warns "names for $PWD/bin/spin may be wrong" spctl import foreign.data
}

@test "records are put in time order, and the cycles of two kinds of cores add up" {
	"$BATS_TEST_DIRNAME/import/craft.py" perf
	for file in file pipe packed; do
		prints spctl report $file.data -f folded -g @comm,@pid <<-'END'
			@comm=shop;@pid=8;[incomplete: frame pointers];plugin.so+0x10 234
			@comm=shop;@pid=8;[incomplete: frame pointers];shop+0x2020;shop+0x10 1000
			@comm=shop;@pid=7;[incomplete: file unreadable];shop+0x10 5
			@comm=shop;@pid=7;[incomplete: frame pointers];shop+0x10;[kernel]+0xffff0020_[k];[kernel]+0xffff0010_[k] 30
		END
		spctl info $file.data --json | jq -e '.event == "cycles" and .lost == 4 and .host == "elsewhere"'
	done
}

@test "perf.data that is cut short or foreign gets one line, and leaves no spool" {
	"$BATS_TEST_DIRNAME/import/craft.py" perf
	for file in file pipe packed; do
		for size in 12 50 300 701 1101 -11 -1; do
			head -c $size $file.data >cut.data
			fails 1 'cannot import cut.data: *cut short' spctl import cut.data
		done
	done
	fails 1 'cut short' spctl report cut.data
	echo 2ELIFREP >swapped.data
	fails 1 big-endian spctl import swapped.data
	[[ ! -e stackpulse.spool ]]
}
