#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only OR MIT
# A kernel booted with module.sig_enforce=1. Needs `prepare modules KERNEL`.
# shellcheck disable=SC2154

load guest

unpack_module() {
	dpkg-deb --fsys-tarfile "$PREPARED/$STACKPULSE_KERNEL/$1"/*.deb |
		tar -x -C / --keep-directory-symlink
	depmod
}

# refused PATTERN: recording fails with one line.
refused() {
	run -1 --separate-stderr "$STACKPULSE_BUILD/spctl" record -- true
	echo "$stderr"
	# shellcheck disable=SC2053
	[[ ${#stderr_lines[@]} == 1 && $stderr == *$1* ]]
}

@test "an unsigned module must be signed" {
	unpack_module unsigned
	refused 'only signed modules*no signature; sign it and enrol the key'
}

@test "an unknown key must be enrolled" {
	unpack_module signed
	refused "rejected its signature, by 'stranger'*mokutil --import"
	run -1 "$STACKPULSE_BUILD/spctl" doctor
	[[ $output == *"problem  signature"*"mokutil --import"* ]]
}
