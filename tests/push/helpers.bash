# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=bash disable=SC2154,SC2034
# For tests that push to server.py. They follow guest/recording.bash.

PUSH_TESTS=$(dirname "${BASH_SOURCE[0]}")
PROTOCOLS=(pyroscope parca otlp)
unset {http,https,all}_proxy {HTTP,HTTPS,ALL}_PROXY

# serve OPTION...: sets $address.
serve() {
	touch samples requests
	background /usr/bin/python3 -B "$PUSH_TESTS/server.py" "$@" 2>server.err
	eventually test -s port
	address=127.0.0.1:$(<port)
}

faults() {
	printf '%s\n' "$@" >faults
}

# received FILTER: of the list of accepted samples, in which `count` adds them up.
received() {
	jq -cs 'def count: map(.["samples/count"]) | add // 0;'"$1" samples
}

# is EXPECTED COMMAND...
is() {
	diff -u <(echo "$1") <("${@:2}")
}

requests() {
	wc -l <requests
}

# The server refuses old profiles.
write_spool() {
	"$STACKPULSE_BUILD/tests/tools/write_spool" --start "$EPOCHSECONDS" "$@"
}
