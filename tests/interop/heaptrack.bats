# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=bats disable=SC2154
# Heap profiles of Debian's programs, beside those of heaptrack, which records every call.

load ../guest/helpers

export STACKPULSE_HEAP_SEED=1

# agrees HEAPTRACK'S-COST METRIC
agrees() {
	heaptrack_print -p 0 -a 0 -T 0 --flamegraph-cost-type "$1" -F theirs -f peer.* >/dev/null
	fold --metric "$2"
	"$BATS_TEST_DIRNAME/heaptrack.py" theirs folded >&3
}

# Runs Redis under a profiler, and ends it without freeing its keys.
fill_redis() {
	background "$@" redis-server --port 0 --unixsocket "$PWD/socket" --save '' \
		--enable-debug-command yes >>redis.log
	eventually redis-cli -s socket ping &>/dev/null
	redis-cli -s socket >/dev/null <<-END
		debug populate 30000 key 200
		eval "for i = 1, 20000 do redis.call('zadd', 'scores', i, 'player' .. i) end" 0
		eval "for i = 1, 2000 do redis.call('rpush', 'queue', string.rep('x', 1000)) end" 0
		shutdown nosave
	END
	wait "$pid"
}

@test "what Redis holds at its end" {
	fill_redis heaptrack -o peer
	fill_redis spctl record --heap --heap-interval 1K -F 19 --ring-size 64M --
	agrees leaked live
}

@test "how often clang-format allocates" {
	local run=(clang-format --style=LLVM "$BATS_TEST_DIRNAME/../../user/spctl/spool/writer.c")
	heaptrack -o peer "${run[@]}" >/dev/null
	spctl record --heap --heap-interval 1K -F 19 --ring-size 64M -- "${run[@]}" >/dev/null
	agrees allocations allocated-objects
}
