# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=bash disable=SC2154
# For tests of Python's frames, in a guest.

SUBJECTS=$(dirname "${BASH_SOURCE[0]}")
export PYTHONDONTWRITEBYTECODE=1

# check_subject PYTHON-COMMAND...: compares each sample with the program's own tracebacks.
check_subject() {
	spctl record -- "$@" "$SUBJECTS/subject.py" "${STACKPULSE_SPOT_SECONDS:-0.15}" account.json
	spctl report --group-by @comm -o subject.pb.gz
	run /usr/bin/python3 "$SUBJECTS/check.py" account.json subject.pb.gz
	echo "$output"
	grep -E '^[0-9]+ right' <<<"$output" | sed 's/^/# /' >&3
	((status == 0))
}

# check_successors PYTHON
check_successors() {
	spctl record --no-symbolize -- "$1" -S "$SUBJECTS/successors.py"
	spctl report --group-by @comm -o successors.pb.gz
	/usr/bin/python3 "$SUBJECTS/check_successors.py" successors.pb.gz
}

# check_gil PYTHON
check_gil() {
	local all
	spctl record --off-cpu -- "$1" "$SUBJECTS/gil.py"
	fold --metric off-cpu --where @comm=napper --where @state=blocked --group-by @waker.@comm
	all=$(samples ';nap;\[waiting for the GIL\];')
	holds "$all > $(samples ';nap;') / 3"
	holds "$(samples '^@waker.@comm=hog;.*;nap;\[waiting for the GIL\];') > $all * 8 / 10"
	holds "$(samples ';nap;.*(nanosleep|select)' GIL) > 0"
	no_sample 'GIL.*(nanosleep|select)'
}
