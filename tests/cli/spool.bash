# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=bash disable=SC2154
# For tests of what reads spools. Each runs in an empty folder, with a library of empty functions.

bats_require_minimum_version 1.5.0

setup_file() {
	export PATH=$STACKPULSE_BUILD:$STACKPULSE_BUILD/tests/tools:$PATH
	export LC_ALL=C PROGRAM=$BATS_FILE_TMPDIR/program
	printf 'void %s(void) {}\n' main serve parse render even odd |
		gcc -w -g -shared -Wl,--build-id -x c - -o "$PROGRAM"
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
}

# Writes stackpulse.spool from write_spool's lines on standard input.
spool() {
	write_spool "$@" stackpulse.spool "$PROGRAM"
}

shop_spool() {
	spool "$@" <<-END
		100|0|0|1|username=alice,plan=free|main;serve;parse
		100|0|0|2|username=alice,plan=paid|main;serve;parse
		500|0|0|2|username=bob|main;serve;render
		100|0|0|2|username=bob|main;serve
		120|0|0|1||main
		50|2|1|1||serve;parse
		30|1|0|1||
	END
}

# Debian's Go before any other, because the layout of pprof's output differs between versions.
pprof() {
	PATH=/usr/lib/go-1.19/bin:$PATH GOROOT='' go tool pprof "$@"
}

# Standard input is what the command must print.
prints() {
	"$@" >"$BATS_TEST_TMPDIR/.printed" </dev/null
	diff -u - "$BATS_TEST_TMPDIR/.printed"
}

# fails STATUS PATTERN COMMAND...: nothing but one line, on standard error.
fails() {
	run --separate-stderr "${@:3}"
	echo "status $status: $stderr"
	# shellcheck disable=SC2053
	[[ $status == "$1" && -z $output && ${#stderr_lines[@]} == 1 && $stderr == *$2* ]]
}

# warns PATTERN COMMAND...
warns() {
	run -0 --separate-stderr "${@:2}"
	echo "$stderr"
	# shellcheck disable=SC2053
	[[ $stderr == *warning:*$1* ]]
}
