# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=bash disable=SC2154,SC2034
# For tests that record, whatever the source. Each runs in an empty folder.

bats_require_minimum_version 1.5.0

WORKLOADS=$STACKPULSE_BUILD/tests/workloads
ACTOR=$WORKLOADS/actor

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	started=()
}

teardown() {
	end_started
}

end_started() {
	((${#started[@]} == 0)) || { kill -KILL "${started[@]}"; wait "${started[@]}"; } 2>/dev/null || true
}

# Runs a command in the background, and sets $pid.
background() {
	"$@" 3>&- &
	pid=$!
	started+=("$pid")
}

# eventually COMMAND...: waits up to a minute for it to succeed.
eventually() {
	local end=$((SECONDS + 60))
	until "$@"; do
		((SECONDS < end)) || return 1
		sleep 0.1
	done
}

# Starts a workload, waits until it is ready, and sets $target.
start_target() {
	background "$@" >target.out
	target=$pid
	eventually grep -q ready target.out
}

# get PATH: asks the test's own server on $port, and leaves its lines in $reply.
get() {
	local connection
	exec {connection}<>"/dev/tcp/127.0.0.1/$port" || return
	printf 'GET %s HTTP/1.0\r\nHost: shop\r\n\r\n' "$1" >&"$connection"
	mapfile -u "$connection" reply
	exec {connection}>&-
	[[ ${reply[0]} == *200* ]]
}

# The spool gets its name once sampling has begun.
start_spctl() {
	background spctl "$@" 2>spctl.err
	spctl=$pid
	eventually test -e stackpulse.spool
}

has_enough_samples() {
	sleep 1
	spctl info --json 2>/dev/null | grep -Eq '"recorded": ([3-9][0-9]{3}|[0-9]{5,})'
}

# Counts samples and not seconds, since the emulator may be short of CPU. Returns spctl's status.
stop_after_enough_samples() {
	eventually has_enough_samples || return
	kill -TERM "$spctl"
	wait "$spctl"
}

# Writes the recording's stacks to the file `folded`.
fold() {
	spctl report --format=folded "$@" >folded
}

# The lines of `folded` that match $1 and, if it is given, not $2.
stacks() {
	WANTED=$1 UNWANTED=${2:-^$} awk '$0 ~ ENVIRON["WANTED"] && $0 !~ ENVIRON["UNWANTED"]' folded
}

samples() {
	stacks "$@" | awk '{ sum += $NF } END { print sum + 0 }'
}

no_sample() {
	local found
	found=$(stacks "$@")
	[[ -z $found ]] || {
		echo "${found:0:3000}"
		return 1
	}
}

# Checks arithmetic, and shows the numbers if it is false.
holds() {
	(($1)) || {
		echo "false: $1"
		[[ ! -e folded ]] || awk '{ print $NF, $0 }' folded | sort -rn | cut -c 1-300 | head -n 8
		return 1
	}
}

# Checks a jq condition on `spctl info --json`.
info_holds() {
	spctl info --json "${@:2}" >info.json
	jq -e "$1" info.json >/dev/null || {
		echo "false: $1"
		cat info.json
		return 1
	}
}

# The server gives alice a third of its requests' time, each user's in a function of its own.
check_server_profile() {
	local alice bob
	fold --group-by username "$@"
	alice=$(samples '^username=alice;')
	bob=$(samples '^username=bob;')
	holds "$alice + $bob >= 1000"
	holds "1000 * $alice / ($alice + $bob) >= 283 && 1000 * $alice / ($alice + $bob) <= 383"
	no_sample for_alice '^username=(alice|\(unknown\));'
	no_sample for_bob '^username=(bob|\(unknown\));'
}

# refused STATUS PATTERN COMMAND...: it fails with one line, which matches PATTERN.
refused() {
	run "-$1" --separate-stderr "${@:3}"
	echo "$stderr"
	[[ ${#stderr_lines[@]} == 1 && $stderr =~ $2 && -z $output ]]
}

# roles_are ROLE...: the actor worked in those roles and in no other. `folded` begins with the role.
roles_are() {
	local found
	found=$(awk -F '[=;]' '$2 !~ /^\(/ { n = split($0, words, " "); sum[$2] += words[n] }
		END { for (role in sum) print role (sum[role] < 5 ? "(barely)" : "") }' folded | sort)
	[[ $found == "$(printf '%s\n' "$@" | sort)" ]] || {
		echo "expected the roles $*, but found ${found//$'\n'/ }"
		return 1
	}
}

# check_lost_mappings SPCTL-OPTION...
check_lost_mappings() {
	spctl record "$@" -- "$WORKLOADS/remap" lost "$WORKLOADS"/plugin_{a,b}.so
	info_holds '.lost_mappings > 0'
	fold
	no_sample '_b;plugin_a|_a;plugin_b'
	no_sample ';unseen_[ab];plugin' '^\[incomplete'
	no_sample '^\[incomplete.*plugin_[ab]'
	holds "$(samples '^\[incomplete: mappings') > 20"
	holds "$(samples '^_start;.*;unseen_linked;call_libm;.') > 20"
	holds "$(samples '^_start;.*;before_a;plugin_a') > 20"
	holds "$(samples '^_start;.*;after_a;plugin_a') > 20"
}
