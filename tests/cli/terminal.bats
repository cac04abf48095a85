#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck disable=SC2154,SC2016
# spctl top and the status line, in a terminal. guest/always_on.bats has top with labels.

load ../guest/recording
load ../guest/terminal
load perf

teardown() {
	close_terminal
	end_started
}

@test "top shows values and their functions, as text, and obeys its keys" {
	objcopy --strip-debug --redefine-sym $'burn=\e]2;owned\aburn' "$ACTOR" actor
	start_target ./actor thread=2 $'name=\e[2Jevil' spin= name=数据库服务 ready spin=
	in_terminal 80 24 spctl top "${PERF[@]}" -F 499 --pid "$target"
	shows '  \\x1b\[2Jevil\|([^|]*    [^|]*\|)*?[^|]*%[^|]*    \\x1b\]2;owned\\x07burn'
	shows "spctl top  process $target.*% CPU over.*\[@comm\].*  数据库服务\|"
	[[ $(pane display-message -p '#{pane_title}') != owned ]]
	pane capture-pane -pe | grep -F $'\e[36m'

	pane send-keys Space
	shows 'PAUSED.*Space resume'
	grep 'CPU over' screen >paused
	pane send-keys Enter
	shows '\| @comm=[^|]+\|[^|]*Function\|.*  spin\|'
	pane send-keys s
	shows '\*Total.*sort by self'
	pane send-keys End Enter
	shows ' > [^|]+\|[^|]*Called by\|[^|]*%'
	pane send-keys Left Left Tab
	shows "\[@pid\].*100\.0%[^|]*  $target  [^|]*/actor\|"
	# More samples have come by now, and are not shown.
	sleep 1
	shows PAUSED
	grep -Ff paused screen
	pane send-keys Space
	shows "^(?!.*\Q$(<paused)\E).*CPU over.*Space pause"

	pane send-keys BTab
	pane resize-window -x 16 -y 7
	shows '%  数据库…\|'
	pane resize-window -x 1 -y 1
	pane resize-window -x 100 -y 30
	shows '%[^|]*  数据库服务\|.*q quit'
	kill "$target"
	shows '^(?!.*naming).*ENDED.*数据库服务.*The targets have exited'
	pane send-keys q
	ends_with 0
}

@test "top waits for no name, keeps to NO_COLOR and the locale, and restores the terminal" {
	make_naming_slow
	start_target ./actor name=café ready spin=
	in_terminal 80 24 env NO_COLOR=1 LC_ALL=C spctl top "${PERF[@]}" -F 499 --pid "$target"
	shows '100\.0% #+  caf\\xc3\\xa9\|[^|]*\[naming actor\]'
	touch release
	shows '    burn\|'
	run -1 grep -P '\x1b\[(\d+;)*3[0-8][;m]' <(pane capture-pane -pe)
	pane send-keys C-c
	ends_with 0
	for signal in TERM:0 ABRT:134; do
		close_terminal
		in_terminal 80 24 prlimit --core=0 spctl top "${PERF[@]}" --pid "$target"
		shows 'q quit'
		kill -"${signal%:*}" "$(terminal_command)"
		ends_with "${signal#*:}"
	done
}

@test "top ends when its terminal goes, even under nohup" {
	start_target "$ACTOR" ready await=never
	in_terminal 80 24 env --ignore-signal=HUP spctl top "${PERF[@]}" --pid "$target"
	shows 'The targets are idle'
	pid=$(terminal_command)
	started+=("$pid" "$(pane display-message -p '#{pane_pid}')")
	close_terminal
	eventually has_exited "$pid"
}

@test "top says why it cannot start" {
	refused 1 'needs a terminal.*spctl attach' spctl top "${PERF[@]}"
	refused 2 "window cannot be '1h'" spctl top --window 1h
	refused 2 "no built-in key '@nope'" spctl top -g @nope
	in_terminal 200 24 sh -c 'TERM=dumb spctl top; spctl top "$@" --pid 2147483647' sh "${PERF[@]}"
	shows "terminal of type 'dumb'.*\|spctl: [^|]*2147483647"
	ends_with 1
}

@test "the status line leaves a command's output whole, and no trace" {
	in_terminal 80 8 spctl record "${PERF[@]}" -- sh -c \
		'seq 20; printf half; read -r line; seq 21 40; "$0" work=' "$ACTOR"
	shows '\|20\|half\|Recording 0:\d\d  \d+ sample[^|]*$'
	pane send-keys way Enter
	ends_with 0
	pane capture-pane -p -S - >screen
	diff <(sed '/^Recorded /,$d' screen) <(seq 20 && echo halfway && seq 21 40)
	run -1 grep -E 'Recording|Reading' screen
}

@test "attach and naming show their progress on a terminal only" {
	start_target "$ACTOR" ready spin=
	in_terminal 30 8 sh -c 'until [ -e go ]; do sleep 0.05; done; exec "$@"' sh \
		spctl attach "${PERF[@]}" --pid "$target" -o shown.spool
	pane pipe-pane 'cat >>'"$(printf %q "$PWD/drawn")"
	touch go
	spctl attach "${PERF[@]}" --pid "$target" --duration 1.1s 2>plain
	shows '^Recording 0:\d\d  \d+ samples[^|]*\|+$'
	kill "$(terminal_command)"
	ends_with 0
	eventually grep -qa 'Reading names, file [0-9]*: .*/actor' drawn
	run -1 grep -E 'Recording|Reading' plain <(pane capture-pane -p -S -)
}
