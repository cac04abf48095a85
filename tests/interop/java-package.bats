#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only OR MIT
# The Java package, after tests/interop/java-tests-build. One jar serves every version.

bats_require_minimum_version 1.5.0

BUILT=$BATS_TEST_DIRNAME/../../build/interop/java-package
export CLASSPATH=$BUILT/stackpulse-labels.jar:$BUILT:/usr/share/java/junit4.jar LD_LIBRARY_PATH=$BUILT

# passes_on HOME CLASS...
passes_on() {
	timeout 5m "$1/bin/java" -Xcheck:jni \
		--add-opens java.base/java.lang=ALL-UNNAMED -Djdk.virtualThreadScheduler.parallelism=4 \
		org.junit.runner.JUnitCore "${@:2}" ScopeTest ExecutorTest
}

@test "the package on Debian's Java" {
	passes_on /usr/lib/jvm/default-java
}

@test "the package on conda-forge's versions, with virtual threads from 21" {
	local version home
	command -v micromamba >/dev/null || skip "other versions of Java need micromamba"
	for version in ${STACKPULSE_JAVAS:-25}; do
		home=$("$BATS_TEST_DIRNAME/java-build" "$version")
		if ((version < 21)); then
			passes_on "$home"
		else
			"$home/bin/javac" -d "$BATS_TEST_TMPDIR" "$BATS_TEST_DIRNAME"/../bindings/java/virtual/*.java
			CLASSPATH+=:$BATS_TEST_TMPDIR passes_on "$home" VirtualTest
		fi
	done
}

@test "the jar has the release's version" {
	cd "$BATS_TEST_DIRNAME/../../user/bindings/java"
	[[ -e target/stackpulse-labels-$(cut -s -d '"' -f 2 include/stackpulse/version.h).jar ]]
}

@test "the library's copy is deleted at exit" {
	mkdir "$BATS_TEST_TMPDIR/a b é"
	LC_ALL=C.UTF-8 run -0 java -Dstackpulse.tmpdir="$BATS_TEST_TMPDIR/a b é" Interleaved 3
	[[ $output != *WARNING* ]]
	rmdir "$BATS_TEST_TMPDIR/a b é"
}

@test "where the library cannot be loaded, the program runs on and is told the remedy once" {
	run -0 java -Djava.io.tmpdir="$BATS_TEST_TMPDIR/missing" Interleaved 3
	[[ $(grep -c 'no labels: .*/missing.*-Dstackpulse.tmpdir' <<<"$output") == 1 ]]
}
