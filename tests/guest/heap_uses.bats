# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=bats disable=SC2154
# Heap profiles in the situations that take a guest longest.

load helpers
load terminal

HEAPS=$WORKLOADS/heaps
PRELOAD=LD_PRELOAD=$STACKPULSE_BUILD/stackpulse/libstackpulse-heap.so
BLOCK=$((32 << 20))

teardown() {
	close_terminal
	end_started
}

@test "attaching says what a process lacks, and knows only the blocks that come after" {
	start_target "$HEAPS" say=ready await=never
	refused 1 "process $target does not announce.*$PRELOAD" spctl attach --heap --pid "$target"
	start_target env "$PRELOAD" "$HEAPS" take=2 say=ready await=go drop=1 tenant=new take=3 drop=1
	start_spctl attach --heap --no-symbolize --pid "$target"
	touch go
	wait "$spctl"
	fold --metric live --where tenant=new
	holds "$(samples .) == 2 * $BLOCK"
}

@test "a recording shows what its target held when the kernel killed it for memory" {
	mkdir "$CGROUPS/hog"
	echo +memory >"$CGROUPS/cgroup.subtree_control"
	echo 100M >"$CGROUPS/hog/memory.max"
	run spctl record --heap --no-symbolize -- \
		sh -c "(echo 0 >$CGROUPS/hog/cgroup.procs; exec $HEAPS tenant=hog hog); echo \$? >status"
	rmdir "$CGROUPS/hog"
	[[ $(<status) == 137 ]]
	spctl report --metric live --where tenant=hog --format top --json >live.json
	jq -e '.total > 80e6 and .total < 120e6 and .heap.resident_anonymous_bytes > 0' live.json
}

@test "Python's frames apply, and are carried into later spools" {
	start_target env "$PRELOAD" /usr/bin/python3 -S -c '
import os, time
def hoard(): return bytes(32 << 20)
print("ready", flush=True)
while not os.path.exists("go"): time.sleep(0.05)
kept = hoard()
print("taken", flush=True)
time.sleep(600)'
	background spctl attach --heap --no-symbolize --pid "$target" --rotate 100ms -o d
	eventually sh -c "[ \$(ls d | wc -l) -gt 2 ]"
	touch go
	eventually grep -q taken target.out
	spools=(d/*)
	eventually sh -c "[ \$(ls d | wc -l) -gt $((${#spools[@]} + 3)) ]"
	kill -TERM "$pid"
	wait "$pid"
	spools=(d/*)
	fold "${spools[-1]}" --metric live
	holds "$(samples '<module>;hoard ') >= $BLOCK"
}

@test "top shows live bytes by label, and its key m moves on to other metrics" {
	start_target env "$PRELOAD" "$HEAPS" say=ready await=go tenant=acme take=3 await=never
	in_terminal 100 24 spctl top --heap --pid "$target" --window 1s
	shows 'about 0 B live'
	touch go
	shows 'about 101 MB live.*resident.*\[tenant\].*101 MB[^|]*  acme\|[^|]*    obtain\|'
	pane send-keys m
	shows 'about 3 objects live|about 3.0 objects live'
	pane send-keys q
	ends_with 0
}

@test "an interrupted command's blocks are still live at the end" {
	start_spctl record --heap --no-symbolize -- "$HEAPS" tenant=acme take=2 say=ready await=never >out
	eventually grep -q ready out
	kill -STOP "$spctl"
	kill -TERM "$spctl" "$(pgrep -P "$spctl" -x heaps)"
	sleep 0.3
	kill -CONT "$spctl"
	wait "$spctl" || true
	fold --metric live --where tenant=acme
	holds "$(samples .) == 2 * $BLOCK"
}

@test "the recorder's memory does not grow with the blocks that have been freed" {
	start_target env "$PRELOAD" "$HEAPS" say=ready await=go take=1 churn=30000 say=warm await=on \
		churn=150000 say=done await=never
	start_spctl attach --heap --no-symbolize --pid "$target" --ring-size 64M
	touch go
	for stage in warm 'done'; do
		eventually grep -q "$stage" target.out
		sleep 2
		sizes+=("$(awk '$1 == "RssAnon:" { print $2 }' "/proc/$spctl/status")")
		touch on
	done
	kill -TERM "$spctl"
	wait "$spctl"
	echo "# ${sizes[*]} KiB; $(stat -c %s stackpulse.spool) bytes in the spool" >&3
	info_holds '.allocations | .recorded > 100000 and .recorded + .lost >= 180001'
	holds "${sizes[1]} < ${sizes[0]} + 2048"
}

@test "a process that is attached by name has labels from its variables, beside its waits" {
	start_spctl attach --heap --off-cpu --comm heaps --label held=block_count
	start_target env "$PRELOAD" "$HEAPS" say=ready await=go take=2 say=taken await=never
	sleep 3
	touch go
	eventually grep -q taken target.out
	kill -TERM "$spctl"
	wait "$spctl"
	fold --metric live --group-by held
	holds "$(samples '^held=[0-2];.*;obtain ') == 2 * $BLOCK && $(stacks obtain | wc -l) == 2"
}
