#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only OR MIT
# What each format shows, and of which samples.

load spool

@test "the tree has the total, each value under it, and each value's calls" {
	shop_spool --lost 250
	prints spctl report --group-by username <<-'END'
		1.00 s of CPU time in 1000 samples of cpu-clock, over 1.00 s
		Warning: 250 of 1250 samples were lost (20.0%); see `spctl info`
		Warning: 50 of 970 stacks are incomplete (5.2%); see `spctl info`

		     Time   Share    Self
		   1.00 s  100.0%          total
		   600 ms   60.0%          |- username=bob
		   600 ms   60.0%          |  `- main
		   600 ms   60.0%   10.0%  |     serve
		   500 ms   50.0%   50.0%  |     render
		   200 ms   20.0%          |- username=alice
		   200 ms   20.0%          |  `- main
		   200 ms   20.0%          |     serve
		   200 ms   20.0%   20.0%  |     parse
		   150 ms   15.0%          |- username=(none)
		   120 ms   12.0%   12.0%  |  |- main
		  30.0 ms    3.0%    3.0%  |  `- [no user stack]
		  50.0 ms    5.0%          `- username=(unknown)
		  50.0 ms    5.0%             `- [incomplete: stack size]
		  50.0 ms    5.0%                serve
		  50.0 ms    5.0%    5.0%        parse
	END
}

@test "the tree folds recursion, sums up small branches and marks estimates" {
	spool --estimated <<-END
		600|0|0|1||main$(printf ';parse%.0s' {1..60000})
		396|0|0|1||main$(printf ';even;odd%.0s' {1..500});render
		1|0|0|1||main;even;odd;render;serve
		2|0|0|1||main;serve
		1|0|0|1||main;render
	END
	LC_ALL=C.UTF-8 prints spctl report <<-'END'
		~1.00 s of CPU time in 1000 samples of cpu-clock, over 1.00 s
		Times marked ~ are estimates, from the measured rate of cycles

		     Time   Share    Self
		  ~1.00 s  100.0%          total
		  ~1.00 s  100.0%          └─ main
		  ~600 ms   60.0%   60.0%     ├─ parse  (recursive, up to 60000 deep)
		  ~397 ms   39.7%             ├─ even  (recursive, up to 500 rounds of 2 functions)
		  ~397 ms   39.7%             │  odd
		  ~397 ms   39.7%   39.6%     │  render  (1 small branch below)
		 ~3.00 ms    0.3%             └─ (2 small branches)
	END
	[ "$(spctl report --format folded | grep -o ';parse' | wc -l)" = 60000 ]
}

@test "top counts a recursive function once" {
	spool <<-END
		30|0|0|1|u=a|main;parse;parse;parse
		10|0|0|1|u=a|main;parse;render;parse;render
		60|0|0|1|u=b|main
	END
	prints spctl report --format top --group-by u <<-'END'
		100 ms of CPU time in 100 samples of cpu-clock, over 0.10 s

		  60.0 ms   60.0%  u=b
		             Self            Total  Function
		  60.0 ms   60.0%  60.0 ms   60.0%  main

		  40.0 ms   40.0%  u=a
		             Self            Total  Function
		  30.0 ms   30.0%  40.0 ms   40.0%  parse
		  10.0 ms   10.0%  10.0 ms   10.0%  render
		  0.00 ms    0.0%  40.0 ms   40.0%  main
	END
}

@test "folded lines lead with the keys, and equal ones merge" {
	shop_spool
	prints spctl report --format folded --group-by username <<-'END'
		username=bob;main;serve 100
		username=bob;main;serve;render 500
		username=alice;main;serve;parse 200
		username=(none);[no user stack] 30
		username=(none);main 120
		username=(unknown);[incomplete: stack size];serve;parse 50
	END
	warns '50 of 970 stacks are incomplete' spctl report --format folded
}

@test "built-in keys group and filter, however they are typed" {
	shop_spool
	prints spctl report --format ' Folded' --group-by '@PID, @tid,' --group-by @cpu,@comm,@exe,@pid \
		--where username=alice --where @tid=2 <<-END
			@pid=100;@tid=2;@cpu=0;@comm=worker;@exe=$PROGRAM;main;serve;parse 100
		END
}

@test "--where tells a label that is not set from one that was not read" {
	spool <<-END
		1|0|0|1||main
		2|0|3|1|other=x|serve
		3|0|3|1|u=%28none%29|parse
		4|0|0|1|u=|render
	END
	prints spctl report -f folded --where 'u=(none)' <<<'main 1'
	prints spctl report -f folded --where 'u=(unknown)' <<<'serve 2'
	prints spctl report -f folded --where 'u=\x28none)' -g u <<<'u=\x28none);parse 3'
	prints spctl report -f folded --where 'u=' -g u <<<'u=;render 4'
}

@test "a key or value that no sample has gets a warning with those that exist" {
	shop_spool
	warns "label 'user'; the recording's keys are 'plan', 'username'" spctl report -g user
	warns "label 'user'; the recording's keys are" spctl report --where user=bob
	warns "values are '(none)', '(unknown)', 'alice', 'bob'" spctl report --where username=Bob
	warns 'all of username=bob and plan=free' spctl report -w username=bob -w plan=free
	spool </dev/null
	for format in tree top folded pprof labels markup; do
		warns 'has no samples' spctl report --format $format -o out
	done
}

@test "any bytes in a label stay text, and can be asked for in any locale" {
	spool <<<'1|0|0|1|%40k%3d=a%00%1b[2J%0a%3b%5c%ff%c2%9b%e2%80%ae%c3%a9%e2%82,n=%c3%a9%ff|main'
	local shown='\x40k\x3d=a\x00\x1b[2J\x0a\x3b\\\xff\xc2\x9b\xe2\x80\xaeé\xe2\x82'
	for locale in C C.UTF-8; do
		LC_ALL=$locale prints spctl report -f folded -g '\x40k=' -w "$shown" -w $'n=é\xff' \
			<<<"$shown;main 1"
	done
	spctl report -g '\x40k=' | grep -F "${shown/\\x3b/;}"
}

@test "go tool pprof shows the labels as tags, without the binary" {
	cp "$PROGRAM" gone
	write_spool stackpulse.spool "$PWD/gone" <<-END
		100|0|0|1|username=alice|main;parse
		200|0|0|1|username=|main;render
		300|0|0|1|username=b%ffb|main;render
		400|2|2|1||serve
	END
	rm gone
	spctl report --group-by @cpu -o cpu.pb.gz
	pprof -sample_index=samples -tags cpu.pb.gz | sed -E 's/^ +//; s/ \( *[0-9.]+%\)//; /^$/d' >tags
	prints cat tags <<-'END'
		@cpu: Total 1000.0
		1000.0: 1
		@labels: Total 400.0
		400.0: unreadable
		username: Total 1000.0
		400.0: (unknown)
		300.0: b\xffb
		200.0: (empty)
		100.0: alice
	END
	run -0 pprof -top -tagfocus username=alice cpu.pb.gz
	[[ $output == 'File: gone'*"Build ID: $(readelf -n "$PROGRAM" | awk '/Build ID/ { print $3 }')"* ]]
	grep -E '^ +100ms .* parse$' <<<"$output"
	pprof -raw cpu.pb.gz | grep -E 'render .*<stdin>:4 '
}

@test "an event that is not time is shown as a count, with its name" {
	spool --event page-faults:u --period 50 <<-END
		30|0|0|1|u=a|main;parse
		10|0|0|1|u=b|main
	END
	prints spctl report <<-'END'
		2000 page-faults:u events in 40 samples, over 0.04 s

		   Events   Share    Self
		     2000  100.0%          total
		     2000  100.0%   25.0%  `- main
		     1500   75.0%   75.0%     parse
	END
	for format in top labels markup; do
		run -0 spctl report -f $format
		[[ $output == '2000 page-faults:u events'* && $output != *' ms'* ]]
	done
	prints spctl report -f folded -w u=a <<<'main;parse 30'
	spctl info | grep -F 'a sample stands for 50 events'
	spctl report -o out.pb.gz
	run -0 pprof -top out.pb.gz
	[[ $output == *'Type: page-faults:u'*' 1500 '*parse* ]]
	spool --event r1a2 --period 1234567890 <<<'1000|0|0|1||main'
	spctl report | grep -F '   1.23 T  100.0%  100.0%'
}

