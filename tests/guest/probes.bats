# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=bats disable=SC2154
# Functions and USDT probes as events.

load helpers

@test "a probe tells which tenant calls fsync, and leaves other processes out" {
	background "$WORKLOADS/syncs" >other.out
	start_target "$WORKLOADS/syncs"
	start_spctl attach --pid "$target" -e probe:libc:fsync
	touch go
	wait "$spctl"
	fold --group-by tenant
	holds "$(samples '^tenant=alice;_start;.*;main;commit;fsync ') == 30"
	holds "$(samples '^tenant=bob;_start;.*;main;commit;fsync ') == 10"
	holds "$(samples .) == 40"
}

@test "a program's own function is probed from its first call" {
	touch go
	spctl record --no-symbolize -e probe:syncs:commit -- "$WORKLOADS/syncs" >out
	info_holds '.recorded == 2'
}

@test "dd's writes are counted exactly, and with a period about right" {
	local dd=(dd if=/dev/zero of=/dev/null count=1000 status=none) libc
	libc=$(awk '/libc\.so/ { print $NF; exit }' /proc/self/maps)
	spctl record --no-symbolize -e probe:libc:write -- "${dd[@]}"
	info_holds '.recorded == 1000 and .complete == 1000'
	spctl record --no-symbolize -e "probe:$libc:write" -c 10 -- "${dd[@]}"
	info_holds '.recorded > 45 and .recorded < 160 and .period == 10'
}

@test "a USDT probe with a semaphore counts what Python itself counts" {
	spctl record --no-symbolize -e usdt:python:gc__start -- /usr/bin/python3 -S -c '
import gc, os
for _ in range(20): gc.collect()
print(sum(generation["collections"] for generation in gc.get_stats()), flush=True)
os._exit(0)' >count
	info_holds ".recorded == $(<count)"
}

@test "a probe is found in a library that a target maps later, even under overlayfs" {
	mkdir lower upper merged
	cp "$STACKPULSE_BUILD/stackpulse/libstackpulse-heap.so" lower/producer.so
	mount -t tmpfs none upper
	mkdir upper/{files,work}
	mount -t overlay -o lowerdir=lower,upperdir=upper/files,workdir=upper/work none merged ||
		skip 'this guest has no overlayfs'
	# shellcheck disable=SC2016 # it is Perl
	spctl record --no-symbolize -e usdt:otel_memory:alloc -- env LD_PRELOAD="$PWD/merged/producer.so" \
		perl -e 'for (1..15) { select undef, undef, undef, 0.1; my $x = "x" x (4e6 + $_); undef $x }'
	umount merged upper
	info_holds '.recorded > 0'
}

@test "a probe that nobody reaches says so" {
	run -0 spctl record -e probe:libc:fsinc -- true
	[[ $output == *'no file called libc in the usual folders has fsinc'*'No target reached the probe'* ]]
}
