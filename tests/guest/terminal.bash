# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=bash disable=SC2016
# For tests of what spctl draws: a tmux with a socket of its own. They follow recording.bash.

pane() {
	LC_ALL=C.UTF-8 tmux -S "$BATS_TEST_TMPDIR/tmux" -f /dev/null "$@" 3>&-
}

# in_terminal COLUMNS ROWS COMMAND...: leaves its status in the file `status`, and the terminal's
# modes around it in `modes.before` and `modes.after`.
in_terminal() {
	rm -f status
	pane new-session -d -x "$1" -y "$2" -c "$PWD" -- env LC_ALL=C.UTF-8 sh -c '
		trap : INT; stty -g >modes.before; "$@"; status=$?
		stty -g >modes.after; echo "[ended]"; echo $status >status; exec sleep 600' sh "${@:3}"
}

close_terminal() {
	local server
	server=$(pane display-message -p '#{pid}' 2>/dev/null) || return 0
	pane kill-server
	eventually has_exited "$server"
}

has_exited() {
	[[ ! -e /proc/$1/fd/0 ]]
}

# The pid of the command.
terminal_command() {
	pgrep -P "$(pane display-message -p '#{pane_pid}')"
}

# Standard input's lines, joined by |, match the Perl pattern.
joined_match() {
	paste -sd '|' | LC_ALL=C.UTF-8 grep -qP -- "$1"
}

screen_matches() {
	pane capture-pane -p >screen
	joined_match "$1" <screen
}

# shows PATTERN: waits for it, and leaves the screen in the file `screen`.
shows() {
	eventually screen_matches "$1" || {
		echo "never shown: $1"
		cat screen
		return 1
	}
}

# ends_with STATUS: and leaves the terminal as it was.
ends_with() {
	eventually test -s status
	shows '\[ended\]'
	cmp modes.before modes.after
	[[ $(<status) == "$1" ]]
	[[ $(pane display-message -p '#{alternate_on} #{cursor_flag} #{keypad_cursor_flag} #{wrap_flag}') == '0 1 0 1' ]]
	(($(pane display-message -p '#{scroll_region_lower} + 1 == #{pane_height}')))
}
