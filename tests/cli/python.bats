# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=bats disable=SC2154
# Pythons whose frames cannot be read. guest/python.bats has those that can.

load ../guest/recording
load perf

CHECKOUT=$BATS_TEST_DIRNAME/../..

# pretend C-DEFINITION...: a busy program that has CPython's symbols.
pretend() {
	printf '%s\n' "$@" 'void PyEval_EvalCode(void) {} void _PyEval_EvalFrameDefault(void) {}' \
		'int main(void) { for (volatile long i = 0; i < 200000000; i++); }' | gcc -rdynamic -x c -o host -
}

# says PATTERN COMMAND...
says() {
	run -0 spctl record "${PERF[@]}" -- "${@:2}"
	[[ $output =~ has\ no\ Python\ frames,\ since\ $1 ]]
	spctl info | tr -s ' \n' ' ' | grep -E "has no Python frames, since $1"
}

@test "without the module the stacks stay native, and the summary says what would give more" {
	says 'only the module.*record through the module' /usr/bin/python3 -c 'sum(range(10**7))'
	fold
	holds "$(samples '^_start;.*;_PyEval_EvalFrameDefault') > 0"
}

@test "a version that is too new or too old, or differs from its release, is not guessed at" {
	pretend 'char _PyRuntime[64]; const unsigned long Py_Version = 0x036300f0;'
	says 'it is Python 3.99, .*upgrade spctl' ./host
	pretend 'char _PyRuntime[64];'
	says 'it is older than Python 3.9' ./host
	pretend 'char _PyRuntime[64]; const unsigned long Py_Version = 0x030b00a1; long PyCode_Type[8] = { 1 };'
	says 'its objects differ from those of Python 3.11' ./host
}

@test "the table has the row that the script makes from Debian's headers" {
	local row
	row=$("$CHECKOUT/scripts/python-layout" /usr/include/python3.*)
	[[ $row == *.minor=* && $(<"$CHECKOUT/user/spctl/runtime/python/layouts.inc") == *"$row"* ]]
}
