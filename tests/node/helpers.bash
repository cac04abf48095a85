# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=bash disable=SC2154
# For tests of JavaScript's frames.

SUBJECTS=$(dirname "${BASH_SOURCE[0]}")
NODES=$STACKPULSE_BUILD/interop/nodes
export PYTHONDONTWRITEBYTECODE=1

# In a guest, after nodes-build: sets $node to Debian's, or to conda-forge's version $1.
choose_node() {
	[[ -e $NODES/$1 ]] || skip "no Node $1: run tests/interop/nodes-build, with micromamba for conda-forge's"
	node=$NODES/$1/bin/node
	unset LD_LIBRARY_PATH
	[[ $1 == debian ]] || return 0
	export LD_LIBRARY_PATH=$NODES/debian/usr/lib/$HOSTTYPE-linux-gnu
	mkdir -p /usr/share/nodejs
	mountpoint -q /usr/share/nodejs || mount --bind "$NODES/debian/usr/share/nodejs" /usr/share/nodejs
}

# Looking up the names in Node's library takes the emulator longer than all else. Runs a command
# that, in a guest, cannot.
without_native_names() {
	local library
	if [[ ! -e /run/guest ]]; then
		"$@"
		return
	fi
	library=$(ldd "$node" | awk '/libnode/ { print $3 }')
	# shellcheck disable=SC2016
	unshare --mount sh -c 'mount --bind /dev/null "$0" && exec "$@"' "$library" "$@"
}

# check_subject PERCENT ADDON NODE-COMMAND...: compares each sample with the program's Error.stack.
# $recording has spctl's options.
check_subject() {
	rm -f account.json
	spctl record "${recording[@]}" -- "${@:3}" "$SUBJECTS/subject.js" "${STACKPULSE_SPOT_SECONDS:-0.2}" \
		account.json "$2"
	rm -f subject.pb.gz
	without_native_names spctl report --group-by @comm -o subject.pb.gz
	run /usr/bin/python3 "$SUBJECTS/check.py" account.json subject.pb.gz "$1"
	echo "$output"
	echo "# ${*:4}: $(grep -E '^[0-9]+ right' <<<"$output")" >&3
	((status == 0))
}

keep_asking() {
	while get /baskets/3 && get /export && get /sales; do :; done 2>/dev/null
}

# serve NODE-ARGUMENT...: starts shop.js and a client, and sets $server.
# shellcheck disable=SC2034 # get() reads $port
serve() {
	NODE_PATH=$NODES/site:$STACKPULSE_BUILD/interop/node-package/node_modules start_target "$node" "$@"
	server=$target
	read -r _ port <target.out
	background keep_asking
}

# compare_with_cpu_prof SECONDS: compares the file `folded` with another run, of twice so long.
compare_with_cpu_prof() {
	rm target.out
	serve --cpu-prof --cpu-prof-name shop.cpuprofile "$SUBJECTS/shop.js"
	sleep $((2 * $1))
	kill "$server"
	wait "$server"
	/usr/bin/python3 "$SUBJECTS/compare_functions.py" folded shop.cpuprofile >&3
}
