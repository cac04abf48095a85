#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only OR MIT
# No option is dropped in silence: it is honoured, or refused as misuse.

load spool

@test "every option with one value refuses a second" {
	local lists='pid|tid|cgroup|unit|comm|group-by|where|focus|ignore|debug-dir|against|tag|label|labels-from|(keep|drop)-labels'
	lists+='|source-(map|dir)|hide|collapse'
	local command option count=0
	for command in $(spctl --help | sed -n '/^Usage:/,$s/^  \([a-z][a-z]*\) .*/\1/p'); do
		for option in $(spctl help "$command" | sed -n 's/^  \(-., \)\?--\([a-z-]*\)=.*/\2/p' | grep -vxE "$lists"); do
			fails 2 "--$option takes one value, but got both '1' and '2'" spctl "$command" "--$option=1" "--$option" 2
			((++count))
		done
	done
	((count > 50))
	fails 2 "-e takes one value*'cycles' and 'page-faults'" spctl record --event cycles -e page-faults true
	fails 2 '-p takes one value' spctl doctor -p 1 -p 2
}

@test "the same value twice, a list, and the command's own options are no misuse" {
	shop_spool
	prints spctl report -f folded --format folded -w username=alice -w plan=paid <<<'main;serve;parse 100'
	fails 2 'no user' spctl record -e cycles --user no-such-user grep -e a -e b
}

@test "an option that another leaves without effect is refused" {
	shop_spool
	for option in --keep-labels=a --drop-labels=a --label=a=b --labels-from=redis --tag=a=b --spans=log --span-buffer=1M --no-symbolize; do
		fails 2 "leave ${option%%=*} out" spctl attach --pid 1 --device-fd 0 "$option"
	done
	fails 2 'leave --unwind compare out' spctl attach --pid 1 --device-fd 0 --unwind compare
	fails 2 "--device-fd cannot be 'x'" spctl attach --pid 1 --device-fd x
	fails 2 'log of spans, which is off' spctl record --spans accum --span-buffer 1M true
	fails 2 'log of spans, which is off' spctl attach --pid 1 --rotate 1s -o folder --span-buffer 1M
	fails 2 'leave out --no-children' spctl attach --all --no-children
	fails 2 'leave out --no-children' spctl top --no-children
	fails 2 '--unfold is for waits' spctl report --unfold
	fails 2 '--unfold is for waits' spctl diff --against plan --unfold
	fails 2 'spans has no use for --unfold' spctl report -f spans --unfold
	spctl report --unfold -o page.html
}

@test "an ending chooses its format, in any letter case" {
	shop_spool
	for pair in pprof:pprof PPROF:pprof pprof.gz:pprof Pb.Gz:pprof htm:html collapsed:folded otlp:otlp \
		chrome:chrome top:top txt:tree log:tree v2:tree; do
		spctl report -o "x.${pair%:*}"
		spctl report -f "${pair#*:}" | cmp - "x.${pair%:*}"
	done
	pprof -top x.pprof | grep render
	spctl diff --against plan -o diff.txt
	spctl diff --against plan | cmp - diff.txt
	spctl report -f chrome -o trace.json
	jq -e .traceEvents trace.json >/dev/null
}

@test "an ending that names no one format is refused, and nothing is written" {
	shop_spool
	for name in x.svgz x.PNG x.json x.prof x.pb x.png x.pdf x.csv x.html.gz x.speedscope.json; do
		fails 2 "ending of '$name'*--format" spctl report -o "$name"
		[[ $name == *.json || $name == *.md ]] || fails 2 "ending of '$name'*.html" spctl diff --against plan -o "$name"
		fails 2 "cannot record to '$name'" spctl record -o "$name" touch x.ran
		fails 2 "cannot write '$name'" spctl attach --pid 1 --rotate 1s -o "$name"
		fails 2 "cannot import to '$name'" spctl import stackpulse.spool -o "$name"
	done
	fails 2 'firefox or --format chrome' spctl report -o x.JSON
	fails 2 'x.spool, or pass for one' spctl report -o x.spool
	fails 2 "no format 'pprof'" spctl diff --against plan -o x.pprof
	fails 2 "cannot record to 'x.requests'" spctl record -o x.requests true
	[[ $(ls) != *x.* ]]
}

@test "record writes the format of an ending, with the spool beside it" {
	spctl record --source perf -e cpu-clock:u -o probe.spool true 2>why || skip "$(<why)"
	spctl record --source perf -e cpu-clock:u -o x.PProf -- awk 'BEGIN { while (i++ < 1e6); }'
	pprof -raw x.PProf | grep '^PeriodType: cpu'
	spctl info x.spool
}
