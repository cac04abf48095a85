#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only OR MIT
# The Python package through the module, after tests/interop/pythons-build.

load ../guest/helpers

@test "10,000 interleaved tasks give no wrong label" {
	local pair kind function
	PYTHONPATH=$STACKPULSE_BUILD/interop/pythons/site spctl record -F 299 -- \
		/usr/bin/python3 -B "$BATS_TEST_DIRNAME/../bindings/python/interleaved.py"
	fold --group-by kind
	for pair in adler:adler32 crc:crc32 '\(none\):inflate'; do
		kind=${pair%:*} function=${pair#*:}
		echo "# $function: $(samples "^kind=$kind;.*;$function") of $(samples ";$function") right" >&3
		no_sample ";$function" "^kind=($kind|\(unknown\));"
		holds "$(samples "^kind=$kind;.*;$function") > 10"
		# A function has only some tens of samples, so a few are allowed for chance.
		holds "$(samples "^kind=\(unknown\);.*;$function") <= 5 + $(samples ";$function") / 100"
	done
	no_sample ';epoll_wait' '^kind=\((none|unknown)\);'
}
