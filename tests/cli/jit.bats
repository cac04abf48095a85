# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=bats disable=SC2016
# Generated code: the way through it, and its names from a perf map or a jitdump.

bats_require_minimum_version 1.5.0

load ../corpus/corpus

GENERATED=$CORPUS/generated
# A step that waits until the recorder, which is the program's parent, has turned to its map.
WAIT='sh=echo "$MAP" >map-path; timeout 30 sh -c "until ls -l /proc/$(ps -o ppid= $PPID | tr -d " ")/fd |
	grep -q -- \"-> /tmp$\"; do sleep 0.05; done"; sleep 0.1'

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	PATH=$STACKPULSE_BUILD:$PATH
	needs_perf_events
}

teardown() {
	[[ ! -s map-path ]] || rm -f "$(<map-path)"
}

record() {
	spctl record --source perf "$@"
	spctl report --format=folded >folded
}

generate() {
	record -- "$GENERATED" 200 "$@" "$WAIT"
}

# The frames that lie between $1 and spin() in stacks that are whole but for the guess.
names_under() {
	sed -En "s/^\[incomplete: guessed\];_start;.*;main;$1;([^;]*);spin[; ].*/\1/p" folded |
		sed -E 's/^\[anon\]\+0x.*/-/' | sort -u | paste -sd ,
}

refused() {
	[[ $(names_under first) == - ]]
	spctl info | grep "has no names: its /tmp/perf-[0-9]*.map $1"
}

@test "code with a frame pointer and code without are crossed, as a guess" {
	generate framed name=with first "$WAIT" frameless name=without second second second second
	[[ $(names_under first) == with && $(names_under second) =~ ^(-,)?without$ ]]
	run ! grep -v '^\[incomplete: guessed\];_start;' <(grep ';spin' folded)
}

@test "an address that is reused never gets the other function's name" {
	generate framed name=old first "$WAIT" first name=new second second second second
	[[ $(names_under first) =~ ^(-,)?old$ && $(names_under second) =~ ^(-,)?new$ ]]
}

@test "nor if the recorder is delayed as it turns to the map" {
	local turn=(name=old first name=new second)
	gcc -D_GNU_SOURCE -shared -fPIC -o slow_stat.so "$BATS_TEST_DIRNAME/../jit/slow_stat.c"
	LD_PRELOAD=$PWD/slow_stat.so record -- env -u LD_PRELOAD "$GENERATED" 100 framed name=old first "$WAIT" \
		"${turn[@]}" "${turn[@]}" "${turn[@]}" "${turn[@]}" "${turn[@]}" "$WAIT"
	[[ $(names_under first) =~ ^(-,)?old$ && $(names_under second) != *old* ]]
}

@test "a map that is written at the end names what came before" {
	generate framed first 'name=late one'
	[[ $(names_under first) == 'late one' ]]
}

@test "a return address that no call made is crossed" {
	generate threaded name=interpreter first
	[[ $(names_under 'first;interpreter') == interpreter ]]
	run ! grep -v '^\[incomplete: guessed\];_start;' <(grep ';spin' folded)
}

@test "code without a name is one row for its mapping" {
	generate framed first frameless second threaded second
	spctl report --format top >table
	[[ $(grep -oh '\[anon\][^; ]*' folded table | sort -u) == '[anon]+0x20000000' ]]
	spctl info | grep 'in \[anon\]: .* write /tmp/perf-PID.map'
}

@test "a line that waits in a buffer never leaves the old name on the new code" {
	generate framed buffer=old flush first "$WAIT" first frameless buffer=new second second second flush
	[[ $(names_under first) =~ ^(-,)?old$ && $(names_under second) =~ ^(-,)?new$ ]]
}

@test "nor where both have the same bytes, and info says so" {
	generate framed buffer=old flush first "$WAIT" buffer=new second second flush
	[[ $(names_under first) == - && $(names_under second) == - ]]
	spctl info | grep 'passed from one function to another at an unknown time'
}

@test "the first line of a long map keeps its name" {
	generate framed name=early "sh=seq -f '1%08.0f00 40 JS:*handler /srv/app/lib/handlers.js:10:20' 500000 >>\$MAP" first
	[[ $(names_under first) == early ]]
}

@test "a jitdump dates reuse, on either clock" {
	generate framed load=old flush first "$WAIT" load=new flush second
	[[ $(names_under first) =~ ^(-,)?old$ && $(names_under second) =~ ^(-,)?new$ ]]
	generate ticks framed load=old first "$WAIT" load=new second
	[[ $(names_under first) =~ ^(-,)?old$ && $(names_under second) =~ ^(-,)?new$ ]]
}

@test "names survive a time namespace, the program's or the recorder's" {
	unshare --time --fork true || skip "time namespaces are not to be had here"
	for offset in 100000 -10; do
		shifted=(unshare --time --fork --monotonic "$offset" --boottime 5000)
		record -- "${shifted[@]}" "$GENERATED" 200 framed load=old first "sh=sleep 1" load=new second
		[[ $(names_under first) =~ ^(-,)?old$ && $(names_under second) =~ ^(-,)?new$ ]]
		"${shifted[@]}" spctl record --source perf -- "$GENERATED" 200 framed name=mapped first "$WAIT"
		spctl report --format=folded >folded
		[[ $(names_under first) == mapped ]]
		rm "$(<map-path)"
	done
}

@test "CPython's entries are a function and a file" {
	generate frameless 'name=py::Shop.buy:/srv/shop.py' first
	[[ $(names_under first) == Shop.buy ]]
	spctl report --format pprof -o profile.pb.gz
	zcat profile.pb.gz | grep -aq /srv/shop.py
}

@test "a map from before the process is not believed" {
	generate framed name=stale 'sh=touch -d "1 hour ago" "$MAP"' first
	refused 'is older than the program'
}

@test "a map from before exec is not believed" {
	generate framed name=stale second exec framed first
	refused 'is older than the program'
}

@test "a symbolic link is not followed" {
	generate framed name=linked 'sh=mv "$MAP" real.map && ln -s "$PWD/real.map" "$MAP"' first
	refused 'is a link'
}

@test "a FIFO is not opened" {
	generate framed 'sh=mkfifo "$MAP"' first
	refused 'is a link, or not a regular file'
}

@test "another user's map is not believed" {
	((EUID == 0)) || skip "only root can give a file away"
	generate framed name=planted 'sh=chown nobody "$MAP"' first
	refused 'belongs neither'
}

@test "a container's map is found by its own pid in its own /tmp" {
	unshare --pid --fork --mount true || skip "namespaces are not to be had here"
	record -- unshare --pid --fork --mount sh -c 'exec 3<"$0" && mount -t tmpfs none /tmp &&
		exec /proc/self/fd/3 400 framed name=contained first "sh=sleep 1"' "$GENERATED"
	[[ $(names_under first) == contained ]]
}

@test "a container's jitdump is found, though it was deleted" {
	unshare --pid --fork --mount true || skip "namespaces are not to be had here"
	record -- unshare --pid --fork --mount sh -c 'exec 3<"$0" && mount -t tmpfs none /tmp && cd /tmp &&
		exec /proc/self/fd/3 400 framed load=contained "sh=rm jit-1.dump" first "sh=sleep 1"' "$GENERATED"
	[[ $(names_under first) == contained ]]
}
