#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only OR MIT
# spctl diff --fail-above, and the JSON and Markdown of a diff.

load spool

# pair FILE PARSE RENDER: so many samples in each of the two functions.
pair() {
	printf '%s\n' "$2|0|0|1||main;parse" "$3|0|0|1||main;render" | write_spool "$1" "$PROGRAM"
}

# runs FOLDER TOTAL...: a whole run for each total.
runs() {
	mkdir "$1"
	for total in "${@:2}"; do
		pair "$1/$total.spool" $((total / 2)) $((total / 2))
	done
}

# gate STATUS ARGUMENT...: standard input is the verdict.
gate() {
	run "-$1" spctl diff "${@:2}" </dev/null
	diff -u - <(sed -n '/^\(Passed\|Failed\):/,$p' <<<"$output")
}

@test "a sure rise over the threshold fails, and names its function" {
	pair a.spool 266 234
	pair b.spool 290 710
	gate 3 a.spool b.spool --fail-above 20% <<-'END'
		Failed: a sure rise of over 20% of A's total (100 ms)
		   +500 ms (+100.0%) in all
		   +476 ms (+95.2%) in render
		If this machine's speed varies, compare folders of several runs
	END
	gate 0 a.spool b.spool --fail-above 100 <<<"Passed: no sure rise of over 100% of A's total (500 ms)"
	gate 0 b.spool a.spool --fail-above ' 20,5 %' <<<"Passed: no sure rise of over 20.5% of A's total (205 ms)"
	run -3 spctl diff a.spool b.spool --fail-above 20% --min-percent 100
	run -3 spctl diff a.spool b.spool --fail-above 20% -o page.html
	[[ -s page.html && $output == Failed:* ]]
}

@test "a function fails the gate though another hides it in the total" {
	pair a.spool 3000 1000
	pair b.spool 2000 2000
	gate 3 a.spool b.spool --fail-above 20% <<-'END'
		Failed: a sure rise of over 20% of A's total (800 ms)
		   +1.00 s (+25.0%) in render
	END
	gate 3 a.spool b.spool --fail-above 20% --compare share <<-'END'
		Failed: a sure rise of over 20 points
		   +25.0 points in render
	END
}

@test "a rise that is spread over callees names their caller, but a new caller is no rise" {
	printf '%s\n' '3000|0|0|1||main;parse' '500|0|0|1||main;serve;'{even,odd} | write_spool a.spool "$PROGRAM"
	printf '%s\n' '2000|0|0|1||main;parse' '1000|0|0|1||main;serve;'{even,odd} | write_spool b.spool "$PROGRAM"
	printf '%s\n' '3000|0|0|1||main;render;parse' '500|0|0|1||main;serve;'{even,odd} | write_spool c.spool "$PROGRAM"
	gate 3 a.spool b.spool --fail-above 20% <<-'END'
		Failed: a sure rise of over 20% of A's total (800 ms)
		   +1.00 s (+25.0%) in serve and what it calls
	END
	run -0 spctl diff a.spool c.spool --fail-above 20%
}

@test "single runs allow for a slower machine, but not for twice the threshold" {
	pair a.spool 5000 5000
	pair drifted.spool 6250 6250
	pair slow.spool 7000 7000
	pair little.spool 5500 5500
	run -0 spctl diff a.spool drifted.spool --fail-above 20%
	[[ $output == *'+2.50 s? (+25.0%) in all'*'a slower machine'* ]]
	run -3 spctl diff a.spool slow.spool --fail-above 20%
	run -3 spctl diff a.spool little.spool --fail-above 5%
}

@test "folders of runs are judged by how much their runs differ" {
	runs steady 1000 1010 990 1004
	runs slower 1250 1260 1240 1254
	runs uneven 600 1400 800 1200
	runs unlucky 900 2100 1200 1800
	run -3 spctl diff steady slower --fail-above 20%
	run -0 spctl diff uneven unlucky --fail-above 20%
	[[ $output == *'+500 ms? (+50.0%) in all'*'could be chance here, and would pass'* ]]
	run -0 spctl diff uneven unlucky --fail-above 20% -o page.html
}

