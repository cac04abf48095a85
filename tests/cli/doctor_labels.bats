#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck disable=SC2154
# spctl doctor --pid on live processes. This also shows that the matrix has the models it names.

bats_require_minimum_version 1.5.0

setup() {
	[[ -e $STACKPULSE_BUILD/tests/labels/built ]] || { echo "run make label-tests" && return 1; }
	cd "$STACKPULSE_BUILD/tests/labels" || return
}

# diagnosis STATUS PROGRAM PATTERN
diagnosis() {
	local pid
	read -r pid < <(exec "./$2" 0 wait 3>&-)
	run "$STACKPULSE_BUILD/spctl" doctor --pid "$pid"
	kill "$pid"
	[[ $status == "$1" && $output =~ $3 ]] || { echo "$2: $status: $output" && false; }
}

@test "it names each ABI and TLS model" {
	local libc
	for libc in glibc musl; do
		diagnosis 0 matrix/$libc-v0-exe '^ok +labels +custom-labels v0, local-exec, static TLS'
		diagnosis 0 matrix/$libc-v1-static 'v1, local-exec, static TLS'
		diagnosis 0 matrix/$libc-v1-ie 'v1, initial-exec, static TLS, in .*-v1-ie.so$'
		diagnosis 0 matrix/$libc-v1-desc 'v1, TLSDESC, static TLS'
		diagnosis 0 matrix/$libc-v1-dlopen_desc "v1, TLSDESC, $libc's dynamic TLS"
		diagnosis 0 matrix/$libc-v1-dlopen_gd "v1, general-dynamic, $libc's dynamic TLS"
	done
	diagnosis 0 matrix/glibc-v1-dlopen_small 'TLSDESC, static TLS'
	diagnosis 0 matrix/glibc-v1-gd 'general-dynamic, static TLS'
	diagnosis 0 matrix/glibc-otel-beside_v1 'v1, local-exec.*OpenTelemetry.*2 attribute keys and 1 res'
	diagnosis 0 matrix/go-1.19-stripped 'Go 1.19 pprof labels'
}

@test "it says why labels cannot be read, and what to change" {
	diagnosis 1 unexported '^problem .* has custom_labels_current_set, but does not export it; link'
	diagnosis 1 no_version 'lacks custom_labels_abi_version; export'
	diagnosis 1 version7 'version is not 0 or 1'
	diagnosis 1 future_go 'Go version is not a release from'
	diagnosis 0 no_context 'warning +context +no OpenTelemetry process context'
	run -0 "$STACKPULSE_BUILD/spctl" doctor -p $$
	[[ $output == warning*"exports a label ABI"* ]]
}

@test "a pid that is none is refused" {
	run -2 "$STACKPULSE_BUILD/spctl" doctor --pid nginx
	[[ $output == *"'nginx' is not a pid"* ]]
	run -1 "$STACKPULSE_BUILD/spctl" doctor --pid 2147483647
	[[ $output == *"is no running program"* ]]
}
