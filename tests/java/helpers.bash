# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=bash disable=SC2154,SC2034
# For tests of Java's frames, after tests/java/build. $recording has spctl's options.

SUBJECTS=$(dirname "${BASH_SOURCE[0]}")
export CLASSPATH=$SUBJECTS/../../build/java PYTHONDONTWRITEBYTECODE=1
JAVA=$CLASSPATH/$HOSTTYPE/home/bin/java

# check_subject JAVA-COMMAND...: compares each sample with the program's own StackWalker.
# $disturbance may be one of Subject's.
check_subject() {
	spctl record "${recording[@]}" -- "$@" -Djava.library.path="$CLASSPATH/$HOSTTYPE" \
		Subject "${spot_seconds:-${STACKPULSE_SPOT_SECONDS:-0.15}}" account ${disturbance:+"$disturbance"}
	rm -f subject.pb.gz
	spctl report --group-by @comm -o subject.pb.gz
	run /usr/bin/python3 "$SUBJECTS/check.py" account subject.pb.gz "${percent:-99}"
	echo "$output"
	echo "# $(grep -E '^[0-9]+ right' <<<"$output") ${*:2}${disturbance-}" >&3
	((status == 0))
}

# check_redirections JAVA: until the stub of a safepoint has made its frame, nothing shows its caller.
check_redirections() {
	disturbance=linger percent=40 check_subject "$1"
	fold
	holds "$(samples '\[SafepointBlob\];[^;]*;linger') > 0"
	no_sample '\[SafepointBlob\];[^;]*;linger' '^\[incomplete'
}

# check_churn JAVA-COMMAND...: a thread that is named after its class is never seen in another.
# $churner may name another program than Churn.
check_churn() {
	spctl record "${recording[@]}" -- "$@" "${churner:-Churn}" "${STACKPULSE_CHURN_SECONDS:-1.5}"
	fold --group-by @comm
	awk '/^@comm=Passing/ {
		own = gsub("[$]" substr($0, 7, 11) "[.]", "")
		if (/[$]Passing/) { wrong += $NF; print } else if (own) right += $NF
	} END { print "#", right + 0, "right,", wrong + 0, "wrong"; exit wrong || right < 30 }' folded >&3
}

# check_redefinitions JAVA-COMMAND...
check_redefinitions() {
	churner=Redefine check_churn "$@" -javaagent:"$CLASSPATH/redefine.jar"
}

# check_modes JAVA
check_modes() {
	check_subject "$1" -Xint
	check_subject "$1" -XX:TieredStopAtLevel=1
	check_subject "$1" -XX:-TieredCompilation
	disturbance=collect check_subject "$1"
	# Code has no name for a moment if it came while other code was freed, and a short run is all warm-up.
	[[ -n ${STACKPULSE_SPOT_SECONDS-} ]] || local percent=90
	check_subject "$1" -XX:ReservedCodeCacheSize=4m
}
