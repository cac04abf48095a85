#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only OR MIT
# The exports in their real viewers, after tests/interop/viewers-build.

load ../cli/spool

VIEWERS=$STACKPULSE_BUILD/interop/viewers

profiler() {
	PROFILER_CLI_SESSION_DIR=$BATS_TEST_TMPDIR node "$VIEWERS/.bin/profiler-cli" "$@" \
		--session test 3>&-
}

teardown() {
	[[ ! -e loaded ]] || profiler stop
}

@test "speedscope shows the same shares for pprof, folded and chrome" {
	spool <<-END
		500|0|0|1|user=alice|main;serve;parse
		300|0|0|1|user=bob|main;serve;render
		200|0|0|1|user=bob|main;serve
	END
	spctl report -o cpu.pb.gz
	spctl report -o cpu.folded
	spctl report -f chrome -o cpu.json
	PYTHONPATH=$BATS_TEST_DIRNAME/../page /usr/bin/python3 -B "$BATS_TEST_DIRNAME/speedscope.py" \
		"$VIEWERS/speedscope/dist/release/index.html" cpu.{pb.gz,folded,json}
	for file in cpu.{pb.gz,folded,json}; do
		prints cat "$file.seen" <<-END
			100 20 serve
			100 <0.01 main
			30 30 render
			50 50 parse
		END
	done
}

@test "the Firefox Profiler reads samples, threads and spans" {
	(($(node -p 'parseInt(process.versions.node)') >= 20)) || skip "its command needs a newer node"
	spctl record --source perf -e cpu-clock:u -- "$STACKPULSE_BUILD/tests/spans/marks" threads 2>why ||
		skip "$(<why)"
	spctl report -f firefox -o profile.json
	# On a busy machine this gives up early, while its daemon goes on loading.
	profiler load profile.json >loaded || true
	until profiler status | grep 'Selected thread' >loaded; do
		((SECONDS < 120))
		sleep 0.2
	done
	profiler profile info >threads
	tid=$(sed -n "s/^ *$(grep -om1 't-[0-9]*' loaded): marks \[tid \([0-9]*\)\].*/\1/p" threads)
	samples=$(spctl report -f folded --where "@tid=$tid" --focus '^in_inner$' | awk '{ n += $NF } END { print n }')
	profiler thread functions | grep -E "in_inner - self: .*, total: $samples \("
	profiler thread markers | grep -E '^ +inner +10000 markers +\(interval'
}
