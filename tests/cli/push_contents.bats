#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck disable=SC2154,SC2016
# What `spctl push` and --format otlp send. `make interop` runs this again, with Go's decoders.

load spool
load ../guest/recording
load ../push/helpers

# push_to_all OPTION...: leaves the last one's messages in `said`.
push_to_all() {
	for protocol in "${PROTOCOLS[@]}"; do
		spctl push "$@" "$protocol+http://$address" 2>&1 | tee said
		((PIPESTATUS[0] == 0))
	done
}

# each_got EXPECTED FILTER
each_got() {
	is "[$1,$1,$1]" received "group_by(.protocol) | map($2)"
}

@test "each server gets the stacks and labels that a report shows, by service" {
	shop_spool --cgroup /user.slice --cgroup /system.slice/shop.service
	serve
	push_to_all
	for protocol in "${PROTOCOLS[@]}"; do
		received "map(select(.protocol == \"$protocol\")) | group_by(.labels.username, .stack)[] |
			\"username=\(.[0].labels.username // \"(none)\");\(.[0].stack) \(count)\"" | jq -r . | sort |
			diff - <(spctl report --format folded --group-by username | sed 's/^username=(unknown)/username=(none)/' | sort)
	done
	each_got '{"program":300,"shop":700}' 'group_by(.resource | .service_name // .["service.name"]) |
		map({(.[0].resource | .service_name // .["service.name"]): count}) | add'
	each_got 50 'map(select(.labels.stackpulse_labels)) | count'
	is 2000000000 received 'map(.["cpu/nanoseconds"]) | add'
}

@test "a query by label gives what a report does" {
	shop_spool
	serve
	push_to_all
	for protocol in "${PROTOCOLS[@]}"; do
		for label in username={alice,bob} plan=paid; do
			same_as_report "$protocol" "$label"
		done
	done
	is 'main;serve;parse 200000000' stored parca cpu/nanoseconds username=alice
}

@test "profile_id does not take the place of span_id" {
	spool <<<'3|0|0|1|profile_id=mine,span_id=7|main'
	serve
	push_to_all
	is '[{"profile_id_2":"mine","span_id":"7"},{"profile_id":"mine","span_id":"7"},{"profile_id_2":"mine","span_id":"7"}]' \
		received 'map(.labels | del(.exe) | to_entries | sort_by(.key) | from_entries)'
	grep -F "the label 'profile_id' is sent as profile_id_2" said
}

@test "--format otlp writes what a push sends" {
	spool <<-END
		3|0|0|1|service.name=till,http.route=/pay,trace_id=000102030405060708090a0b0c0d0e0f,span_id=f0f1f2f3f4f5f6f7|main;kernel:0xffffffff81000000
		2|0|0|1|span_id=7|main;jit:made
	END
	spctl report --format otlp -o request
	"${STACKPULSE_DECODER:-$PUSH_TESTS/decode.py}" otlp <request | jq -cS '.[] | .resource["service.name"] as $name |
		.samples[] | [$name, (.labels | del(.exe)), .values]' >written
	diff - written <<-END
		["till",{"http.route":"/pay","link":"000102030405060708090a0b0c0d0e0f/f0f1f2f3f4f5f6f7"},[3]]
		["program",{"span_id":"7"},[2]]
	END
	serve
	spctl push "otlp+http://$address"
	jq -cS '[.resource["service.name"], (.labels | del(.exe)), [.["samples/count"]]]' samples | diff - written
}

@test "waits and other events have types that the servers take" {
	serve
	spool <<-END
		5|0|0|1|user=a|main;serve
		wait blocked=7000|0|0|1|user=a|main;parse
	END
	push_to_all
	each_got '[5,7000000]' '[count, (map(select(.labels.thread_state == "blocked")["off_cpu/nanoseconds"]) | add)]'
	spool --event page-faults:u --period 10 <<<'4|0|0|1||main'
	push_to_all
	each_got 40 'map(.["page_faults_u/count"]) | add'
}

@test "odd names and values arrive as valid text, and never as headers" {
	spool <<-END
		1|0|0|1|a-b=1,a_b=2,9lives=3,__name__=4,host_name=5,%ff=%fe%0d%0aX-Evil: 1,empty=,long=$(printf '%%c3%%a9%.0s' {1..1500})|main
		2|0|0|1|$(printf 'k%d=v,' {1..39})k40=v|main
		4|0|0|1||$(printf 'even;odd;%.0s' {1..600})parse
	END
	serve
	push_to_all
	each_got 7 count
	each_got '{"_xff":"\\xfe\\x0d\\x0aX-Evil: 1","a_b":"2","a_b_2":"1","empty":"(empty)","host_name_2":"5","key_9lives":"3","key___name__":"4"}' \
		'map(.labels | select(.a_b))[0] | del(.exe, .long) | to_entries | sort_by(.key) | from_entries'
	each_got '"éé..."' 'map(.labels.long // empty)[0][1020:]'
	each_got '["[incomplete: too deep to push]",1000,"parse"]' \
		'map(.stack | split(";")) | max_by(length) | [first, length, last]'
	run -1 grep Evil requests
	grep -F "the label 'a-b' is sent as a_b_2" said
	grep -F '1 samples have long cut to 2048 bytes' said
	grep -F '2 samples lack k40, as they have over 20 labels' said
	grep -F '4 samples lack their outer frames' said
}

@test "the rarest values are folded, and the limit holds across spools" {
	for name in 1 2; do
		{
			echo '50|0|0|1|request=busy|main'
			printf "1|0|0|1|request=$name-%d|main\n" {1..3000}
		} | write_spool --start $((EPOCHSECONDS - 100 + name)) "$name" "$PROGRAM"
	done
	serve
	spctl push 1 2 "pyroscope+http://$address" 2>said
	is '[6100,100,5901,101]' received '[count, (map(select(.labels.request == "busy")) | count),
		(map(select(.labels.request == "(other)")) | count), (map(.labels.request) | unique | length)]'
	grep -F '1: 2901 samples have request=(other), as that key has over 100 values' said
}

@test "too many combinations keep only the labels that never vary" {
	printf '1|0|0|1|zone=eu,%s|main\n' a={1..5},b={1..5},c={1..5} | spool
	serve
	push_to_all --max-values 5
	each_got '[125,51,75]' '[count, length, (map(select(.labels | .stackpulse_labels == "folded" and .zone == "eu" and .a == null)) | count)]'
	grep -F '75 samples have stackpulse_labels=folded' said
}

@test "a profile with too many samples is split" {
	printf '1|0|0|1|span_id=%d|main\n' {1..16500} | spool
	serve
	spctl push "pyroscope+http://$address"
	is 2 requests
	is '[16500,16500]' received '[count, (map(.labels.span_id) | unique | length)]'
}

@test "a profile with too many bytes is split, and again for a server that takes less" {
	printf "1|0|0|1||jit:%d$(printf %08000d 0)\n" {1..150} | spool
	serve --max-body 750000
	spctl push "parca+http://$address"
	is 2 requests
	spctl push "otlp+http://$address"
	is 6 requests
	is '[300,150]' received '[count, (map(.stack) | unique | length)]'
}

@test "a name means the same function in every push, whichever of its namesakes each has" {
	echo 'void put(int) {} void put(char) {} extern "C" void work() {}' >a.cc
	echo 'void work(void) {}' >b.c
	g++ -shared a.cc -o a.so
	gcc -shared b.c -o b.so
	printf '1|0|0|1||%s\n' _Z3puti work | write_spool --start $((EPOCHSECONDS - 20)) 1.spool "$PWD/a.so"
	printf '2|0|0|1||%s\n' _Z3putc lib1:work |
		write_spool --start $((EPOCHSECONDS - 10)) --library "$PWD/b.so" 2.spool "$PWD/a.so"
	serve
	push_to_all 1.spool 2.spool
	each_got '{"put(char)":2,"put(int)":1,"work":1,"work [b.so]":2}' \
		'group_by(.stack) | map({(.[0].stack): count}) | add'
}

@test "the heap arrives in pprof's four types, apart from time" {
	spool <<-END
		7|0|0|1|u=alice|main
		block size=1000 weight=5000 at=1|0|0|1|u=alice|main;parse
		block size=300 at=2 freed=3|0|0|1|u=bob|main;render
	END
	serve
	push_to_all
	for protocol in "${PROTOCOLS[@]}"; do
		is 'main 7' stored "$protocol" samples/count
		is $'main;parse 5000\nmain;render 300' stored "$protocol" alloc_space/bytes
		is 'main;render 1' stored "$protocol" alloc_objects/count u=bob
		is 'main;parse 5000' stored "$protocol" inuse_space/bytes
		is 'main;parse 5' stored "$protocol" inuse_objects/count
	done
	is '["memory"]' received 'map(select(.["inuse_space/bytes"]).resource.__name__ // empty) | unique'
}
