#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only OR MIT
# Tables as JSON, totals by group, binary and clock time, hidden frames, folders and pictures.
# shellcheck disable=SC2154

load spool

# json FILTER OPTION...
json() {
	spctl report --json "${@:2}" | jq -c "$1"
}

# Three recordings from 02:54 UTC on, with a spike at 02:55:20, and a gap after it.
make_folder() {
	local start
	start=$(date -ud '2026-03-01 02:54' +%s)
	mkdir folder
	write_spool --start "$start" folder/a.spool "$PROGRAM" <<-END
		900|0|0|1|tenant=acme|main;parse
		300 at=59000000|0|0|1|tenant=globex|main;parse
	END
	write_spool --start $((start + 60)) --lost 7 folder/b.spool "$PROGRAM" <<-END
		200|0|0|1|tenant=acme|main;parse
		1000 at=19999500|0|0|1|tenant=globex|main;render
		800 at=58000000|2|0|1|tenant=globex|render
	END
	write_spool --start $((start + 300)) folder/c.spool "$PROGRAM" <<<'100|0|0|1|tenant=acme|main'
}

@test "groups gives the totals alone" {
	shop_spool
	prints spctl report -f groups -g username --where @tid=2 <<-END
		700 ms of CPU time in 700 samples of cpu-clock, over 1.00 s
		Only @tid=2, out of 1000 samples

		     Time   Share  Group
		   600 ms   85.7%  username=bob
		   100 ms   14.3%  username=alice
	END
	spctl report -f groups -g username --min-percent 15 | tail -n 1 | grep -F '5.0%  (1 small group)'
	spctl report -f groups | grep -F '@comm='
}

@test "the tables of samples are JSON too" {
	shop_spool
	[[ $(json '[.unit, .total, .samples, (.warnings | length > 0)]' -f groups) == '["nanoseconds",1000000000,1000,true]' ]]
	[[ $(json '.groups[0] | [.keys, .samples]' -f groups -g username) == '[{"username":"bob"},600]' ]]
	[[ $(json '.groups[0].functions[0]' -f top) == '{"function":"render","self":500000000,"total":500000000}' ]]
	[[ $(json '.groups[0].lines[0] | [.function, .line]' -f lines) == '["render",4]' ]]
	[[ $(json '.groups[0].labels[0] | [.key, .none, .values[0]]' -f labels) == '["username",150000000,{"value":"bob","total":600000000}]' ]]
	[[ $(json '[.groups[0].calls[] | [.parent, .function, .self / 1e6]]' -g username) == '[[0,"main",0],[1,"serve",100],[2,"render",500]]' ]]
	[[ $(json '[.groups[].calls[].self] | add' -g plan,username) == 1000000000 ]]
	[[ $(json '.groups[0].functions | length' -f top --min-percent 60) == 2 ]]
	fails 2 'folded has no use for --json' spctl report -f folded --json
	spool <<<'1|0|0|1|q=%22a%5C%0A%FF|main'
	spctl report -f groups -g q --json -o out.json
	prints jq -r '.groups[0].keys.q' out.json <<<'"a\\\x0a\xff'
}

@test "requests are JSON too" {
	spool --off-cpu <<-END
		2|0|0|1|id=slow|main;parse
		wait blocked=30000 runnable=1000 waker=2 waker-labels=id=other|0|0|1|id=slow|main;serve
		1|0|0|2|id=fast|main
	END
	[[ $(json '[.requests[].name]' -f requests --per id) == '["slow","fast"]' ]]
	[[ $(json '.requests[0] | [.running_ns, .blocked_ns, .top_wait.stack, .top_wait.waker.labels]' -f requests --per id) == \
		'[2000000,30000000,["serve","main"],{"id":"other"}]' ]]
}

@test "@binary is the file of the innermost frame, and for a wait, outside the kernel" {
	echo 'void pack(void) {}' | gcc -shared -Wl,--build-id -x c - -o libpack.so
	spool --off-cpu --library "$PWD/libpack.so" <<-END
		6|0|0|1||main;lib1:pack
		3|0|0|1||main;lib1:pack;parse
		1|0|0|1||main;kernel:0x1
		wait blocked=5000|0|0|1||main;lib1:pack;kernel:0x1
	END
	binaries='[.groups[] | [(.keys."@binary" | sub(".*/"; "")), .total / 1e6]]'
	[[ $(json "$binaries" -f groups -g @binary) == '[["libpack.so",6],["program",3],["[kernel]",1]]' ]]
	[[ $(json "$binaries" -f groups -g @binary -m off-cpu) == '[["libpack.so",5]]' ]]
	[[ $(json "$binaries" -f groups -g @binary --collapse pack --hide '_\[k\]') == '[["libpack.so",9],["program",1]]' ]]
	prints spctl report -f folded -w '@binary~libpack' <<<'main;pack 6'
}

@test "--hide and --collapse shorten stacks, and keep the totals" {
	shop_spool
	prints spctl report -f folded -w username --hide '^serve$' <<-END
		main 100
		main;parse 200
		main;render 500
	END
	prints spctl report -f folded -w username --collapse serve <<<'main;serve 800'
	prints spctl report -f folded -w username --collapse serve --focus render <<<'main;serve 500'
	prints spctl report -f folded --hide . --ignore user <<-END
		[hidden] 920
		[incomplete: stack size] 50
	END
	warns 'matches --hide' spctl report --hide absent
	fails 2 '--collapse takes a regular expression' spctl report --collapse '('
	[[ $(spctl diff --where username=alice --against username=bob --collapse serve) != *render* ]]
	spctl report --hide render -o out.pb.gz
	[[ $(pprof -top out.pb.gz) == *'600ms'*serve* ]]
}

