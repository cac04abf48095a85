# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=bats disable=SC2154,SC2034
# Java's frames with conda-forge's versions in STACKPULSE_JAVAS.

load ../guest/recording
load ../cli/perf
load ../java/helpers

recording=("${PERF[@]}" --ring-size 8m)
"$SUBJECTS/build"

# each_java CHECK JAVA-OPTION...
each_java() {
	local version home
	command -v micromamba >/dev/null || skip "other versions of Java need micromamba"
	for version in ${STACKPULSE_JAVAS:-25}; do
		home=$("$BATS_TEST_DIRNAME/java-build" "$version")
		echo "# Java $version" >&3
		"$1" "$home/bin/java" "${@:2}"
	done
}

@test "every sample has a stack that StackWalker gives, and a virtual thread's is whole or marked" {
	each_java check_subject
}

@test "a class that has taken an unloaded one's place never lends its name" {
	each_java check_churn
	each_java check_redefinitions
}

@test "the same in each mode, under ZGC, and without the JVM's counters" {
	[[ -n ${STACKPULSE_JAVAS-} ]] || skip "make soak runs this"
	each_java check_modes
	each_java check_subject -XX:+UnlockExperimentalVMOptions -XX:+UseZGC
	each_java check_churn -Xint
	each_java check_churn -XX:-UsePerfData
	each_java check_redefinitions -Xint
	each_java check_redefinitions -XX:-UsePerfData
}
