#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck disable=SC2154,SC2034
# JavaScript's frames through the module, after tests/interop/nodes-build and node-package-build.

load ../guest/helpers
load ../node/helpers

NEWEST=26
recording=(--no-symbolize)
recompiled=(--allow-natives-syntax --expose-gc --single-threaded --no-sparkplug --no-maglev --no-use-osr
	--regexp-interpret-all "$SUBJECTS/recompiled.js")

check_version() {
	local percent=99
	# V8 discards some code before it can be read. In a short run, one late batch of that is 1%.
	[[ ${STACKPULSE_SPOT_SECONDS-} ]] || percent=97
	choose_node "$1"
	check_subject $percent "$NODES/addon.node" "$node" "${@:2}"
}

@test "Debian's Node 18: every sample has the stack of the program's own Error.stack" {
	check_version debian
}

@test "the newest version likewise" {
	check_version $NEWEST
}

@test "each version that was fetched, with each tier alone and with forced collections" {
	local version flags all failures=0
	[[ ${STACKPULSE_NODES-} ]] || skip "make soak runs this"
	for version in debian $STACKPULSE_NODES; do
		echo "# $version" >&3
		all=('' --jitless --expose-gc)
		if [[ $version == debian || $version -lt 24 ]]; then
			all+=('--always-sparkplug --no-opt' --no-sparkplug)
		else
			all+=('--always-sparkplug --no-opt --no-maglev' '--no-sparkplug --no-'{maglev,turbofan})
		fi
		for flags in "${all[@]}"; do
			# shellcheck disable=SC2086
			check_version "$version" $flags || failures=$((failures + 1))
		done
	done
	((failures == 0))
}

@test "code that was replaced before it was ever read does not pass for its successor" {
	choose_node $NEWEST
	spctl record --no-symbolize -- "$node" "${recompiled[@]}"
	without_native_names spctl report --format=folded --group-by @comm >folded
	no_sample '^@comm=inner[0-2];.*;inner3' ';\[incomplete'
	holds "$(samples '^@comm=inner[0-2];\[incomplete: code changed\];.*;outer;inner3') > 0"
	holds "$(samples '^@comm=inner3;.*;outer;inner3' ';\[incomplete') > 0"
}

@test "code that was replaced just before its process ended does not pass for its predecessor" {
	choose_node $NEWEST
	background spctl record --no-symbolize -- "$node" "${recompiled[@]}" exit
	eventually pgrep --parent "$pid" --runstates Z
	kill -CONT "$pid"
	wait "$pid"
	without_native_names spctl report --format=folded --group-by @comm >folded
	no_sample '^@comm=inner1;.*;inner0' ';\[incomplete'
	holds "$(samples '^@comm=inner1;\[incomplete: code changed\];.*;outer;inner0') > 0"
	holds "$(samples '^@comm=unchanged;.*;outer;inner0' ';\[incomplete') > 10"
}

@test "a wait has its JavaScript frames" {
	choose_node debian
	spctl record --off-cpu --no-symbolize -- "$node" -e 'class Till {
		rest() { Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 100); } }
		for (let i = 0; i < 5; i++) new Till().rest();'
	without_native_names spctl report --format=folded --metric off-cpu >folded
	holds "$(samples ';Till\.rest;' '^\[incomplete') > $(samples ';Till\.rest;') / 2"
}

# bats test_tags=lengthy
@test "Express, attached while it runs: the guide, and CPU by route" {
	[[ -e $NODES/site ]] || skip "nodes-build installs Express only for x86-64"
	choose_node "$([[ -e $NODES/$NEWEST ]] && echo $NEWEST || echo debian)"
	install -D "$SUBJECTS/shop.js" /srv/shop/shop.js
	serve /srv/shop/shop.js
	spctl attach --pid "$server" -F 499 --duration "${STACKPULSE_EXPRESS_SECONDS:-3}s" --no-symbolize
	"$BATS_TEST_DIRNAME/../manual/run-page" ${STACKPULSE_UPDATE_PAGES:+--update} "$BATS_TEST_DIRNAME/../../docs/how-to/node.md"
	kill "$server"
	info_holds '.complete > 0.9 * .recorded'
	echo "# $(jq -r '"\(.complete) of \(.recorded) are whole"' info.json)" >&3
	without_native_names spctl report --format=folded --group-by route >folded
	no_sample ';Basket\.total' '^route=(/baskets/:size|\(unknown\));'
	no_sample ';exportSales' '^route=(/export|\(unknown\));'
	no_sample ';bestSales' '^route=(/sales|\(unknown\));'
	holds "$(samples '^route=/baskets/:size;.*;parserOnIncoming;.*;Basket\.total') > 5"
	holds "$(samples '^route=/export;.*;exportSales;') > 5"
	holds "$(samples '^route=/sales;.*;bestSales;sort') > 5"
	[[ -z ${STACKPULSE_EXPRESS_SECONDS-} ]] || compare_with_cpu_prof "$STACKPULSE_EXPRESS_SECONDS"
}
