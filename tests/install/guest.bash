# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=bash disable=SC2034,SC2154
# For tests that install into a guest. Those of one file are the steps of one story.

bats_require_minimum_version 1.5.0

CHECKOUT=${BATS_TEST_DIRNAME%/tests/install}
PREPARED=$STACKPULSE_BUILD/install
VERSION=$(sed -n 's/^#define STACKPULSE_VERSION "\(.*\)"/\1/p' "$CHECKOUT/include/stackpulse/version.h")
PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin

setup_file() {
	if [[ -z ${STACKPULSE_KERNEL-} ]]; then
		echo "these tests change the system; run them with 'make test-install'" >&2
		return 1
	fi
	cp "$STACKPULSE_BUILD/tests/workloads/server-v1-executable" "$BATS_FILE_TMPDIR/server"
	# Indexing the host's manuals would take minutes.
	rm -f /var/lib/man-db/auto-update
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
}

teardown() {
	[[ -z ${server-} ]] || kill "$server" 2>/dev/null || true
}

# Emulated, the usual build takes five minutes, most of it parsing the same headers. DKMS's local
# settings make it one translation unit here; host.bats runs the usual build.
compile_as_one_unit() {
	cat >"/etc/dkms/stackpulse-$VERSION.conf" <<-'END'
		MAKE[0]="(cd kmod && find . -name '*.c' -printf '#include <%P>\n' |
			grep -vE 'features/|arm64|test_|<all' | sort >all.c) &&
			${MAKE[0]} stackpulse-y=all.o KCFLAGS=-g0"
	END
}

without_checkout() {
	# shellcheck disable=SC2016 # the inner shell expands these
	unshare --mount sh -ec 'mount -t tmpfs hidden "$0"; exec "$@"' "$CHECKOUT" "$@"
}

# start_server MILLISECONDS: sets $server.
start_server() {
	local line
	exec {server_output}< <(exec "$BATS_FILE_TMPDIR/server" "$1" 3>&-)
	server=$!
	read -r line <&"$server_output"
	[[ $line == ready ]]
}

# Each user's function is in stackpulse.spool, under that user alone.
spool_is_labelled() {
	without_checkout spctl report --format folded --group-by username >stacks
	cat stacks
	grep -q '^username=alice;.*;render_for_alice' stacks
	grep -q '^username=bob;.*;search_for_bob' stacks
	run -1 grep -E '^username=(alice;.*search_for_bob|bob;.*render_for_alice)' stacks
}

attach_gives_labels() {
	start_server 60000
	without_checkout spctl attach --pid "$server" --duration 1s -F 199
	spool_is_labelled
}

# reader_gives_labels COMMAND...: it must end by itself when its target does.
reader_gives_labels() {
	local reader
	start_server 60000
	rm -f samples
	without_checkout timeout 60 "$@" "$server" >samples 3>&- &
	reader=$!
	until [[ -s samples ]] && (($(wc -l <samples) > 300)); do
		kill -0 "$reader"
		sleep 0.3
	done
	kill "$server"
	wait "$reader"
	grep -q ' username=alice' samples
	grep -q ' username=bob' samples
	run -1 grep -vE '^[0-9]+ cpu=[0-9] tid=[0-9]+( username=(alice|bob)| worker=(first|second)){1,2}$' samples
}

# examples_give_labels FOLDER
examples_give_labels() {
	# shellcheck disable=SC2046 # a list of flags
	without_checkout cc -o library "$1/labelled_samples.c" $(pkg-config --cflags --libs libstackpulse)
	without_checkout cc -o mmap "$1/mmap_reader.c"
	reader_gives_labels ./library
	reader_gives_labels ./mmap
	reader_gives_labels /usr/bin/python3 "$1/read_reader.py"
}

nothing_is_left() {
	rm -f /etc/dkms/stackpulse-*.conf
	run find /etc/kernel /var/lib/dkms /usr/lib/modules /usr/local/{bin,include,lib,share} \
		-name 'python3*' -prune -o '(' -name '*stackpulse*' -o -name '*spctl*' ')' -print
	[[ -z $output ]]
	run -1 compgen -G '/usr/src/stackpulse*'
	run -1 modprobe stackpulse
	[[ ! -e /dev/stackpulse ]]
}
