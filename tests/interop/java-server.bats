# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=bats disable=SC2154
# A running Tomcat, under --source perf.

load ../guest/recording
load ../cli/perf
load ../java/server/helpers

@test "Tomcat's stacks are whole, and its hot methods are JFR's" {
	start_shop
	"$JDK/bin/jcmd" "$target" JFR.start name=peer settings=none '+jdk.ExecutionSample#enabled=true' '+jdk.ExecutionSample#period=2ms'
	spctl attach "${PERF[@]}" --ring-size 8m --pid "$target" --duration "${STACKPULSE_SERVER_SECONDS:-3}s"
	"$JDK/bin/jcmd" "$target" JFR.stop name=peer filename="$PWD/peer.jfr"
	end_started
	"$JDK/bin/jfr" print --events jdk.ExecutionSample --stack-depth 64 peer.jfr >events
	fold
	echo "# $(samples . '^\[incomplete') of $(samples .) stacks are whole" >&3
	holds "$(samples . '^\[incomplete') > $(samples .) * 95 / 100"
	no_sample ';shop.Basket' '^\[incomplete|;java.lang.Thread.run;.*CoyoteAdapter.service;.*LabelFilter.doFilter;'
	run /usr/bin/python3 "$BATS_TEST_DIRNAME/../java/compare_methods.py" folded events
	printf '# %s\n' "${lines[@]}" >&3
	((status == 0))
}
