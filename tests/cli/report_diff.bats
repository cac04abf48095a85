#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only OR MIT
# spctl diff

load spool

@test "two recordings are compared by share, with the sure changes first" {
	write_spool a.spool "$PROGRAM" <<-END
		500|0|0|1|u=a|main;serve;parse
		400|0|0|1|u=b|main;render
		100|0|0|1|u=b|main;even
	END
	write_spool b.spool "$PROGRAM" <<-END
		1400|0|0|1|u=a|main;serve;parse
		380|0|0|1|u=b|main;render
		220|0|0|1|u=b|main;even
	END
	prints spctl diff a.spool b.spool -g u <<-'END'
		A: a.spool
		   1.00 s of CPU time in 1000 samples of cpu-clock, over 1.00 s
		B: b.spool
		   2.00 s of CPU time in 2000 samples of cpu-clock, over 2.00 s
		Changes are from A to B, in points of each one's own total

		  Share        A       B  Group
		  +20.0    50.0%   70.0%  u=a
		  -20.0    50.0%   30.0%  u=b

		   Self        A       B  Total        A       B  Function
		  -21.0    40.0%   19.0%  -21.0    40.0%   19.0%  render
		  +20.0    50.0%   70.0%  +20.0    50.0%   70.0%  parse
		    0.0     0.0%    0.0%  +20.0    50.0%   70.0%  serve
		   +1.0?   10.0%   11.0%   +1.0?   10.0%   11.0%  even

		A change marked ? may be the chance of sampling; record longer to tell
	END
	[[ $(spctl diff a.spool b.spool --min-percent 2) != *even* ]]
	spctl diff a.spool a.spool | grep -xF "No function's share changed by 0.5 points or more"
	spctl diff a.spool b.spool -o diff.HTML
	grep -qF '<!DOCTYPE html>' diff.HTML
}

@test "--against replaces the condition on its key, or else all" {
	shop_spool
	run -0 spctl diff -w username=alice -w @tid=2 --against username=bob
	[[ $output == *'Only username=alice and @tid=2,'*'Only @tid=2 and username=bob,'* ]]
	grep -E '^ +\+83\.3 +0\.0% +83\.3% .* render$' <<<"$output"
	spctl diff -w username=alice --against @tid=2 | grep -F 'Only @tid=2,'
}

@test "two windows are compared, and the second is as long as the first unless told" {
	spool <<-END
		999|0|0|1||main;parse
		500|0|0|1||main;render
		500|0|0|1||main;serve
	END
	spctl diff --from 0 --to 500ms --against-from 1s | grep -E '^ +\+100\.0 .* render$'
	spctl diff --to 1s --against-from 1s | grep -E '^ +\+50\.0 .* serve$'
	spctl diff --from 0 --to 500ms --against-from 1.25s --against-to 1.75s | grep -E '^ +\+50\.0 .* serve$'
}

@test "diff says what it cannot compare" {
	shop_spool
	write_spool --event page-faults faults.spool "$PROGRAM" <<<'1|0|0|1||main'
	fails 2 'needs two sides' spctl diff
	fails 2 "'c' is a third" spctl diff a b c
	fails 2 "no format 'pprof'" spctl diff --against plan -o out.pb.gz
	fails 2 "--against-to cannot be 'x'" spctl diff --against-to x
	fails 2 'would replace the recording' spctl diff stackpulse.spool faults.spool -o faults.spool
	fails 1 'A counts cpu-clock, and B counts page-faults' spctl diff stackpulse.spool faults.spool
	run -1 spctl diff --against username=carol
	[[ $output == *"its values are"*'side B has no samples'* ]]
}
