# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=bats disable=SC2154
# Python's own frames, with Debian's stripped and static build. interop/python.bats has the others.

load helpers
load ../python/helpers

PYTHON=/usr/bin/python3
BUSY='def busy():
    print("ready", flush=True)
    while True: pass
busy()'

@test "every sample has the stack of the program's own traceback" {
	check_subject $PYTHON
}

@test "a freed function lends neither its name nor its file to the next, in any alphabet" {
	check_successors $PYTHON
}

@test "waiting for the GIL is told from sleeping, and its holder is the waker" {
	check_gil $PYTHON
}

@test "a script that exits at once has its names, and the interpreter's frames come on request" {
	mkdir 'größe 1'
	printf '%s\n' 'import os' 'def brief(): sum(range(300000)); os._exit(0)' 'brief()' >'größe 1/a.py'
	spctl record -F 5k -- $PYTHON -S 'größe 1/a.py'
	fold
	holds "$(samples ';<module>[^;]*;brief[; ]') > 5"
	# A frozen module's code cannot be read while the kernel copies its page for a write.
	no_sample 'unknown Python' '^\[incomplete.*;handle_mm_fault'
	no_sample '_PyEval_EvalFrameDefault.*;brief'
	fold --show-interpreter
	holds "$(samples ';_PyEval_EvalFrameDefault;<module>[^;]*;brief;') > 5"
	spctl report --format lines | grep -F 'größe 1/a.py:2'
}

@test "a process in a container of its own is attached while it runs" {
	start_target unshare --pid --mount --fork --kill-child --mount-proc $PYTHON -S -c "$BUSY"
	spctl attach --comm python3 --duration 1s
	fold
	holds "$(samples ';<module>;busy[; ]') > $(samples .) * 9 / 10"
}

@test "a small ring loses no sample for the sake of names" {
	start_target $PYTHON -S -c "$BUSY"
	spctl attach --pid "$target" -F 49 --ring-size 16k --duration 1s
	fold
	holds "$(samples ';<module>;busy[; ]') > 5"
}

@test "a stack past the limit is marked, and keeps its inner frames" {
	spctl record -- $PYTHON -S -c 'import sys
sys.setrecursionlimit(5000)
def down(n): return down(n - 1) if n else bottom()
def bottom(): sum(range(1000000))
down(2000)'
	fold
	holds "$(samples '^\[incomplete: interpreter frames\];down;.*;down;bottom') > 0"
	no_sample ';bottom' '^\[incomplete'
}
