#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only OR MIT
# The Java and Node packages through the module, after java-tests-build and node-package-build.

load ../guest/helpers

# record_kinds PREFIX COMMAND...: its functions PREFIXred and so on have the label of their kind.
record_kinds() {
	local pair kind leaf
	spctl record -F 299 -- "${@:2}"
	fold --group-by kind
	for pair in red:red green:green '\(none\):plain'; do
		kind=${pair%:*} leaf=";$1${pair#*:}"
		echo "# ${leaf#;}: $(samples "^kind=$kind;.*$leaf") of $(samples "$leaf") right" >&3
		no_sample "$leaf" "^kind=($kind|\(unknown\));"
		holds "$(samples "^kind=$kind;.*$leaf") > 10"
		holds "100 * $(samples "^kind=\(unknown\);.*$leaf") <= $(samples "$leaf")"
	done
}

# Soak runs have the system's version too. Without micromamba, there is only that one.
versions_in() {
	[[ ! -e $1/newest ]] || echo "$1/newest"
	[[ -e $1/newest && ! ${STACKPULSE_ALSO_SYSTEMS-} ]] || echo /usr
}

@test "10,000 Java tasks, on virtual threads or in a pool, give no wrong label" {
	local built=$STACKPULSE_BUILD/interop/java-package prefix prefixes
	mapfile -t prefixes < <(versions_in "$built")
	for prefix in "${prefixes[@]}"; do
		record_kinds Java_Interleaved_ "$prefix/bin/java" -XX:TieredStopAtLevel=1 -XX:+UseSerialGC \
			-Djava.library.path="$built" -cp "$built/stackpulse-labels.jar:$built" Interleaved 10000
	done
}

@test "10,000 Node tasks, and as many in a worker, give no wrong label" {
	local built=$STACKPULSE_BUILD/interop/node-package prefix prefixes
	mapfile -t prefixes < <(versions_in "$built")
	for prefix in "${prefixes[@]}"; do
		record_kinds kind_ "$prefix/bin/node" "$built/interleaved.js"
		no_sample ';epoll_p?wait' '^kind=\((none|unknown)\);'
	done
}
