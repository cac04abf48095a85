# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=bash

# Prints a figure as a ratio to perf's, and whether that meets the goal.
compare() {
	awk -v ours="$1" -v theirs="$2" -v goal="$3" 'BEGIN {
		printf "%.3f (goal %s: %s)", ours / theirs, goal, ours / theirs <= goal ? "met" : "MISSED"
	}'
}

# verdict FIGURE MOST
verdict() {
	echo "(goal $2: $( (($1 <= $2)) && echo met || echo MISSED))"
}
