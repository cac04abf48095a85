# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=bats disable=SC2154,SC2034
# Java's frames under --source perf, with Debian's JVM. interop/java.bats has other versions.

load ../guest/recording
load perf
load ../java/helpers

recording=("${PERF[@]}" --ring-size 8m)
"$SUBJECTS/build"

teardown() {
	end_started
	[[ ! -s map-path ]] || rm -f "$(<map-path)"
}

@test "every sample has a stack that StackWalker gives" {
	check_subject "$JAVA"
}

@test "so it has when interpreted, with each compiler alone, with collections and with a small code cache" {
	check_modes "$JAVA"
}

@test "no sample is wrong while the JVM's signal handler redirects a thread" {
	spot_seconds=0.1 check_redirections "$JAVA"
}

@test "a class that has taken an unloaded one's place never lends its name" {
	check_churn "$JAVA" -Xint
}

@test "nor does a class that an agent has redefined" {
	check_redefinitions "$JAVA" -Xint
}

@test "a running JVM has names, files and lines in each rotated spool, and its own threads are marked" {
	local spool
	start_target "$JAVA" -XX:+UseG1GC shop.Shop 60
	spctl attach "${recording[@]}" --pid "$target" -F 1000 --rotate 1s --duration 2s -o spools
	for spool in $(find spools -name '*.spool' | sort | head -n 2); do
		fold --group-by @comm "$spool"
		holds "$(samples '^@comm=holder;[^[].*;java.lang.Thread.run;.*;shop.Shop.count;shop.Shop.total') > $(samples '^@comm=holder;') * 8 / 10"
	done
	fold --group-by @comm spools
	holds "$(samples '^@comm=GC Thread#[0-9]+;\[JVM collector\];') > 0"
	no_sample '^@comm=(holder|payer|java);.*\[JVM '
	spctl report --format lines spools | grep -E 'shop/Shop.java:1[45]'
	spctl report --format otlp spools -o profile.otlp
	grep -aq jvm profile.otlp
}

@test "inlined methods are marked as estimates, unless the JVM describes all of its code" {
	local inline=(-Xbatch -XX:TieredStopAtLevel=1 -Djava.library.path="$CLASSPATH/$HOSTTYPE" Subject 0.03 account)
	run -0 spctl record "${recording[@]}" -- "$JAVA" "${inline[@]}"
	[[ $output == *'[estimate]'*-XX:+DebugNonSafepoints* ]]
	fold
	holds "$(samples ';Subject.spin \[estimate\]') > 0"
	holds "$(samples '^\[JVM compiler\];') > 0"
	run -0 spctl record "${recording[@]}" -- "$JAVA" -XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints "${inline[@]}"
	[[ $output != *estimate* ]]
	fold
	no_sample '\[estimate\]'
}

@test "another VM keeps its native frames and its perf map, and the summary says so" {
	local home=${JAVA%/bin/java}
	mkdir -p other/lib/server
	ln -s "$home/conf" other
	find "$home/lib/" -mindepth 1 -maxdepth 1 ! -name server -exec ln -s -t other/lib {} +
	sed 's/gHotSpotVMStructs/gAnotherVMStructs/g' "$home/lib/server/libjvm.so" >other/lib/server/libjvm.so
	run -0 spctl record "${recording[@]}" -- "$JAVA" -XXaltjvm="$PWD/other/lib/server" \
		-Xshare:off -XX:+PreserveFramePointer -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit -XX:-Inline shop.Shop 0.3
	[[ $output == *"libjvm.so has no Java frames, since it does not export HotSpot's tables"* ]]
	fold
	holds "$(samples ';start_thread;.*;Interpreter;.*long shop.Shop.total\(long\)') > 20"
	spctl info | grep 'has no Java frames'
}

@test "a later version, or tables that lack a field and never end, are refused" {
	local case
	for case in '99:it is HotSpot 99, and this spctl reads 11 to 25' '21:its tables lack JVMFlag::flags'; do
		gcc -shared -fPIC -DVERSION="${case%%:*}" -o libjvm.so "$SUBJECTS/unknown_jvm.c"
		run -0 spctl record "${recording[@]}" -- env LD_PRELOAD="$PWD/libjvm.so" \
			"$STACKPULSE_BUILD/tests/corpus/generated" 200 framed first
		[[ $output == *"libjvm.so has no Java frames, since ${case#*:}"* ]]
	done
}
