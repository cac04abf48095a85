#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck disable=SC2154,SC2034
# Express beside Node's own profiler, at full speed and so without the module. After nodes-build and
# node-package-build.

load ../guest/recording
load ../node/helpers
load ../cli/perf

@test "an application that is attached while it runs has the hot functions of --cpu-prof" {
	node=$(command -v node)
	serve "$SUBJECTS/shop.js"
	sleep 1
	spctl attach "${PERF[@]}" --pid "$server" --duration 2s
	kill "$server"
	info_holds '.complete > 0.6 * .recorded'
	echo "# $(jq -r '"\(.complete) of \(.recorded) are whole"' info.json)" >&3
	fold
	holds "$(samples ';uv_run;.*;parserOnIncoming;.*;Basket\.total' '^\[incomplete') > 20"
	holds "$(samples ';exportSales;.*Json') > 20"
	compare_with_cpu_prof 1
}