@test "too few samples pass, with a warning that they prove little" {
	pair a.spool 10 10
	pair b.spool 10 22
	run -0 spctl diff a.spool b.spool --fail-above 20%
	[[ $output == *'A rise of up to 120% could be chance here'* ]]
}

@test "JSON has the table and the verdict" {
	pair a.spool 266 234
	pair b.spool 290 710
	run -3 spctl diff a.spool b.spool --fail-above 20% -o out.JSON
	prints jq -c '.unit, .a.total, .all, .functions[0], .gate.failed, .gate.rises[1]' out.JSON <<-'END'
		"nanoseconds"
		500000000
		{"a":500000000,"b":1000000000,"change":500000000,"sure":true}
		{"name":"render","self":{"a":234000000,"b":710000000,"change":476000000,"sure":true},"total":{"a":234000000,"b":710000000,"change":476000000,"sure":true}}
		true
		{"in":"self","function":"render","a":234000000,"b":710000000,"change":476000000,"sure":true,"percent":95.2}
	END
	spctl diff a.spool b.spool --format json --group-by @tid | jq -e '(has("gate") | not) and .groups[0].name == "@tid=1"'
}

@test "Markdown keeps names as text" {
	echo '100|0|0|1|who=%60%7c<b>@x|main;parse' | write_spool a.spool "$PROGRAM"
	echo '300|0|0|1|who=%60%7c<b>@x|main;parse' | write_spool b.spool "$PROGRAM"
	run -3 spctl diff a.spool b.spool --fail-above 20% --group-by who -o out.md
	diff -u - out.md <<-'END'
		**Failed: a sure rise of over 20% of A's total (20.0 ms)**

		- +200 ms (+200.0%) in all
		- +200 ms (+200.0%) in `parse`

		If this machine's speed varies, compare folders of several runs.

		Changes are from A to B, in total time of each whole run. In all: **+200 ms** (+200.0%)

		    A: a.spool
		       100 ms of CPU time in 100 samples of cpu-clock, over 0.10 s
		    B: b.spool
		       300 ms of CPU time in 300 samples of cpu-clock, over 0.30 s

		| Group | Total | A | B |
		|---|--:|--:|--:|
		| `` who=`\|<b>@x `` | **+200 ms** | 100 ms | 300 ms |

		| Function | Self | A | B | Total | A | B |
		|---|--:|--:|--:|--:|--:|--:|
		| `parse` | **+200 ms** | 100 ms | 300 ms | **+200 ms** | 100 ms | 300 ms |
		| `main` | 0 | 0.00 ms | 0.00 ms | **+200 ms** | 100 ms | 300 ms |
	END
}

@test "a threshold that is no percentage is misuse, and a missing side is no verdict" {
	pair a.spool 10 10
	for threshold in '' -5% 20ms nan 1e3 %; do
		fails 2 '--fail-above cannot be' spctl diff a.spool a.spool --fail-above="$threshold"
	done
	fails 1 'cannot open' spctl diff a.spool none.spool --fail-above 20%
}

@test "under the chance of sampling, equal runs pass and twice the threshold fails" {
	python3 - <<-'END'
		import collections, random
		random.seed(1)
		weights = {f"main;f{i}": 1 / (i + 1) for i in range(30)}
		def write(name, mean, extra=0):
		    counts = collections.Counter(random.choices(list(weights), list(weights.values()),
		                                                k=round(random.gauss(mean, mean ** 0.5))))
		    counts["main;f5"] += round(random.gauss(extra, extra ** 0.5))
		    open(name, "w").writelines(f"{stack} {count}\n" for stack, count in counts.items())
		for i in range(100):
		    write(f"{i}.a", 400), write(f"{i}.b", 400), write(f"{i}.slow", 400, 160)
	END
	local alarms=0 misses=0
	for i in {0..99}; do
		spctl diff "$i.a" "$i.b" --fail-above 20% >/dev/null || ((++alarms))
		spctl diff "$i.a" "$i.slow" --fail-above 20% >/dev/null || (($? != 3)) && ((++misses))
	done
	echo "$alarms alarms, $misses misses"
	((alarms <= 1 && misses == 0))
}
