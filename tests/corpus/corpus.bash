# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=bash
# Records the corpus in the current folder. $STACKPULSE_RECORD_OPTIONS are added to each recording.

CORPUS=$STACKPULSE_BUILD/tests/corpus
CORPUS_SOURCE=$(dirname "${BASH_SOURCE[0]}")

needs_perf_events() {
	local errors
	errors=$("$STACKPULSE_BUILD/spctl" record --source perf -o probe.spool -- true 2>&1) ||
		[[ $errors != *"cannot open a perf event"* ]] || skip "$errors"
}

# The C programs that `make corpus` has built for this architecture.
c_programs() {
	local program
	for program in "$CORPUS"/{gcc,clang,musl}-*; do
		[[ ${program##*/} == *[.*]* ]] || echo "${program##*/}"
	done
}

# record_command module|perf HZ COMMAND...
record_command() {
	local options
	read -ra options <<<"${STACKPULSE_RECORD_OPTIONS-}"
	"$STACKPULSE_BUILD/spctl" record --source "$1" -e cpu-clock -F "$2" --ring-size 64M \
		"${options[@]}" -- "${@:3}"
}

# record_corpus module|perf HZ MILLISECONDS PROGRAM...
record_corpus() {
	record_command "$1" "$2" "$CORPUS_SOURCE/run" "$3" "$1" "${@:4}"
}

# check_corpus [INCOMPLETE-PERCENT]
check_corpus() {
	"$STACKPULSE_BUILD/spctl" report --format=folded --group-by @exe >folded
	"$CORPUS_SOURCE/check.py" "$@" <folded >verdict || {
		cat verdict
		return 1
	}
	echo "# $(<verdict)" >&3
}
