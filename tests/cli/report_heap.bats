#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only OR MIT
# Reports of allocated and live heap blocks.

load spool

# Over 20 s, alice leaks 3 MB, and bob holds 10 MB from 4 s to 6 s.
leak_spool() {
	spool --until 20000000 "$@" <<-END
		5|0|0|1|u=alice|main
		block size=1000 weight=1000000 at=1000000|0|0|1|u=alice|main;parse
		block size=10000000 at=4000000 freed=6000000|0|0|2|u=bob|main;render
		flush
		block size=2000000 at=19500000|0|0|1|u=alice|main;serve
		resident at=5000000 anonymous=4000000 shared=1000000
		resident at=19900000 anonymous=5000000 shared=1000000
	END
}

# Two spools of one recorder. The second carries on the block of 1 MB, and frees it at 15 s.
rotated_spools() {
	mkdir d
	write_spool --until 10000000 "$@" d/a.spool "$PROGRAM" <<-END
		block size=1000000 at=1000000|0|0|1|u=alice|main;parse
		block size=2000000 at=2000000|0|0|1|u=alice|main;serve
	END
	write_spool --from 10000000 --until 20000000 "$@" d/b.spool "$PROGRAM" <<-END
		block size=1000000 at=1000000 carried freed=15000000|0|0|1|u=alice|main;parse
		block size=2000000 at=2000000 carried|0|0|1|u=alice|main;serve
		block size=4000000 at=12000000|0|0|1|u=bob|main;render
	END
}

@test "allocations add up over a range, and live blocks are those at its end" {
	leak_spool
	prints spctl report -f folded <<<'main 5'
	prints spctl report -f folded -m allocated --from 2s <<<$'main;render 10000000\nmain;serve 2000000'
	prints spctl report -f folded -m live <<<$'main;parse 1000000\nmain;serve 2000000'
	prints spctl report -f folded -m live --from 2s --to 5s <<<$'main;parse 1000000\nmain;render 10000000'
	prints spctl report -f folded -m 'Live Objects' <<<$'main;parse 1000\nmain;serve 1'
	prints spctl report -f folded -m allocated-objects -g u -w u=bob <<<'u=bob;main;render 1'
	warns 'no sampled block is live by then' spctl report -m live --to 0.5s
}

@test "the heading has the ages, the peak and the resident size" {
	leak_spool
	prints spctl report -m live -g u -f groups <<-'END'
		~3.00 MB live (+/- 1.00 MB) in 2 sampled blocks, after 20.00 s
		By @age: ~1.00 MB 10s-1m, ~2.00 MB 0-1s
		The peak was ~11.0 MB, after 6.00 s; --to peak shows it
		Resident: 6.00 MB = ~3.00 MB in all live blocks + 1.00 MB of files and shared memory + ~2.00 MB more
		That may be what the allocator keeps, stacks, or the program's own mappings
		Sizes marked ~ are estimates, from a sample of the allocations

		     Size   Share  Group
		 ~3.00 MB  100.0%  u=alice
	END
	run -0 spctl report -m live --to peak
	[[ $output == '~11.0 MB live'*'Resident: 5.00 MB'*'- ~7.00 MB'*'untouched pages'* ]]
	spctl report -m live -w u=alice -f top --json | jq -e '.heap | .peak == 3e6 and .by_age["0-1s"] == 2e6'
	prints spctl report -f folded -m live -w '@age!=0-1s' -g @age <<<'@age=10s-1m;main;parse 1000000'
	warns '@age tells live blocks apart' spctl report -g @age
	leak_spool --attached
	spctl report -m live | grep 'blocks from before the attach'
}

@test "live blocks are never added up over the spools of a host, but are over hosts" {
	rotated_spools --host one
	prints spctl report d -f folded -m live <<<$'main;render 4000000\nmain;serve 2000000'
	for moment in 5s 10s 11s; do
		prints spctl report d -f folded -m live --to $moment <<<$'main;parse 1000000\nmain;serve 2000000'
	done
	prints spctl report d -f folded -m allocated -g u <<-END
		u=bob;main;render 4000000
		u=alice;main;parse 1000000
		u=alice;main;serve 2000000
	END
	spctl report d -m live -f timeline --interval 5s --json >json
	jq -e '[.intervals[].total] == [3e6, 3e6, 7e6, 6e6] and .heap.peak == 7e6' json
	write_spool --host two --until 19000000 d/c.spool "$PROGRAM" <<<'block size=5 at=1|0|0|1||main'
	spctl report d -m live -f top --json | jq -e '.total == 6000005'
}

