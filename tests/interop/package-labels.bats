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

record_java() {
	local built=$STACKPULSE_BUILD/interop/java-package
	record_kinds Java_Interleaved_ "$1/bin/java" -XX:TieredStopAtLevel=1 -XX:+UseSerialGC \
		-Djava.library.path="$built" -cp "$built/stackpulse-labels.jar:$built" Interleaved 10000
}

record_node() {
	record_kinds kind_ "$1" "$STACKPULSE_BUILD/interop/node-package/interleaved.js"
	no_sample ';epoll_p?wait' '^kind=\((none|unknown)\);'
}

@test "10,000 tasks in a pool of Debian's Java give no wrong label" {
	record_java /usr/lib/jvm/default-java
}

@test "10,000 virtual threads of the newest Java give no wrong label" {
	[[ -e $STACKPULSE_BUILD/interop/java-package/newest ]] || skip "it needs micromamba"
	record_java "$STACKPULSE_BUILD/interop/java-package/newest"
}

@test "10,000 tasks and a worker of the system's Node give no wrong label" {
	record_node node
}

@test "10,000 tasks and a worker of the newest Node give no wrong label" {
	[[ -e $STACKPULSE_BUILD/interop/node-package/newest ]] || skip "it needs micromamba"
	record_node "$STACKPULSE_BUILD/interop/node-package/newest/bin/node"
}
