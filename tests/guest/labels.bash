# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=bash disable=SC2154,SC2034
# For programs that tell by their threads' names what labels to expect: see tests/labels/publish.h.

LABELS=$STACKPULSE_BUILD/tests/labels
# Enough for some tens of samples.
STEPS=6000000

# Writes lines of "PROGRAM THREAD-NAME VERDICT COUNT" to `verdicts`, and fails if any is wrong. No
# program sets the key `absent`, so it is (none) just where all labels are known.
judge() {
	fold --group-by @exe,@comm,case,absent
	awk -F ';' '$2 ~ /^@comm=[-=].$/ {
		sub(/.*\//, "", $1)
		# In Go, a thread may be between goroutines at any time.
		if ($1 ~ /^go-/ && $0 !~ /burn/)
			next
		name = substr($2, 7)
		expected = name ~ /^=/ ? "case=" substr(name, 2) : "case=(none)"
		verdict = $3 != expected && $3 != "case=(unknown)" ? "WRONG:" $3 : \
			$4 == "absent=(none)" ? "right" : "unknown"
		count[$1 " " name " " verdict] += substr($NF, match($NF, /[0-9]+$/))
	} END { for (line in count) print line, count[line] }' folded | sort >verdicts
	! grep WRONG verdicts
}

# verdicts PATTERN: the samples on the lines of `verdicts` that match.
verdicts() {
	WANTED=$1 awk '$0 ~ ENVIRON["WANTED"] { sum += $NF } END { print sum + 0 }' verdicts
}

# all_seen NAMES PROGRAM...: each program has right samples under each of those names.
all_seen() {
	awk -v names="$1" -v programs="${*:2}" '$3 == "right" { seen[$1 " " $2] } END {
		gsub("[^ ]*/", "", programs)
		split(names, name, " ")
		split(programs, program, " ")
		for (i in program) for (j in name) if (!((program[i] " " name[j]) in seen))
			missing = missing "no right sample: " program[i] " " name[j] "\n"
		printf "%s", missing
		exit missing != ""
	}' verdicts
}

# A page is absent while it is copied after a fork, and so is TLS that a thread has yet to touch.
few_unknown() {
	grep ' =. unknown' verdicts || true
	holds "200 * $(verdicts ' =. unknown ') <= $(verdicts ' =. right ')"
}

# check_subjects PROGRAM...: each labels all its threads, in one recording.
check_subjects() {
	"$BATS_TEST_DIRNAME/../labels/record-subjects" $((STEPS / 10)) "$@" 2>spctl.err 3>&- ||
		{ cat spctl.err && return 1; }
	run -1 grep 'cannot read the labels' spctl.err
	judge
	all_seen '=M =E =L =F -M -E -L' "$@"
	few_unknown
}
