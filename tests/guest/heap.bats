# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=bats disable=SC2154
# Heap profiles through the module. cli/report_heap.bats has the reports.

load helpers

HEAPS=$WORKLOADS/heaps
PRELOAD=LD_PRELOAD=$STACKPULSE_BUILD/stackpulse/libstackpulse-heap.so
BLOCK=$((32 << 20))

@test "each tenant's bytes and objects are within three standard errors of its own count" {
	STACKPULSE_HEAP_SEED=1 spctl record --heap --heap-interval 64K -- "$HEAPS" count 65536 >truth
	for metric in {allocated,live}{,-objects}; do
		fold --metric "$metric" --group-by tenant
		sed "s/^tenant=\([^;]*\);.* /\1 $metric /" folded >>found
		no_sample '^tenant=janitor|sp_heap|sampled_|libstackpulse-heap'
	done
	no_sample '^tenant=size' ';_start;.*;main;.*obtain [0-9]+$'
	awk 'NR == FNR { sum[$1, $2] += $3; next }
		{ off = sum[$1, $2] - $3; bad += off * off > 9 * $4 * $4; print $0, "is off by", off }
		END { exit bad || FNR != 36 }' found truth
}

@test "blocks keep their labels and stacks across rotation, and count once" {
	start_target env "$PRELOAD" "$HEAPS" say=ready await=go tenant=early take=3 say=taken await=on \
		tenant=late drop=1 take=1
	background spctl attach --heap --pid "$target" --rotate 100ms -o d
	eventually compgen -G 'd/*'
	touch go
	eventually grep -q taken target.out
	spools=(d/*)
	eventually sh -c "[ \$(ls d | wc -l) -gt $((${#spools[@]} + 3)) ]"
	touch on
	wait "$pid"
	spools=(d/*)
	# The last one may have begun after the program's end.
	fold "${spools[-1]}" --metric live --to peak
	[[ -s folded ]] || unset 'spools[-1]'
	for input in d "${spools[-1]}"; do
		fold "$input" --metric live --group-by tenant --to peak
		holds "$(samples '^tenant=early;_start;.*;main;.*obtain ') >= 2 * $BLOCK"
		holds "$(samples '^tenant=(early|late);') == 3 * $BLOCK"
	done
	fold d --metric allocated --where tenant
	holds "$(samples .) == 4 * $BLOCK"
}

@test "a lost free is counted, and the blocks that are still held stay" {
	start_target env "$PRELOAD" "$HEAPS" say=ready await=go tenant=kept take=2 tenant=freed take=3 \
		say=taken await=on churn=1 take=1 churn=1500 drop=4 say=dropped await=never
	start_spctl attach --heap --no-symbolize --pid "$target" --ring-size 64K --stack-size 4K
	touch go
	eventually grep -q taken target.out
	kill -STOP "$spctl"
	touch on
	eventually grep -q dropped target.out
	kill -CONT "$spctl"
	kill -TERM "$spctl"
	wait "$spctl"
	info_holds '.allocations.lost_frees >= 4 and .allocations.lost > 0'
	fold --metric live --group-by tenant
	holds "$(samples '^tenant=kept;') == 2 * $BLOCK && $(samples '^tenant=freed;') == 0"
}

@test "a program's own probes work, and take the place of the library's" {
	spctl record --heap -- "$WORKLOADS/heap_pool"
	fold --metric live
	holds "$(samples '^_start;.*;main;take ') == 30000 && $(samples .) < 1000000"
	fold --metric allocated-objects
	holds "$(samples ';take ') == 50"
}
