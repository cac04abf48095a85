# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=bats disable=SC2154,SC2153,SC2030,SC2031,SC2016
# `make label-tests` builds the programs.

load helpers
load labels

@test "a server's users get their true shares, in the summary and the tree" {
	run -0 spctl record -F 1999 -- "$WORKLOADS/server-v1-library" 1000
	[[ $output =~ Recorded\ [0-9]+\ samples.*lost\ 0,\ whole\ stacks\ [0-9.]+%,\ labelled\ [1-9] ]]
	[[ ${lines[-1]} == "Next: spctl report stackpulse.spool --group-by "* ]]
	check_server_profile
	run -0 spctl report --group-by username --where worker=first
	[[ $output == *total*username=bob*search_for_bob*username=alice*render_for_alice* ]]
}

@test "labels that cannot be read are (unknown), with one warning; no ABI is (none)" {
	run -0 spctl record --no-symbolize -- sh -c '
		for program in version7 version7 no_version future_go no_context unexported; do
			"$0/$program" "$1" brief
		done' "$LABELS" "$STEPS"
	[[ $(grep -c 'cannot read the labels' <<<"$output") == 3 ]]
	[[ $output == *"version7: its custom-labels version is not 0 or 1"* ]]
	[[ $output == *"no_version: it lacks custom_labels_abi_version"* ]]
	[[ $output == *"future_go: its Go version is not"* ]]
	fold --group-by @exe,@comm,case
	for program in version7 no_version future_go no_context; do
		holds "$(samples "/$program;@comm==M;case=.unknown.") > 0"
	done
	no_sample '@comm==M;' '/unexported;|case=.unknown.'
	holds "$(samples '/unexported;@comm==M;') > 0"
	no_sample '/unexported;' 'case=.none.'
}

# bats test_tags=lengthy
@test "short runs of one program have their labels" {
	local program
	cp "$LABELS"/matrix/glibc-v1-{exe,gd} .
	spctl record --no-symbolize -- sh -c '
		for run in $(seq "$0"); do ./glibc-v1-exe 0 brief; ./glibc-v1-gd 0 brief; done' \
		"$(scaled 1000)"
	judge
	sed 's/^/# /' verdicts >&3
	for program in glibc-v1-exe glibc-v1-gd; do
		holds "$(verdicts "^$program =M right") >= 19 * $(verdicts "^$program =M unknown") + 1"
	done
}

@test "a run with other libraries, or another program by exec, takes no labels from the last" {
	spctl record --no-symbolize -- sh -c '
		"$0/glibc-v1-ie" "$2" brief
		LD_PRELOAD=$1 "$0/glibc-v1-ie" "$2" brief
		"$0/glibc-v1-ie" "$2" brief
		exec "$0/glibc-v0-exe" "$2" brief' "$LABELS/matrix" "$LABELS/decoy-static.so" $((60 * STEPS))
	judge
	all_seen '=M' glibc-v1-ie glibc-v0-exe
	no_sample 'case=Z'
}

@test "Go's labels may be literals that the program never touches" {
	spctl record -- "$LABELS/matrix/go-1.19-pie" $((20 * STEPS)) literal
	judge
	all_seen '=M' go-1.19-pie
}

@test "64 labels of 100 bytes and one of 4 KiB arrive whole, and the 65th is cut" {
	local keys='' labels='' i
	for ((i = 0; i < 64; i++)); do
		keys+=k$i,
		printf -v labels '%sk%d=%0100d;' "$labels" $i $i
	done
	spctl record --no-symbolize -- "$LABELS/wide" "$STEPS"
	fold --group-by "@comm,${keys}k64,big"
	cut -d ';' -f 1-67 folded | grep '^@comm==' | sort -u >found
	diff - found <<-END
		@comm==B;${keys//,/=(none);}k64=(none);big=$(printf %04096d 7)
		@comm==C;${labels}k64=(unknown);big=(unknown)
		@comm==W;${labels}k64=(none);big=(none)
	END
	info_holds '.labels.cut > 0'
}

@test "only the keys that are kept, and not dropped, are stored" {
	spctl record --no-symbolize --keep-labels 'k1, k2' --keep-labels=big,k3 --drop-labels k2 -- \
		"$LABELS/wide" "$STEPS"
	fold --group-by @comm,k1,k2,k3,k10
	holds "$(samples '^@comm==W;k1=0+1;k2=.none.;k3=0+3;k10=.none.;') > 0"
	no_sample 'k(2|10)=0'
}

@test "labels that change in a tight loop are never torn, stale or another thread's" {
	run -0 "$LABELS/churn" "$(scaled 200000)"
	echo "# $output" >&3
}
