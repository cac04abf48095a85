# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=bats disable=SC2154
# UCX's own library and reader. It needs no module.

load ../guest/helpers
load ../spans/helpers

CLIENTS=$STACKPULSE_BUILD/interop/spans

setup_file() {
	export PATH=$STACKPULSE_BUILD:$PATH
}

# same_totals VERSION FILE ROWS: UCX's reader finds in FILE the ROWS rows that `table` has.
same_totals() {
	local name count total
	"$CLIENTS/read-ucx$1" -r -t nsec "$2" >theirs
	head -n 30 theirs
	awk '$1 ~ /^[a-z]+$/ && $5 ~ /^[0-9]+$/ && $6 ~ /\.c:[0-9]+$/ { printf "%s %s %d\n", $1, $5, $3 / 1000 }' theirs >rows
	holds "$(wc -l <rows) == $3"
	while read -r name count total; do
		counted "$name" "$count"
		holds "$(cell "$name" Total) - $total <= 1 && $total - $(cell "$name" Total) <= 1"
	done <rows
}

# The name and length of each scope in the reader's log, in microseconds.
their_scopes() {
	awk '$4 == "{" { print $2, $3 }' theirs
}

our_scopes() {
	spctl report --format log | awk '$4 == "{" { print $3, $2 }'
}

same_log() {
	"$CLIENTS/read-ucx$1" -r "$2" >theirs
	paste <(their_scopes) <(our_scopes) | awk -v wanted="$3" '
		$1 != $3 || $2 - $4 > 0.0025 || $4 - $2 > 0.0025 { print; bad = 1 }
		END { print NR " scopes"; exit bad || NR != wanted }'
}

check_version() {
	local file
	UCX_PROFILE_MODE=log,accum UCX_PROFILE_FILE=real "$CLIENTS/ucx$1"
	holds "$(od -An -tu4 -N4 real) == $1"
	spctl import real
	tabulate
	counted outer 300 inner 900 tick 300 query 300
	run -1 grep 'not timed' table
	spctl report --format "ucx$1" -o exported
	for file in real exported; do
		same_totals "$1" $file 4
		same_log "$1" $file 1200
	done

	spctl record --source perf -- "$SPANS/marks" threads
	tabulate
	spctl report --format "ucx$1" -o ours
	same_totals "$1" ours 2
	same_log "$1" ours 80000
}

@test "version 2, with Debian's UCX" {
	check_version 2
}

@test "version 3, with conda-forge's UCX" {
	[[ -x $CLIENTS/ucx3 ]] || skip "micromamba is not installed"
	check_version 3
}

@test "a log alone, and one that has wrapped" {
	UCX_PROFILE_MODE=log UCX_PROFILE_FILE=log "$CLIENTS/ucx2"
	spctl import log
	tabulate
	counted outer 300 inner 900 tick 300
	UCX_PROFILE_MODE=log,accum UCX_PROFILE_LOG_SIZE=1000 UCX_PROFILE_FILE=wrapped "$CLIENTS/ucx2"
	spctl import wrapped
	tabulate
	counted outer 300 inner 900
	info_holds '.spans.logged < 100 and .spans.logged + .spans.dropped == 3600'
}
