#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only OR MIT
# Reports of time off the CPU.

load spool

# Alice computes 100 ms, and waits 300 ms for bob and 20 ms for a CPU. Thread 3 is idle.
lock_spool() {
	spool "$@" <<-END
		100|0|0|1|u=alice|main;parse
		wait blocked=300000 runnable=20000 waker=2 waker-labels=u=bob|0|0|1|u=alice|main;serve
		wait blocked=400000 at=0 interrupt|0|0|3||main;even
		wait blocked=180000 at=0|0|0|2||main;odd
	END
}

@test "each metric has its own time, and wall is their sum" {
	lock_spool
	prints spctl report -f folded <<<'main;parse 100'
	prints spctl report -f folded -m ' Off_CPU' -w u <<<'main;serve 320000'
	prints spctl report --metric wall --group-by @state <<-'END'
		1.00 s of wall time (100 ms running, 880 ms blocked, 20.0 ms runnable), over 0.42 s
		Waits without labels are one line; --unfold shows their stacks

		     Time   Share    Self
		   1.00 s  100.0%          total
		   880 ms   88.0%          |- @state=blocked
		   580 ms   58.0%   58.0%  |  |- [unlabelled waits]
		   300 ms   30.0%          |  `- main
		   300 ms   30.0%   30.0%  |     serve
		   100 ms   10.0%          |- @state=running
		   100 ms   10.0%          |  `- main
		   100 ms   10.0%   10.0%  |     parse
		  20.0 ms    2.0%          `- @state=runnable
		  20.0 ms    2.0%             `- main
		  20.0 ms    2.0%    2.0%        serve
	END
	for format in top lines labels markup; do
		run -0 spctl report -f $format -m off-cpu -w u=alice
		[[ $output == '320 ms off the CPU'*'out of 900 ms'* && $output =~ 320\ ms\ +100.0%|320000\ micro ]]
	done
}

@test "unlabelled waits fold only beside labels, and not under --unfold or --focus" {
	lock_spool
	prints spctl report -f folded -m off-cpu --unfold <<-END
		main;even 400000
		main;odd 180000
		main;serve 320000
	END
	prints spctl report -f folded -m off-cpu --focus odd <<<'main;odd 180000'
	spool --region eu <<<'wait blocked=7|0|0|1||main'
	prints spctl report -f folded -m off-cpu <<<'main 7'
}

@test "a waker has labels and a thread's keys, and may be absent or unknown" {
	lock_spool
	prints spctl report -f folded -m off-cpu --unfold -g @Waker.u,@waker.@tid <<-END
		@waker.u=(none);@waker.@tid=(none);main;even 400000
		@waker.u=bob;@waker.@tid=2;main;serve 320000
		@waker.u=(unknown);@waker.@tid=(unknown);main;odd 180000
	END
	prints spctl report -f folded -m wall -w @waker.u=bob -w @state=blocked <<<'main;serve 300000'
	warns 'add --metric off-cpu' spctl report -g @waker.u
	fails 2 "no key '@waker.@cpu'" spctl report -g @waker.@cpu
}

@test "a sampled wait is weighted and marked, and a window cuts it" {
	spool --lost-waits 1 <<<'wait blocked=8000 runnable=2000 weight=2.5|0|0|1||main'
	run -0 spctl report -m off-cpu
	[[ $output == '~25.0 ms off the CPU'*'are estimates'*'1 of 2 waits were lost'* ]]
	prints spctl report -f folded -m off-cpu -g @state --from 6ms --to 9ms <<-END
		@state=blocked;main 5000
		@state=runnable;main 2500
	END
	[[ $(spctl report) != *waits* ]]
}

@test "a thread that slept before the attach is shown as such" {
	spool <<-END
		wait blocked=5 before-attach|1|0|1||
		wait blocked=6 before-attach|0|0|2||main
	END
	prints spctl report -f folded -m off-cpu <<-END
		[asleep since before the attach] 5
		main;[asleep since before the attach] 6
	END
}

@test "a wait's line is the one that entered the kernel" {
	spool <<<'wait blocked=5000|0|0|1||main;serve;kernel:0x10'
	spctl report -f lines -m off-cpu | tail -n 1 | grep -E '^ +5.00 ms +100.0% .*:2 +serve$'
}

@test "pprof has every metric as a sample type, and the chosen one by default" {
	lock_spool
	spctl report -m wall -o out.pb.gz
	run -0 pprof -top out.pb.gz
	[[ $output == *'Type: wall'*' of 1000ms total'* ]]
	pprof -top -sample_index=cpu out.pb.gz | grep -F ' of 100ms total'
	pprof -top -sample_index=off-cpu -tagfocus @state=runnable out.pb.gz | grep -E '^ +20ms .* serve$'
}

@test "a metric that the recording cannot tell is refused" {
	shop_spool
	fails 1 'record with --off-cpu' spctl report --metric wall
	fails 2 "no metric 'idle'" spctl report --metric idle
	lock_spool --event page-faults
	fails 1 'needs CPU time*page-faults' spctl report --metric wall
	spctl report --metric off-cpu | grep '^900 ms off the CPU'
}
