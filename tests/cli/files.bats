#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only OR MIT
# Arguments, inputs and outputs, good and bad; and spctl info.

load spool

@test "help opens with examples, and misuse exits 2 with one line" {
	spctl --version | grep -E '^spctl [0-9]+\.[0-9]+'
	spctl --help | head -n 5 | grep Examples
	spctl help report | head -n 5 | grep -F 'spctl report [OPTION...] [FILE|DIR...]'
	fails 2 "no command 'reprot'" spctl reprot
	fails 2 'Unknown option --bogus*--help' spctl report --bogus
	fails 2 "no format 'png'*tree, top, lines, *folded, pprof" spctl report --format png
	fails 2 "no built-in key '@user'*@pid" spctl report --group-by @user
	fails 2 'needs a key' spctl report --group-by ' , '
	fails 2 'KEY=VALUE' spctl report --where ' '
	fails 2 'KEY=VALUE' spctl report --where '!=alice'
	fails 2 'takes a regular expression*' spctl report --where 'username~*ice'
	fails 2 'debug-dir absent: No such file*name a folder' spctl report --debug-dir absent
	fails 2 'Not a directory' spctl report --debug-dir . --debug-dir "$PROGRAM"
	fails 2 'expected one file' spctl info a b
}

@test "what is not a spool gets one line with the cause and the remedy" {
	mkdir folder
	touch empty
	for command in report info; do
		fails 1 'stackpulse.spool: No such file*spctl record' spctl $command
		fails 1 'folder*spctl record' spctl $command folder
		fails 1 'empty is empty*spctl record' spctl $command empty
		fails 1 'is not a spool*spctl record' spctl $command "$PROGRAM"
		fails 1 'a\\x0ab\\xff: No such file' spctl $command $'a\nb\xff'
	done
}

@test "odd paths and pipes work" {
	spool <<<'5|0|0|1||main'
	mv -- stackpulse.spool $'-a b\xff'
	spctl report -o $'\xfe x.FOLDED' -- $'-a b\xff'
	prints cat $'\xfe x.FOLDED' <<<'main 5'
	prints spctl report -f folded -o - <(cat ./-a*) <<<'main 5'
	prints spctl report -f folded -o /dev/stdout ./-a* <<<'main 5'
	spctl report -o /dev/null ./-a*
	[ -c /dev/null ]
}

@test "-o makes a private file, keeps the earlier one, and spares the file behind a link" {
	spool <<<'5|0|0|1||main'
	echo earlier >out.folded
	ln -s out.folded link
	spctl report -f folded -o link
	[ -L link.old ]
	prints cat out.folded link <<<$'earlier\nmain 5'
	spctl report -o out.folded
	[ "$(stat -c %a out.folded)" = 600 ]
	prints cat out.folded.old out.folded <<<$'earlier\nmain 5'
}

@test "-o never replaces the recording" {
	shop_spool
	ln -s stackpulse.spool link
	fails 2 'would replace the recording' spctl report -o ./stackpulse.spool
	fails 2 'would replace the recording' spctl report -o link
	cp stackpulse.spool stackpulse.spool.old
	fails 2 'would replace the recording' spctl report stackpulse.spool.old -o stackpulse.spool
}

@test "a failed write exits 1 and leaves an earlier file as it was" {
	spool <<<'5|0|0|1||main'
	mkdir to
	echo earlier >to/out
	for format in tree top folded pprof labels markup; do
		fails 1 'No space left*free some space' spctl report -f $format -o /dev/full
		fails 1 'standard output: No space left' sh -c "spctl report -f $format >/dev/full"
		run -1 sh -c "ulimit -f 0; spctl report -f $format -o to/out"
		[[ $output == *'File too large'* ]]
	done
	prints ls -A to <<<out
	prints cat to/out <<<earlier
	fails 1 'standard output: No space left' sh -c 'spctl info >/dev/full'
	fails 1 'it is a directory' spctl report -o to
	fails 1 'absent/out: No such file' spctl report -o absent/out
}

@test "pprof is not written to a terminal" {
	shop_spool
	run -2 script -qec 'spctl report --format pprof' /dev/null
	[[ $output == *'add -o profile.pb.gz'* ]]
}

@test "info counts what was recorded and what is missing" {
	shop_spool --lost 7
	spctl info --json | jq -e --argjson size "$(stat -c %s stackpulse.spool)" '
		[.source, .event, .taken, .recorded, .lost, .complete, .no_user_stack, .labelled] ==
			["module", "cpu-clock", 1007, 1000, 7, 920, 30, 800]
		and .incomplete == {"stack size": 50} and .labels["not registered"] == 50
		and .lost_ring_full == 7 and .label_keys == ["plan", "username"]
		and .whole_file and .bytes == $size and .name_bytes > 0 and .name_bytes < $size'
	run -0 spctl info
	[[ $output == *'7 samples lost: a ring was full; raise --ring-size'* ]]
	[[ $output == *'920 of 970 user stacks are whole (94.8%)'*'raise --stack-size'* ]]
}

@test "a spool whose recorder was killed opens, with a warning" {
	shop_spool --unfinished --no-names
	warns 'cut short' spctl info --json
	jq -e '.recorded == 1000 and .whole_file == false and .name_bytes == 0' <<<"$output"
	warns 'cut short' spctl report
	[[ $output == *'the end of the recording is missing'*render* ]]
}

@test "info says in which file each kind of incomplete stack ends, and the remedy" {
	spool --source perf <<-END
		7|5|4|1||serve;kernel:0x10
		9|5|4|1||jit:a;main
		1|5|4|1||jit:b
		4|2|4|1||parse
		2|10|4|1||
		5|0|4|1||main
	END
	spctl info --json | jq -r '.incomplete_by_file[] | "\(.samples)|\(.reason)|\(.file)|\(.advice)"' >found
	prints cat found <<-END
		4|stack size|$PROGRAM|deeper than the copy, which --source perf holds to 64 KiB; record through the module
		10|no unwind info|[anon]|generated code has no CFI; have its runtime keep frame pointers
		7|no unwind info|$PROGRAM|no CFI; build with -fasynchronous-unwind-tables
		2|32-bit process||32-bit code is not unwound; build it for 64 bits
	END
	run -0 spctl info
	[[ $output == *'no labels, and at most 64 KiB'*'17 no unwind info'*'10 ending in [anon]: generated'* ]]
	[[ $output == *"7 ending in $PROGRAM"*'2 with no frame'*'28 not supported: --source perf'* ]]
}
