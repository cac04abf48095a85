# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=bats disable=SC2154
# The library that programs preload for heap profiles. The subject listens to its probes by itself.

bats_require_minimum_version 1.5.0

LIBRARY=$STACKPULSE_BUILD/stackpulse/libstackpulse-heap.so
PROGRAMS=$STACKPULSE_BUILD/tests/heap_library
ALLOCATORS=(libc.so.6 libjemalloc.so.2 libtcmalloc_minimal.so.4)

setup_file() {
	PROBES=$("$BATS_TEST_DIRNAME/../heap_library/probes" "$LIBRARY")
	export PROBES
}

# play INTERVAL ALLOCATOR PROGRAM ARGUMENT...
play() {
	echo "$*" >&2
	LD_PRELOAD="$LIBRARY $2" STACKPULSE_HEAP_INTERVAL=$1 "$PROGRAMS/$3" "${@:4}" 2>"$BATS_TEST_TMPDIR/errors" ||
		{ cat "$BATS_TEST_TMPDIR/errors" >&2 && return 1; }
	# The loader only complains of an allocator that it cannot find.
	! grep 'cannot be preloaded' "$BATS_TEST_TMPDIR/errors"
}

# everywhere INTERVAL SCENE
everywhere() {
	local allocator
	for allocator in "${ALLOCATORS[@]}"; do
		play "$1" "$allocator" subject "$2"
	done
	play "$1" '' subject-musl "$2"
}

@test "the heap library needs libc alone, and exports only allocation calls" {
	[[ $(readelf --dynamic "$LIBRARY" | awk '/NEEDED/ && !/libdl/ { print $NF }') == '[libc.so.6]' ]]
	run -1 grep -Ev 'alloc|free|memalign|_Z[nd]' <(nm --dynamic --defined-only "$LIBRARY")
}

@test "each of C's calls is announced once, over glibc, jemalloc, tcmalloc and musl" {
	everywhere 1 calls
}

@test "so is each of C++'s, which still throw, even in a plugin of a C program" {
	for allocator in "${ALLOCATORS[@]}"; do
		play 1 "$allocator" subject-c++ plugin "$PROGRAMS/operators.so"
		play 1 "$allocator" subject plugin "$PROGRAMS/operators.so"
	done
}

@test "weights add up to the bytes allocated, from 16 bytes to 64 MiB and in any rhythm" {
	everywhere 4K weights
	play 4K '' subject rhythm
}

@test "frees by other threads keep their order, while threads end and the process forks" {
	everywhere 512 threads
}

@test "each new thread and each child draws its own distance" {
	play 4K '' subject short_lives
	play 4K '' subject-musl short_lives
}

@test "a listener may come and go" {
	play 1 '' subject attachments
}

@test "the interval is read as people write it, and a bad one gets a message" {
	for text in 65536 64k 64KiB 64KB; do
		[[ $(play "$text" '' subject interval) == 65536 ]]
	done
	[[ $(play '' '' subject interval) == 524288 && ! -s $BATS_TEST_TMPDIR/errors ]]
	for text in 0 -1 2G 99999999999999999999999 lots; do
		[[ $(play "$text" '' subject interval) == 524288 ]]
		[[ $(<"$BATS_TEST_TMPDIR/errors") == *'must be from 1 to 1G'* ]]
	done
}

@test "real programs run under it as they do without" {
	export LD_PRELOAD=$LIBRARY
	[[ $(python3 -c 'import decimal, json; print(json.dumps([1]))') == '[1]' ]]
	[[ $(node -p '6 * 7') == 42 ]]
	[[ $(xz -T2 <<<text | xz -d) == text ]]
}