@test "the keys of a cgroup give its unit and its container" {
	local id cgroups=() tid=0 path unit container
	id=0123456789ab$(printf 'c%.0s' {1..52})
	while read -r path unit container; do
		cgroups+=("--cgroup=${path/\"\"/}")
		echo "1|0|0|$((++tid))||main" >>samples
		echo "@tid=$tid;@unit=$unit;@container=$container;main 1" >>expected
	done <<-END
		/ (none) (none)
		"" (unknown) (unknown)
		/system.slice/system-postgresql.slice/postgresql@15-main.service postgresql@15-main.service (none)
		/system.slice/docker.service/inner.scope docker.service (none)
		/user.slice/user-1000.slice/user@1000.service/app.slice/sync.service sync.service (none)
		/system.slice/docker-$id.scope docker-$id.scope 0123456789ab
		/docker/$id/sub (none) 0123456789ab
		/machine.slice/libpod-$id.scope/container libpod-$id.scope 0123456789ab
		/machine.slice/libpod-conmon-$id.scope libpod-conmon-$id.scope (none)
		/kubepods.slice/kubepods-pod1_2.slice/cri-containerd-$id.scope cri-containerd-$id.scope 0123456789ab
		/kubepods/burstable/pod1-2/crio-$id (none) 0123456789ab
		/kubepods/burstable/pod1-2/crio-conmon-$id (none) (none)
		/system.slice/containerd.service/kubepods-pod1.slice:cri-containerd:$id containerd.service 0123456789ab
		/docker/${id/01/ff}/kubepods/pod1/$id (none) 0123456789ab
		/jobs/${id}0 (none) (none)
		/lxc.payload.web/system.slice/nginx.service nginx.service web
		/lxc/101/ns (none) 101
		/lxc.monitor.web (none) (none)
		/machine.slice/systemd-nspawn@db.service/payload systemd-nspawn@db.service db
		/machine.slice/systemd-nspawn@db.service/supervisor systemd-nspawn@db.service (none)
		/machine.slice/machine-my\\x2dbox.scope/payload machine-my\\\\x2dbox.scope my-box
		/machine.slice/machine-qemu\\x2d1.scope machine-qemu\\\\x2d1.scope (none)
	END
	spool "${cgroups[@]}" <samples
	spctl report -f folded -g @tid,@unit,@container | sort | diff -u <(sort expected) -
	prints spctl report -f folded -g @cgroup -w @container=101 <<<'@cgroup=/lxc/101/ns;main 1'
}