@test "--hide and --collapse reach into inlined code" {
	gcc -O2 -g -shared -Wl,--build-id -x c - -o inlined.so <<-END
		static inline int inner(volatile int *p) { return *p; }
		static inline int middle(volatile int *p) { return inner(p) + 1; }
		int outer(volatile int *p) { return middle(p) * 3; }
	END
	write_spool stackpulse.spool "$PWD/inlined.so" <<<'1|0|0|1||outer'
	prints spctl report -f folded --hide middle <<<'outer;inner 1'
	prints spctl report -f folded --hide outer <<<'middle;inner 1'
	prints spctl report -f folded --collapse middle <<<'outer;middle 1'
}

@test "top leaves out start-up frames, unless they have time of their own" {
	spool <<-END
		5|0|0|1||jit:_start;jit:__libc_start_main;main
		1|0|0|1||jit:clone3;jit:start_thread
	END
	[[ $(json '[.groups[0].functions[].function]' -f top) == '["main","start_thread"]' ]]
	[[ $(spctl report -f top) != *_start* && $(spctl report -f top --min-percent 0) == *' _start'* ]]
}

@test "the timeline shows a folder by the clock, and how to choose its spike" {
	make_folder
	export TZ=UTC-1
	run -0 spctl report folder -f timeline -g tenant --interval 1m
	diff -u - <(sed '1,/^$/d' <<<"$output") <<-END
		From          Time                        Leading group of each 60 s
		2026-03-01, UTC+01:00
		03:54:00    1.20 s  ############           75.0%  tenant=acme
		03:55:00    2.00 s  ####################   90.0%  tenant=globex
		03:56:00  (not recorded)
		03:59:00    100 ms  #                     100.0%  tenant=acme

		The busiest 1 s had 1.00 s, led by tenant=globex:
		  --from 2026-03-01T03:55:20+01:00 --to 2026-03-01T03:55:21+01:00
	END
	read -ra options <<<"${lines[-1]}"
	prints spctl report folder -f folded "${options[@]}" <<<'main;render 1000'
	[[ $(json '[(.intervals | length), ([.intervals[].total] | add) == .total, .busiest.leader.keys]' folder -f timeline -g tenant) == \
		'[61,true,{"tenant":"globex"}]' ]]
	[[ $(json '[.intervals[].total / 1e6]' folder -f timeline --from 03:55:10 --to 03:55:30 --interval 10s) == '[0,1000]' ]]
	fails 2 'more than 10000 lines' spctl report folder -f timeline --interval 1ms
	fails 2 "--interval cannot be '0'" spctl report folder -f timeline --interval 0
	fails 2 'no use for --interval' spctl report folder --interval 1m
}

@test "the timeline spreads a wait over its intervals" {
	spool --off-cpu --start 1000 <<<'wait blocked=2000000 at=500000|0|0|1||main'
	[[ $(json '[.intervals[].total / 1e6]' -f timeline -m off-cpu --interval 1s) == '[500,1000,500]' ]]
}

@test "info sums up a folder" {
	make_folder
	echo junk >folder/broken.spool
	TZ=UTC warns 'left out*broken.spool' spctl info folder
	echo "$output"
	[[ $output == *'3 recordings'*'not recorded'*'to 2026-03-01 02:59:00Z'*'3307 taken, 3300 recorded, 7 lost'* ]]
	[[ $output == *'800 stack size'*': tenant'*'Worst     folder/b.spool'* ]]
	[[ $(spctl info folder --json | jq -c '[.recorded, .lost, [.recordings[].file]]') == \
		'[3300,7,["folder/a.spool","folder/b.spool","folder/c.spool"]]' ]]
	mkdir empty
	fails 1 'has no recording' spctl info empty
}

@test "an .svg is a flame graph, in which names stay text" {
	spool <<-END
		3|0|0|1|q=%3C/svg%3E%26%00%EF%BF%BF|main;jit:<script>a&b</script>
		1|0|0|1|q=%3C/svg%3E%26%00%EF%BF%BF|main;parse
	END
	spctl report -g q -o flame.SVG
	boxes() {
		python3 -c 'import sys, xml.etree.ElementTree as xml
for g in xml.parse(sys.argv[1]).findall("{*}g"):
    print(*(g[1].get(name) for name in ("x", "y", "width")), g[0].text)' "$1"
	}
	prints boxes flame.SVG <<-'END'
		10.00 95 1180.00 total (4.00 ms, 100.00%)
		10.00 78 1180.00 q=</svg>&\x00\xef\xbf\xbf (4.00 ms, 100.00%)
		10.00 61 1180.00 main (4.00 ms, 100.00%)
		10.00 44 885.00 <script>a&b</script> (3.00 ms, 75.00%)
		895.00 44 295.00 parse (1.00 ms, 25.00%)
	END
	spctl report -w q=absent -o empty.svg
	prints boxes empty.svg </dev/null
}
