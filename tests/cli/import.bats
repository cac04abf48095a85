#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only OR MIT
# Importing pprof profiles and folded stacks.

load spool

# agrees FILE TYPE UNIT: each function has pprof's own and total amounts.
agrees() {
	spctl import "$1" --event "$2"
	pprof -top -nodefraction=0 -sample_index="$2" -unit="$3" "$1" |
		awk '$2 ~ /%$/ && $1 != "flat" { sub(/ \((partial-)?inline\)$/, ""); printf "%s %.0f %.0f\n", $6, $1, $4 }' |
		sort >theirs
	spctl report -f folded | awk -v step="${4:-1}" '{
		n = split($1, frames, ";"); own[frames[n]] += $NF; delete seen
		for (i = 1; i <= n; i++) if (!seen[frames[i]]++) total[frames[i]] += $NF
	} END { for (f in total) printf "%s %.0f %.0f\n", f, own[f] * step, total[f] * step }' | sort | diff theirs -
	[[ -s theirs ]]
}

@test "Go's profiles have the amounts that pprof gives them" {
	PATH=/usr/lib/go-1.19/bin:$PATH GOROOT='' go run "$BATS_TEST_DIRNAME/import/profiles.go"
	agrees cpu.prof cpu ms 10
	spctl report cpu.prof -f folded -g tenant | grep '^tenant=acme;.*main\.work'
	agrees heap.prof alloc_space B
	agrees heap.prof alloc_objects ''
	gunzip <cpu.prof >plain
	diff <(spctl report cpu.prof -f lines) <(spctl report plain -f lines)
	fails 1 "no sample type 'cpu'; choose among alloc_objects, alloc_space" spctl import heap.prof -e cpu
}

@test "pprof's units, labels, inlined lines and unnamed addresses are kept" {
	"$BATS_TEST_DIRNAME/import/craft.py" pprof
	for file in plain.pb packed.pb.gz; do
		spctl report $file | grep '^31.0 ms of CPU time in 3 samples'
		prints spctl report $file -f folded -g user,size <<<'user=ann;size=64;shop+0x20;outer;inner 3'
		spctl report $file -f lines | grep 'a.c:5'
	done
}

@test "what was exported comes back the same" {
	shop_spool
	spctl report -o out.pb.gz
	spctl report -o out.folded
	spctl report out.pb.gz -f folded -w username=bob | diff - <(spctl report -f folded -w username=bob)
	spctl report out.folded -f folded | diff - out.folded
}

@test "a damaged pprof profile gets one line" {
	"$BATS_TEST_DIRNAME/import/craft.py" pprof
	fails 1 'negative values' spctl import negative.pb
	fails 1 'refers to a location' spctl import dangling.pb
	for file in plain.pb packed.pb.gz; do
		for size in 20 61 -6 -1; do
			head -c $size $file >part
			fails 1 'cannot import part: *cut short' spctl import part
		done
	done
	[[ ! -e stackpulse.spool ]]
}

@test "folded stacks are read as people write them, and any count adds up exactly" {
	printf '\xef\xbb\xbf# a note\r\n\r\nmain;f(int, char) 2\r\nmain;sys_[k]\t3 \r\nmain;f(int, char) 4000000000001\nidle 0\n\033[2J 1' >in.txt
	prints spctl report in.txt -f folded <<-'END'
		\x1b[2J 1
		main;f(int, char) 4000000000003
		main;sys_[k] 3
	END
	diff <(spctl report in.txt -f folded) <(gzip <in.txt | spctl report /dev/stdin -f folded)
}

@test "a bad line of folded stacks is named, and other files are refused" {
	printf 'a;b 1\na;c 1.5\n' >fraction
	printf 'a;b 1\na;' >part
	printf 'a 9223372036854775807\n' >huge
	{ echo 'a 1' && head -c 5000000 /dev/zero | tr '\0' a; } >long
	echo '{"a": 1}' >other
	fails 1 'line 2 does not end in a whole count' spctl import fraction
	fails 1 'cut short in line 2' spctl import part
	fails 1 'more than 2^62' spctl import huge
	fails 1 'longer than 4 MiB' spctl import long
	for file in other "$PROGRAM" /dev/zero /dev/null; do
		fails 1 'not a UCX profile, perf.data, a pprof profile or folded stacks' spctl import "$file"
	done
	fails 1 'Is a directory' spctl import .
}

@test "diff and info take other tools' files directly" {
	printf 'main;parse 500\nmain;render 500\n' >a.folded
	printf 'main;parse 500\nmain;render 1000\n' >b.folded
	run -3 spctl diff a.folded b.folded --fail-above 20%
	[[ $output == *'+500 (+50.0%) in render'* ]]
	fails 1 'side A has no duration' spctl diff a.folded b.folded --compare rate
	spctl info a.folded --json | jq -e '.source == "folded" and .recorded == 1000'
	fails 2 'would replace' spctl report a.folded -o a.folded
}
