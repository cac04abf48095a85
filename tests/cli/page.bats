#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck disable=SC2016 # jq expands these
# The HTML page, and the exports for the Firefox Profiler and Perfetto.

load spool

SPANS=$STACKPULSE_BUILD/tests/spans

waiting_spool() {
	spool <<-END
		10|0|0|1|tenant=a"b|main;serve;parse
		wait blocked=30000 runnable=2000|0|0|1|tenant=a"b|main;serve;odd
		5|0|0|1|tenant=c|main;serve;render
		20|0|0|2|tenant=c|main;serve;render
	END
}

# Each sample of a Chrome trace's events as [tid, microseconds, folded stack].
readonly PERFETTO='[.traceEvents[] | select(.ph == "P")]'
readonly SPEEDSCOPE='[.traceEvents[] | select(.name == "Profile" or .name == "ProfileChunk")]'
readonly CHROME_SAMPLES='
	group_by(.id)[]
	| (map(.args.data.cpuProfile.nodes // []) | add | INDEX(.id)) as $nodes
	| def stack: $nodes[tostring] | [(.parent // empty | stack[]), .callFrame.functionName];
	group_by(.tid)[] | .[0].tid as $tid
	| (map(.args.data.cpuProfile.samples // []) | add) as $samples
	| [foreach (.[].args.data.timeDeltas // [])[] as $step (0; . + $step)]
	| to_entries[] | [$tid, .value, ($samples[.key] | stack[1:] | join(";"))]'

# Each sample of a Firefox profile as [tid, milliseconds, folded stack, weight].
readonly FIREFOX_SAMPLES='
	.shared as $s
	| def stack: [($s.stackTable.prefix[.] // empty | stack[]),
		$s.stringArray[$s.funcTable.name[$s.frameTable.func[$s.stackTable.frame[.]]]]];
	.threads[] | .tid as $tid | .samples | [.time, .stack, .weight] | transpose[]
	| [$tid, .[0], (.[1] | stack | join(";")), .[2]]'

in_browser() {
	PYTHONPATH=$BATS_TEST_DIRNAME/../page /usr/bin/python3 -B -m unittest "$@"
}

@test "in Chromium" {
	in_browser test_page test_both_browsers test_heap
}

@test "in Firefox" {
	command -v micromamba >/dev/null || skip "geckodriver comes from conda-forge, and needs micromamba"
	GECKODRIVER=$("$BATS_TEST_DIRNAME/../page/geckodriver-build") in_browser test_both_browsers
}

@test "only a page takes source, and it says when there is none or the wrong one" {
	echo 'print(1)' >cart.py
	spool <<<"5|0|0|1||jit:total@/gone/cart.py@7"
	fails 2 'embed-source is for the HTML page' spctl report --embed-source
	fails 2 'embed-source is for the HTML page' spctl diff stackpulse.spool stackpulse.spool --embed-source
	fails 2 'add --embed-source' spctl report --source-dir . -o page.html
	fails 2 'is no folder' spctl report --embed-source --source-dir nowhere -o page.html
	spctl report --embed-source -o page.html 2>&1 | grep 'no source: /gone/cart.py was not found'
	spctl report --embed-source --source-map /gone=. -o page.html 2>&1 | grep 'not the file that was compiled'
}

@test "the page is private, and names nothing outside itself" {
	shop_spool
	spctl report -o Shop.HTML
	[[ $(stat -c %a Shop.HTML) == 600 ]]
	spctl report --format html | cmp - Shop.HTML
	grep -F "content=\"default-src 'none'; script-src 'sha256-" Shop.HTML
	run -1 grep -E 'https?:|(src|href)="|url\(' Shop.HTML
}

@test "both exports have the stacks of the folded format" {
	shop_spool
	spctl report -g username,@tid -f folded | sort >stacks
	spctl report -g username,@tid -f chrome |
		jq -r "[$PERFETTO | $CHROME_SAMPLES | .[2]] | group_by(.)[] | \"\(.[0]) \(length)\"" |
		sort | diff stacks -
	spctl report -g username,@tid -f firefox |
		jq -r "[$FIREFOX_SAMPLES] | group_by(.[2])[] | \"\(.[0][2]) \(map(.[3]) | add)\"" |
		sort | diff stacks -
}

@test "both exports begin with the thread that used the most CPU, and keep each thread's order" {
	spool <<-END
		2 at=9000|0|0|1||main
		wait blocked=900000|0|0|1||main
		4 at=20000|0|0|2||main;serve
		3 at=0|0|0|3||main
		1 at=5000|0|0|2||main;parse
	END
	spctl report -f chrome -o trace.json
	prints jq -c '[.traceEvents[] | select(.name == "Profile").tid]' trace.json <<<'[2,3,1]'
	spctl report -f firefox -o profile.json
	prints jq -c '.threads[] | [.tid, .samples.time]' profile.json <<-END
		[2,[6,21,22,23,24]]
		[3,[1,2,3]]
		[1,[10,11]]
	END
}

@test "chrome: a process has its main thread's name" {
	spool --cmdline earlier <<-END
		9|0|0|1||main
		1|0|0|100||main
	END
	spctl report -f chrome -o trace.json
	prints jq -r '.traceEvents[] | select(.name == "process_name").args.name' trace.json <<<program
}

@test "chrome: times, idle stretches and waits" {
	waiting_spool
	spctl report -f chrome -g tenant -o trace.json
	prints jq -c "[$SPEEDSCOPE | $CHROME_SAMPLES] | sort_by(.[0]) | .[0, 9, 10, 11, 17]" trace.json <<-'END'
		[1,1000,"tenant=a\"b;main;serve;parse"]
		[1,10000,"tenant=a\"b;main;serve;parse"]
		[1,11000,"(idle)"]
		[1,43000,"tenant=c;main;serve;render"]
		[2,48000,"tenant=c;main;serve;render"]
	END
	prints jq -c '.traceEvents[] | select(.ph == "X") | [.tid, .name, .ts, .dur, .args.stack[0]]' trace.json <<-END
		[1,"blocked",10000,30000,"odd"]
		[1,"runnable",40000,2000,"odd"]
	END
}

@test "chrome: in a large recording, a process's threads share their calls" {
	spool <<-END
		200000|0|0|1||main;serve
		60000|0|0|2||main;serve;parse
	END
	spctl report -f chrome -o trace.json
	prints jq -c '[.traceEvents[] | select(.ph == "P")] | (map(.id) | unique | length),
		(map(.args.data.cpuProfile.nodes[]?.callFrame.functionName)),
		(group_by(.tid)[] | [.[0].args.data.startTime, (map(.args.data.timeDeltas[]?) | add)])' trace.json <<-END
		1
		["(root)","(idle)","main","serve","parse"]
		[0,200000000]
		[0,260000000]
	END
}

@test "firefox: waits weigh their time" {
	waiting_spool
	spctl report -f firefox --metric wall -o profile.json
	prints jq -c "([$FIREFOX_SAMPLES] | sort_by(.[0]) | .[0, 10, 11, -1]), .threads[0].samples.weightType" profile.json <<-END
		[1,1,"main;serve;parse",1]
		[1,10,"main;serve;odd",30]
		[1,40,"main;serve;odd",2]
		[2,67,"main;serve;render",1]
		"tracing-ms"
	END
}

@test "a recording's spans are in its page and in both exports" {
	spctl record --source perf -e cpu-clock:u -o spans.html -- "$SPANS/marks" requests 2>why ||
		skip "$(<why)"
	[[ -s spans.html ]]
	spctl report spans.spool -f spans | awk '$8 ~ /^(scope|request)$/ { print $9, $1 }' | sort >counts
	grep -x 'serve 3' counts
	spctl report spans.spool -f chrome |
		jq -r '[.traceEvents[] | select(.ph == "X" or .ph == "b").name] | group_by(.)[]
			| "\(.[0]) \(length)"' | diff counts -
	spctl report spans.spool -f firefox |
		jq -r '.shared.stringArray as $s | [.threads[].markers | [.name, .phase] | transpose[]
			| select(.[1] == 1) | $s[.[0]]] | group_by(.)[] | "\(.[0]) \(length)"' | diff counts -
}
