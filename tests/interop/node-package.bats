#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only OR MIT
# The Node package, after tests/interop/node-package-build. One add-on serves every version.

bats_require_minimum_version 1.5.0

setup() {
	PACKAGE=$BATS_TEST_DIRNAME/../../user/bindings/node
	cd "$BATS_TEST_DIRNAME/../../build/interop/node-package" || return
}

@test "the package on the system's Node" {
	timeout 5m node labels.test.js
}

@test "the package on conda-forge's versions" {
	local version prefix
	command -v micromamba >/dev/null || skip "other versions of Node need micromamba"
	for version in ${STACKPULSE_NODES:-26}; do
		prefix=$("$BATS_TEST_DIRNAME/node-build" "$version")
		timeout 5m "$prefix/bin/node" labels.test.js
	done
}

@test "TypeScript finds its types, from CommonJS and from an ES module" {
	cp usage.ts usage.mts
	/usr/bin/tsc --strict --noEmit --module node16 --target es2020 --lib es2020 --skipLibCheck usage.{ts,mts}
}

@test "the package has the release's version" {
	[[ $(jq -r .version "$PACKAGE/package.json") == $(cut -s -d '"' -f 2 "$PACKAGE/../../../include/stackpulse/version.h") ]]
}

@test "a build without headers or a compiler is told the remedy" {
	cd node_modules/stackpulse
	run -1 env npm_config_nodedir=/nowhere sh build-addon
	[[ $output == *'/nowhere/include/node; install them'* ]]
	run -1 env CC=no-such-compiler sh build-addon
	[[ $output == *'is missing; install one'* ]]
}
