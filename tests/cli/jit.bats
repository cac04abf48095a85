# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=bats disable=SC2016
# Generated code: the way through it, and its names from /tmp/perf-PID.map.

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

@test "a map that is written at the end names what came before" {
	generate framed first 'name=late one'
	[[ $(names_under first) == 'late one' ]]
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

@test "node's functions have their names, between its native frames" {
	record -- node --perf-basic-prof --interpreted-frames-native-stack --no-turbo-inlining -e '
		require("fs").writeFileSync("map-path", `/tmp/perf-${process.pid}.map`);
		function inner(n) { let x = 0; while (n--) x = (x * 31 + n) % 1009; return x; }
		function outer(n) { return inner(n) + 1; }
		for (let i = 0; i < 2000; i++) outer(50000);'
	awk '/;[^;]*\*inner / { all += $NF }
		/^\[incomplete: guessed\];.*node::Start.*;[^;]*\*inner / { rooted += $NF }
		/;[^;]*outer [^;]*;[^;]*\*inner / { called += $NF }
		END { print all, rooted, called; exit !(all > 100 && rooted > 0.95 * all && called > 0.95 * all) }' folded
}
