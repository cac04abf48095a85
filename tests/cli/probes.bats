# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=bats disable=SC2154
# Probes that are refused before the module is asked.

load ../guest/recording

probe_is_refused() {
	refused 1 "$1" "$STACKPULSE_BUILD/spctl" record -e "${@:2}" -- true
}

@test "a malformed probe is refused with its form" {
	probe_is_refused 'write probe:FILE:FUNCTION' probe:fsync
	probe_is_refused 'write probe:FILE:FUNCTION' PROBE:libc:
	probe_is_refused 'write probe:FILE:FUNCTION' probe::fsync
	probe_is_refused 'write usdt:FILE:PROVIDER:NAME' usdt:gc__start
	probe_is_refused 'mangled' probe:server:Shop::pay
	probe_is_refused 'give a period' probe:libc:fsync -F 99
	probe_is_refused 'on all CPUs' probe:libc:fsync -C 0
	probe_is_refused 'only the module' probe:libc:fsync --source perf
}

@test "a file that lacks the probe says why" {
	local libc heap=$STACKPULSE_BUILD/stackpulse/libstackpulse-heap.so
	libc=$(gcc -print-file-name=libc.so.6)
	echo text >'odd: name'
	probe_is_refused 'cannot open ./missing' probe:./missing:main
	probe_is_refused 'odd: name: it is no program' 'probe:./odd: name:main'
	probe_is_refused 'no such function' "probe:$WORKLOADS/syncs:comit"
	probe_is_refused 'only calls it' "probe:$WORKLOADS/syncs:fsync"
	probe_is_refused 'stripped' "probe:$libc:fsinc"
	probe_is_refused 'variants' "probe:$libc:memcpy"
	probe_is_refused 'no function' "probe:$libc:stdout"
	probe_is_refused 'no USDT probes' "usdt:$WORKLOADS/syncs:shop:pay"
	probe_is_refused 'no such USDT probe' "usdt:$heap:otel_memory:realloc"
}

@test "only a regular file is opened to look for a probe" {
	python3 -c 'import socket; socket.socket(socket.AF_UNIX).bind("socket")'
	# To open it would fail with ENXIO.
	probe_is_refused 'socket: it is no program' probe:./socket:main
}
