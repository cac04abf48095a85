#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only OR MIT
# From a clone to a profile and back. Needs `prepare clone`.
# shellcheck disable=SC2154

load guest

make_in_clone() {
	make -s -C "$PREPARED/clone" "$@"
}

@test "make install without headers names them" {
	mv "/lib/modules/$(uname -r)/build" headers
	run make_in_clone install
	mv headers "/lib/modules/$(uname -r)/build"
	[[ $status != 0 && $output == *"no headers"*"linux-headers-$(uname -r)"* ]]
	[[ ! -e /usr/local/bin/spctl ]]
}

@test "make install has DKMS build the module" {
	compile_as_one_unit
	make_in_clone install
	[[ $(modinfo -F version stackpulse) == "$VERSION" ]]
}

@test "spctl loads the module itself, and gives a labelled profile without the checkout" {
	[[ ! -e /dev/stackpulse ]]
	attach_gives_labels
}

@test "a second make install keeps the module" {
	built=$(stat -c %y "$(modinfo -n stackpulse)")
	make_in_clone install
	[[ $(stat -c %y "$(modinfo -n stackpulse)") == "$built" ]]
}

@test "make uninstall leaves nothing" {
	make_in_clone uninstall
	nothing_is_left
}
