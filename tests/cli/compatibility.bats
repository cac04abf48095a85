# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=bats
# What programs, scripts and stored recordings rely on. Lines and files in tests/compat are only
# ever added.

bats_require_minimum_version 1.5.0

COMPAT=$BATS_TEST_DIRNAME/../compat

setup_file() {
	export PATH=$STACKPULSE_BUILD:$PATH LC_ALL=C NOW=$BATS_FILE_TMPDIR/interfaces
	"$COMPAT/list-interfaces" "$STACKPULSE_BUILD" >"$NOW"
}

@test "no constant, layout, function, symbol or option has changed or gone" {
	(($(wc -l <"$COMPAT/interfaces.txt") > 600))
	run -1 grep -vxFf "$NOW" "$COMPAT/interfaces.txt"
}

@test "every new one has been added to interfaces.txt" {
	run -1 grep -vxFf "$COMPAT/interfaces.txt" "$NOW"
}

@test "each committed spool gives its report" {
	for spool in "$COMPAT"/format-*.spool; do
		"$COMPAT/show-spool" "$spool" | diff "${spool%.spool}.txt" -
	done
}

@test "a spool of the format that is written today is among them" {
	cd "$BATS_TEST_TMPDIR"
	"$STACKPULSE_BUILD/tests/tools/write_spool" new.spool "$STACKPULSE_BUILD/spctl" </dev/null
	read -r major minor < <(od -An -j8 -N4 -tu2 new.spool)
	cmp -n 12 new.spool "$COMPAT/format-$major.$minor.spool"
}
