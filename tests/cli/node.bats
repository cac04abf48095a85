#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck disable=SC2154,SC2016,SC2034
# JavaScript's frames without the module, in this machine's Node. interop/node.bats has the module.

load ../guest/recording
load ../guest/terminal
load ../node/helpers
load perf

BUSY='function inner(n) {
	let x = 0;
	while (n--) x = (x * 31 + n) % 1009;
	return x;
}
class Basket { total() { return inner(50000) + 1; } }
function busy(ms) { for (const end = Date.now() + ms; Date.now() < end;) new Basket().total(); }'

teardown() {
	close_terminal
	end_started
	[[ ! -s map-path ]] || rm -f "$(<map-path)"
}

# disguise SYMBOL VALUE: makes ./node, whose V8 says that of itself.
disguise() {
	local library
	cp "$(realpath "$(command -v node)")" node
	library=$(ldd node | awk '/libnode/ { print $3 }')
	[[ -z $library ]] || cp "$library" .
	export LD_LIBRARY_PATH=$PWD
	/usr/bin/python3 "$SUBJECTS/disguise.py" "$(basename "${library:-node}")" "$@"
}

@test "no sample differs from Error.stack unless it is marked, even as the collector moves things" {
	local recording=("${PERF[@]}" -F 499)
	gcc -O2 -shared -fPIC -o addon.node "$SUBJECTS/addon.c"
	# Only what was seen before a sample is certain, and in so short a run much of the code is new.
	check_subject 30 "$PWD/addon.node" node --expose-gc
}

@test "modules, sourceURL comments and regular expressions are named, and builtins come on request" {
	mkdir 'größe 1'
	printf '%s\r\n' "${BUSY//$'\n'/$'\r\n'}" 'busy(400);' \
		'eval("(function made() { busy(400); })\n//# sourceURL=made.js")();' \
		'function match(text) { return /^(a|ab)*c/.test(text); }' \
		'for (const end = Date.now() + 400; Date.now() < end;) match("a".repeat(999));' >'größe 1/a.mjs'
	spctl record "${PERF[@]}" -- node 'größe 1/a.mjs'
	fold
	holds "$(samples ';node::Start;.*;busy;Basket\.total;inner ' '^\[incomplete') > 20"
	holds "$(samples ';made;busy;') > 20"
	holds "$(samples ';match;.*\[regular expression\] ') > 20"
	no_sample 'Builtins_.*;inner'
	fold --show-interpreter
	holds "$(samples ';Builtins_.*;inner') > 20"
	spctl report --format=lines >lines
	grep -F "$PWD/größe 1/a.mjs:3" lines
	spctl report --format pprof -o - | zgrep -qa 'made\.js'
	spctl report --format otlp -o profile.otlp
	zgrep -qa v8js profile.otlp
}

@test "a process that is attached has its frames in each rotated spool, and in top" {
	local spools
	start_target node -e "$BUSY; console.log('ready'); busy(60000);"
	spctl attach "${PERF[@]}" --pid "$target" -F 199 --rotate 400ms --duration 1600ms -o d
	spools=(d/*s.spool)
	for spool in "${spools[@]:1:2}"; do
		fold "$spool"
		holds "$(samples ';busy;Basket\.total;inner ' '^\[incomplete') > $(samples .) / 2"
	done
	in_terminal 80 24 spctl top "${PERF[@]}" -F 199 --pid "$target"
	shows '    inner\|'
}

@test "a version that is not known keeps its native frames and its perf map, and the summary says so" {
	disguise v8dbg_off_fp_function 8
	run -0 spctl record "${PERF[@]}" -- ./node --perf-basic-prof --interpreted-frames-native-stack \
		--no-turbo-inlining -e "fs.writeFileSync('map-path', '/tmp/perf-' + process.pid + '.map'); $BUSY; busy(500);"
	[[ $output =~ has\ no\ JavaScript\ frames,\ since\ its\ V8\ [0-9.]+\ differs.*--perf-basic-prof ]]
	spctl info | tr -s ' \n' ' ' | grep 'has no JavaScript frames'
	fold
	holds "$(samples '\*inner ') > 20"
	holds "$(samples '^\[incomplete: guessed\];.*node::Start.*total [^;]*;[^;]*\*inner ') > $(samples '\*inner ') * 9 / 10"
}

@test "one that compresses pointers keeps its jitdump, and without one is told the flag" {
	disguise v8dbg_TaggedSize 4
	echo "$BUSY; busy(400);" >script.js
	run -0 spctl record "${PERF[@]}" -- ./node --perf-prof --no-turbo-inlining script.js
	[[ $output == *'compresses its pointers'* ]]
	spctl report --format lines | grep -m 1 inner | grep '/script.js:3 .*\*inner'
	spctl record "${PERF[@]}" -- ./node script.js
	run -0 spctl info
	[[ $output == *'in [anon]: '*'--perf-basic-prof'* && $output != *-fasynchronous* ]]
}
