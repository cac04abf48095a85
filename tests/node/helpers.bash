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

# check_subject PERCENT ADDON NODE-COMMAND...: compares each sample with the program's Error.stack.
# $recording has spctl's options, and $shapes those to run, if not all.
check_subject() {
	spctl record "${recording[@]}" -- "${@:3}" "$SUBJECTS/subject.js" "${STACKPULSE_SPOT_SECONDS:-0.2}" \
		account.json "$2" "${shapes[@]}"
	rm -f subject.pb.gz
	spctl report --group-by @comm -o subject.pb.gz
	run /usr/bin/python3 "$SUBJECTS/check.py" account.json subject.pb.gz "$1"
	echo "$output"
	echo "# ${*:4}: $(grep -E '^[0-9]+ right' <<<"$output")" >&3
	((status == 0))
}
