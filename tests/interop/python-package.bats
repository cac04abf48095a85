#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only OR MIT
# The Python package, as pip installs it from the checkout.

TESTS=$BATS_TEST_DIRNAME/../bindings/python

passes_on() {
	local site
	site=$("$BATS_TEST_DIRNAME/python-site-build" "$1")
	PYTHONPATH=$site:$TESTS timeout 5m "$1" -B -m unittest discover --start-directory "$TESTS"
}

passes_on_version() {
	local prefix
	command -v micromamba >/dev/null || skip "Python $1 comes from conda-forge, and needs micromamba"
	prefix=$("$BATS_TEST_DIRNAME/python-build" "$1")
	passes_on "$prefix/bin/python3"
}

@test "the package on Debian's Python" {
	passes_on /usr/bin/python3
}

@test "the package on the oldest Python" {
	passes_on_version 3.9
}

@test "the package on the newest Python" {
	passes_on_version 3.15
}