@test "@cmdline follows a process's titles, which are one process" {
	spool --cmdline 'postgres: bob shop idle' --cmdline $'postgres: bob;\e SELECT' <<-END
		2|0|0|1||main
		1|0|0|2||jit:query
	END
	prints spctl report -f folded -g @cmdline <<-'END'
		@cmdline=postgres: bob shop idle;main 2
		@cmdline=postgres: bob\x3b\x1b SELECT;query 1
	END
	spctl info --json | jq -e '.processes == 1'
}

# keeps VALUES CONDITION...
keeps() {
	local kept conditions=("${@:2}")
	kept=$(spctl report -f folded -g u "${conditions[@]/#/--where=}" | sed 's/^u=//; s/;.*//' | paste -sd ' ')
	echo "${conditions[*]}: $kept"
	[[ $kept == "$1" ]]
}

@test "--where negates and searches, and (unknown) meets neither" {
	spool <<-END
		7|0|0|1|u=alice|main
		6|0|0|1|u=bob|main
		5|0|0|1||main
		4|0|1|1||main
		3|0|0|1|u=%c3%a9|main
		2|0|0|1|u=a%00%ff|main
		1|0|0|1|u=~b=c|main
	END
	keeps 'bob (none) é a\x00\xff ~b=c' 'u!=alice'
	keeps 'é ~b=c' 'u !=bob' 'u!=(none)' 'u!~^a'
	keeps 'alice bob (none)' 'u!=(unknown)' 'u!~[^a-z]'
	keeps 'alice bob' 'u~(?i)^(ALICE|bob)$'
	keeps '' 'u~n|x|0'
	keeps 'é' 'u~^.$'
	keeps 'a\x00\xff' 'u~\x00\xff$'
	keeps '~b=c' 'u=~b=c' 'u~b=c'
	warns '4 of 28 samples are left out' spctl report -f folded -w 'u!=alice'
	warns "no sample has u~'zed'; its values are" spctl report -w 'u~zed'
	warns 'for a pattern, write KEY~REGEX' spctl report -w 'u=~ali'
	spctl report -w 'u~a' -w 'u!=bob' | grep -F 'Only u~a and u!=bob, out of 28'
}

@test "labels lists each key's largest values" {
	shop_spool
	prints spctl report --format labels <<-'END'
		1.00 s of CPU time in 1000 samples of cpu-clock, over 1.00 s
		Warning: 50 of 970 stacks are incomplete (5.2%); see `spctl info`

		     Time   Share  Label
		   800 ms   80.0%  username  (2 values)
		   600 ms   60.0%    bob
		   200 ms   20.0%    alice
		   150 ms   15.0%    (none)
		  50.0 ms    5.0%    (unknown)
		   200 ms   20.0%  plan  (2 values)
		   100 ms   10.0%    free
		   100 ms   10.0%    paid
		   750 ms   75.0%    (none)
		  50.0 ms    5.0%    (unknown)
	END
	spctl report -f labels -w 'username=(none)' | grep -x 'No labels were set'
}

@test "labels keeps empty values, and cuts between characters" {
	{
		echo "5|0|3|1|u=$(printf '%%c3%%a9%.0s' {1..101})|main"
		echo "4|0|0|1|u=$(printf 'a%.0s' {1..98})%1b%0a|main"
		echo '3|0|0|1|u=|main'
		printf '1|0|0|1|u=%s|main\n' {10..21}
	} | spool
	run -0 spctl report -f labels
	[[ ${lines[3]} == *" $(printf 'é%.0s' {1..100})..." && ${lines[4]} == *'aa\x1b...' ]]
	[[ ${lines[5]} == *' (empty)' && ${lines[-1]} == '  5.00 ms   20.8%    (5 more)' ]]
}