@test "a block whose free may have been lost is no leak" {
	spool --lost-frees 1 --until 9000000 <<-END
		block size=1000000 at=1000000 doubted=2000000|0|0|1||main;parse
		block size=2000000 at=1000000 doubted=2000000 freed=5000000|0|0|1||main;serve
		block size=4000000 at=3000000|0|0|1||main;render
	END
	warns '1 free was lost*~1.00 MB is left out of the live blocks' spctl report -f folded -m live
	[[ $output == 'main;render 4000000' ]]
	run -0 --separate-stderr spctl report -f folded -m live --to 4s
	[[ $output == $'main;render 4000000\nmain;serve 2000000' ]]
	spctl info | grep '1 frees lost'
	spctl info --json | jq -e '.allocations | .lost_frees == 1 and .live_bytes == 4e6 and .allocated_bytes == 7e6'
}

@test "the preload library's frames are not shown" {
	cp "$PROGRAM" libstackpulse-heap.so
	spool --library "$PWD/libstackpulse-heap.so" <<<'block size=9 at=1|0|0|1||main;lib1:even;serve;lib1:odd'
	prints spctl report -f folded -m live <<<'main;serve 9'
}

@test "diff compares the heap at two moments, and the gate judges it" {
	leak_spool
	run -0 spctl diff -m live --to 2s --against-to 5s
	[[ $output == *'live bytes at the end of each'* && $output =~ \+10.0\ MB\ .*render ]]
	run -0 spctl diff -m live --to 0.5s --against-to peak
	[[ $output =~ \+10.0\ MB\ .*render && $output != *nan* ]]
	run -3 spctl diff -m live --to 2s --against-to 5s --fail-above 20%
	run -0 spctl diff -m live --to 2s --against-to 10s --fail-above 20%
	fails 2 'has no rate' spctl diff -m live --to 2s --against-to 5s --compare rate
}

@test "pprof has the four standard types, and every other format takes the metrics" {
	leak_spool
	spctl report -m live -o heap.pb.gz
	pprof -raw heap.pb.gz | grep 'alloc_space/bytes alloc_objects/count inuse_space/bytes\[dflt\] inuse_objects/count'
	pprof -top -unit B -sample_index alloc_space heap.pb.gz | grep 'of 13000000B total'
	pprof -top -sample_index inuse_objects heap.pb.gz | grep 'of 1001 total'
	for format in top lines labels groups markup timeline svg firefox otlp html; do
		for metric in allocated live-objects; do
			spctl report -m $metric -f $format -o out
			[[ -s out ]]
		done
	done
	spctl annotate parse -m live | grep '1.00 MB'
	fails 2 'shows only time' spctl report -m live -f chrome
	spctl report -f chrome | jq -e '[.traceEvents[] | select(.cat == "wait")] == []'
}

@test "misuse of the heap's options says what to do" {
	shop_spool
	fails 1 'record with --heap' spctl report -m live
	fails 1 'record with --heap' spctl report --to peak
	fails 2 'only the module records the heap' spctl record --heap --source perf -- true
	fails 2 'is for --heap' spctl record --heap-interval 64K -- true
	fails 2 'from 1 to 1G' spctl record --heap --heap-interval 2G -- true
	fails 2 'frees of every thread' spctl attach --heap --tid 1
	fails 2 'needs --heap' spctl top --metric live
}

@test "the blocks before a damaged chunk are in doubt, and those after it count" {
	printf '%s\nflush\n' 'block size=100 at=1|0|0|1||main' 'block size=20 at=2|0|0|1||main' \
		'block size=3 at=3|0|0|1||main' | spool --until 9
	mapfile -t chunks < <(grep -obUaP '\x28\xb5\x2f\xfd' stackpulse.spool | cut -d : -f 1)
	printf 'damage' | dd of=stackpulse.spool bs=1 seek=$((chunks[2] + 8)) conv=notrunc status=none
	warns '1 of 3 allocations were lost*~100 B is left out' spctl report -f folded -m live
	[[ $output == 'main 3' ]]
}
