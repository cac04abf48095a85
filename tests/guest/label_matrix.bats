# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=bats disable=SC2154,SC2016
# What every architecture must pass. `make label-tests` builds the programs.

load helpers
load labels

@test "every ABI, TLS model and C library gives each thread its own labels" {
	local subjects
	mapfile -t subjects < <(find "$LABELS/matrix" -type f ! -name '*.so')
	holds "${#subjects[@]} >= 55"
	check_subjects "${subjects[@]}"

	fold --where service.name=shop --group-by @exe,@comm,service.name,trace_id,span_id
	local ids='service.name=shop;trace_id=010000000000000000000000000000ef;span_id=ab0000000000004d;'
	holds "$(samples "-otel-.*@comm==M;$ids") > 0"
	no_sample '-otel-.*@comm==M;' "$ids|unknown"
	no_sample '@comm=-.*(trace|span)_id=[^(]'
}

@test "a library that is opened, closed, reopened and replaced never shows a stale label" {
	local matrix=$LABELS/matrix
	cp "$LABELS/reload" dynamic
	cp "$LABELS/reload" static
	spctl record -e cpu-clock --no-symbolize -- sh -c \
		'./dynamic "$0" "$1" "$2"; ./static "$0" "$3" "$4"' \
		$((15 * STEPS)) "$matrix/glibc-v1-gd.so" "$LABELS/decoy-dynamic.so" \
		"$matrix/glibc-v1-ie.so" "$LABELS/decoy-static.so"
	judge
	all_seen '=A -C =B -S -D' dynamic static
}

@test "a command has its labels from its first sample" {
	local program
	for program in glibc-v1-static glibc-v1-gd musl-v0-desc; do
		spctl record -e cpu-clock -F 1999 --no-symbolize -- "$LABELS/matrix/$program" 0 brief
		judge
		all_seen '=M' $program
		run -1 grep unknown verdicts
	done
}

@test "a command that was held is no longer traced, and keeps its status" {
	run -7 spctl record --no-symbolize -- sh -c 'grep TracerPid /proc/$$/status; exit 7'
	[[ ${lines[0]} == $'TracerPid:\t0' ]]
}
