# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=bash disable=SC2034
# For tests of spans, under either source. They follow guest/helpers.bash.

SPANS=$STACKPULSE_BUILD/tests/spans

# Writes the table of spans to the file `table`.
tabulate() {
	spctl report --format spans "$@" >table
	cat table
}

# cell NAME COLUMN: the sum of that column, rounded down, over the rows of `table` for NAME.
cell() {
	NAME=$1 awk -v title="$2" '
		$1 == "Count" { for (i = 1; i <= NF; i++) if ($i ~ "^~?" title "$") column = i }
		column && index($0 "  ", "  " ENVIRON["NAME"] "  ") { sum += $column }
		END { printf "%.0f\n", int(sum) }' table
}

# counted NAME COUNT...
counted() {
	while (($#)); do
		holds "$(cell "$1" Count) == $2" || return
		shift 2
	done
}

# The functions of `marks threads` each run in one span.
check_nesting() {
	fold --group-by @span "$@"
	holds "$(samples '^@span=inner;.*;in_inner') >= 10 && $(samples '^@span=outer;.*;in_outer') >= 10"
	no_sample ';in_inner' '^@span=(inner|\(unknown\));'
	no_sample ';in_outer' '^@span=(outer|\(unknown\));'
	no_sample ';in_nothing' '^@span=\((none|unknown)\);'
	# Labels are registered a moment after an exec.
	holds "5 * $(samples '^@span=\(unknown\);') <= $(samples .)"
}

check_threads() {
	tabulate "$@"
	counted outer 40000 inner 40000
	holds "$(cell inner Total) >= 399000 && $(cell outer Total) >= $(cell inner Total) + 399000"
	holds "$(cell outer CPU) > $(cell inner CPU) && $(cell inner CPU) > 0"
	check_nesting "$@"
}

# attach_twice OPTION...: each recording of $target, a `marks serve`, gets one round of it.
# shellcheck disable=SC2154
attach_twice() {
	local round
	for round in 1 2; do
		rm -f stackpulse.spool
		start_spctl attach --pid "$target" -F 1999 "$@"
		eventually grep -q "done $round" target.out
		kill -TERM "$spctl"
		wait "$spctl"
		tabulate
		counted outer 2000 inner 2000 child 1
		eventually grep -q "ready $((round + 1))" target.out
	done
}

check_itt_client() {
	tabulate --group-by @comm
	counted task 9 marker 9 overlapped 2 early 1 paired 5 lone 200
	grep -x '@comm=named through ITT' table
	grep -E 'scope +task +in early$' table
	grep -E 'scope +paired$' table
	grep -E 'scope +lone +\(200 not timed\)$' table
	holds "$(cell early Total) >= 990"
	fold
	holds "$(samples '(^|;)generated_countdown [0-9]+$') >= 30"
}
