#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only OR MIT
# Choosing by function, the other ways to show a profile, and terminals.

load spool

# on_terminal COLUMNS COMMAND: its standard output.
on_terminal() {
	TERM=xterm LC_ALL=C.UTF-8 script -qec "stty cols $1 -onlcr; $2 2>/dev/null" /dev/null </dev/null
}

@test "--focus and --ignore choose stacks by any of their functions" {
	shop_spool
	prints spctl report -f folded --focus '^pars' --focus render --ignore incomplete <<-END
		main;serve;parse 200
		main;serve;render 500
	END
	prints spctl report -f folded --focus '[no user stack]' --ignore 'main|parse' <<<'[no user stack] 30'
	spctl report --focus serve --ignore render | grep -xF 'Only stacks with serve and stacks without render, out of 1000 samples'
	warns 'matches --focus' spctl report --focus absent
	fails 2 '--ignore takes a regular expression' spctl report --ignore '('
	spool <<<'1|0|0|1||jit:Cart::operator+(int)'
	prints spctl report -f folded --focus 'Cart::operator+(int)' <<<'Cart::operator+(int) 1'
}

@test "--inverted begins at the innermost functions" {
	shop_spool
	prints spctl report --inverted -w username=alice -w plan <<-'END'
		200 ms of CPU time in 200 samples of cpu-clock, over 1.00 s
		Only username=alice and plan set, out of 1000 samples
		Warning: 50 of 1000 samples are left out because --where cannot tell their value (5.0%); see `spctl info`

		     Time   Share  Functions, each above its callers
		   200 ms  100.0%  total
		   200 ms  100.0%  `- parse
		   200 ms  100.0%     serve
		   200 ms  100.0%     main
	END
	prints spctl report --inverted -f folded --focus render <<<'render;serve;main 500'
	fails 2 'pprof has no use for --inverted' spctl report --inverted -o out.pb.gz
}

@test "--min-percent sums up what is smaller, and 0 shows all" {
	spool <<-END
		9000|0|0|1|u=a|main;parse
		999|0|0|1|u=b|main;render
		1|0|0|1|u=c|main;even
	END
	for format in tree top lines; do
		[[ $(spctl report -f $format) != *even* && $(spctl report -f $format --min-percent 0) == *even* ]]
		run -0 spctl report -f $format --min-percent '10 %'
		[[ $output != *render* && ${lines[-1]} == '   1.00 s   10.0% '*'(2 small '* ]]
		spctl report -f $format -g u --min-percent 0,5 | grep -F '(1 small group)'
	done
	[[ $(spctl report -f top -g u | tail -n 2) == *'u=c'*'(too small to split)' ]]
	spctl report -f labels --min-percent 10 | grep -F '(2 more)'
	fails 2 'from 0 to 100' spctl report --min-percent 101
	fails 2 'from 0 to 100' spctl report --min-percent nan
}

@test "many stacks in many groups add up to the same by any route" {
	big_spool --samples 60000 --off-cpu stackpulse.spool
	spctl report -o out.pb.gz -w @tid=101
	pprof -tags -sample_index=samples out.pb.gz | awk '$NF == "free" { print int($1) }' >expected
	spctl report -f folded -m wall -g plan,@state -w @tid=101 |
		awk '/^plan=free;@state=running;/ { sum += $NF } END { print sum / 1000 }' | diff expected -
	[[ $(spctl report -f folded -g plan | awk '{ sum += $NF } END { print sum }') == 30000 ]]
}

@test "lines ranks source lines by their own time" {
	spool <<-END
		60|0|0|1||main;parse
		30|0|0|1||main;serve;parse;render
		10|0|0|1||main;jit:query
	END
	spctl report -f lines | sed 's/[^ ]*<stdin>/F/; s/  */ /g' >table
	prints tail -n 4 table <<-'END'
		 Self Total Line Function
		 60.0 ms 60.0% 90.0 ms 90.0% F:3 parse
		 30.0 ms 30.0% 30.0 ms 30.0% F:4 render
		 10.0 ms 10.0% 10.0 ms 10.0% (no source) query
	END
}

@test "a terminal gets colour and its width, and no escape from a name or a label" {
	local name='shop::Cart<std::map<std::string, std::vector<int>>>::operator<<' command forks='' stack=main
	for _ in {1..30}; do
		stack+=";jit:f$((${#stack}))"
		forks+="9|0|0|1||$stack;parse"$'\n'
	done
	spool <<-END
		${forks}500|0|0|1|u=%1b[31m$(printf '%%e6%%97%%a5%.0s' {1..40})|main;jit:$name
		100|0|0|1||main;jit:evil$(printf '\e')[2J
	END
	for command in 'report -g u' 'report -f top -g u' 'report -f lines' 'report -f labels' 'diff -w u --against "u=(none)" -g u'; do
		NO_COLOR=1 on_terminal 70 "spctl $command" >plain
		run -1 grep -F $'\e' plain
		(($(sed '1,/^$/d' plain | LC_ALL=C.UTF-8 wc -L) <= 70))
		NO_COLOR='' on_terminal 70 "spctl $command" >coloured
		grep -qF $'\e[1m' coloured
		sed 's/\x1b\[[0-9]*m//g' coloured | diff plain -
	done
	on_terminal 70 'spctl report -f top' | grep -F 'shop::Cart<…>::operator<<'
	spctl report -f top | grep -F "$name"
	on_terminal 70 'spctl report -f folded' | grep -F "$name"
}

@test "markup and escapes in a function's name or a label are text in every format" {
	local tag='</script><img src=x onerror=alert(1)>' format
	spool <<<"9|0|0|1|u=${tag// /%20}%1b]0%07|main;jit:$tag"$'\e[2J\x9b\r\a'$'\n1|0|0|1||main'
	for format in tree top lines folded markup; do
		spctl report -f $format -g u >"$format.out"
	done
	spctl diff -g u -w 'u=(none)' --against u >diff.out
	spctl report -o out.pb.gz
	pprof -raw out.pb.gz >pprof.out
	for format in *.out; do
		grep -F "$tag"'\x1b[2J\x9b\x0d\x07' "$format"
		grep -F "$tag"'\x1b]0\x07' "$format"
		run -1 grep '[^[:print:]]' "$format"
	done
}
