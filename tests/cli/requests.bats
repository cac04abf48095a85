#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only OR MIT
# Waits in `info`, and the requests of --per.

load spool

# Request 2 waits for the lock that request 1 holds while it sleeps. Request 3 moves between threads.
pool_spool() {
	spool "$@" <<-END
		wait blocked=90000 before-attach unfinished|0|0|4||main;even
		2 at=0|0|0|1|id=1,tenant=initech|main;serve;parse
		wait blocked=40000 runnable=50 interrupt|0|0|1|id=1,tenant=initech|main;serve;render;kernel:0x1000
		3 at=5000|0|0|2|id=2,tenant=acme|main;serve;parse
		wait blocked=34000 runnable=1000 waker=1 waker-labels=id=1,tenant=initech|0|0|2|id=2,tenant=acme|main;serve;odd
		wait runnable=500 weight=4 preempted|0|0|2|id=2,tenant=acme|main;serve;parse
		2 at=50000|0|0|2|id=3|main;serve
		2 at=60000|0|0|3|id=3|main;serve
		1|0|2|3||main
	END
}

@test "requests come slowest first, with their top wait and who ended it" {
	pool_spool
	prints spctl report --format requests --per id <<-'END'
		3 requests by id, over 0.09 s
		Only those that were seen are counted; more may have run
		Times marked ~ are estimated from samples
		Short waits were sampled, so a request may lack some
		Warning: 1 stack is in no request, as id is unknown; see `spctl info`

		     Wall       CPU   Blocked  Runnable Unexplained  Request
		 ~41.0 ms  ~2.00 ms   40.0 ms   0.05 ms    ~0.00 ms  id=1 tenant=initech
		          40.0 ms blocked in render < serve < main
		 ~37.5 ms  ~3.00 ms   34.0 ms  ~3.00 ms    ~0.00 ms  id=2 tenant=acme
		          34.0 ms blocked in odd < serve < main
		          woken by worker (1) id=1 tenant=initech
		 ~11.0 ms  ~4.00 ms   0.00 ms   0.00 ms    ~7.00 ms  id=3
	END
	run -0 spctl report --format requests --per id --slower-than 20ms --where @waker.tenant=initech
	[[ ${lines[0]} == '1 request by id,'* && ${lines[1]} == *'slower than 20 ms, out of 3 requests that were seen' ]]
	[[ ${lines[-3]} == ' ~37.5 ms  ~0.00 ms   34.0 ms   1.00 ms    ~0.00 ms  id=2 tenant=acme' ]]
}

@test "a queue for a lock is followed back to its holder, but not past a waker that was busy" {
	spool <<-END
		wait at=0 blocked=40000 waker=1 waker-labels=id=holder|0|0|2|id=first|main;odd
		wait at=1000 blocked=39100 waker=2 waker-labels=id=first|0|0|3||main;odd
		wait at=2000 blocked=38200 waker=3|0|0|4|id=third|main;odd
		wait at=39000 blocked=30000 waker=4 waker-labels=id=third|0|0|5|id=late|main;odd
	END
	spctl report --format requests --per id | grep -E 'id=|by worker' | sed 's/.*  //' >wakers
	diff - wakers <<-END
		id=first
		woken by worker (1) id=holder
		id=third
		woken by worker (3)
		which had waited too, in a chain begun by worker (1) id=holder
		id=late
		woken by worker (4) id=third
	END
}

@test "--slower-than times requests by all their events, whatever the report shows of them" {
	pool_spool
	prints spctl report --format folded --per id --slower-than 20ms --group-by id <<-'END'
		id=2;main;serve;parse 3
		id=1;main;serve;parse 2
	END
	prints spctl report --format folded --per id --slower-than 37ms --metric off-cpu --where id=2 <<-'END'
		main;serve;odd 35000
		main;serve;parse 2000
	END
	warns "none of the 3 requests by id is that slow" spctl report --per id --slower-than 1s
	warns "no sample has the label 'ip'" spctl report --format requests --per ip
	warns "has no spans" spctl report --format requests --per @span
}

@test "a long list is cut, and figures that were not recorded are not shown as zero" {
	for id in {1..32}; do echo "$id|0|0|1|id=$id%1b|main"; done | spool
	run -0 spctl report --format requests --per id
	[[ ${lines[5]} == ' ~31.0 ms  ~32.0 ms         -         -  id=32\x1b' ]]
	[[ ${lines[-1]} == '(2 faster; '* && $output == *'record with --off-cpu'* ]]
}

@test "options that cannot work together are refused" {
	pool_spool
	fails 2 'add --per' spctl report --format requests
	fails 2 'add --per' spctl report --slower-than 20ms
	fails 2 '--slower-than' spctl report --per id
	fails 2 'such as 20ms' spctl report --per id --slower-than soon
	fails 2 'one key' spctl report --format requests --per id,tenant
	fails 2 'one key' spctl report --format requests --per @waker.id
	fails 2 'no use for --group-by' spctl report --format requests --per id --group-by tenant
	fails 2 'no use for --per' spctl report --format spans --per id --slower-than 1ms
	fails 2 'only the module records waits' spctl record --source perf --off-cpu -- true
	fails 2 'add that' spctl record --wait-rate 10 -- true
	fails 2 '1 to 100k' spctl record --off-cpu --wait-rate 0 -- true
	fails 2 'add that' spctl record --probe-budget 5% -- true
	fails 2 'from 0 to 100' spctl record --off-cpu --probe-budget 101 -- true
}

@test "info adds up the waits, and says what they lack" {
	pool_spool --lost-waits 7
	spctl info --json | jq -e '.recorded == 10 and .waits == { recorded: 4, lost: 7, untracked: 0,
		sampled: 1, blocked_ns: 164000000, runnable_ns: 3050000, suspended_ns: 0, complete: 4, labelled: 3,
		with_waker: 1, before_attach: 1, unfinished: 1 }'
	run -0 spctl info
	[[ $output == *'4 recorded: an estimated 0.164 s blocked, 0.003 s runnable'*'7 lost: a ring'* ]]
	shop_spool
	spctl info --json | jq -e 'has("waits") | not'
}
