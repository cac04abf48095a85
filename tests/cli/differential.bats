# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=bats disable=SC2154
# At stops in real programs, the unwinder agrees with libdw's, and deduced rules agree with CFI.

agrees() {
	run "$STACKPULSE_BUILD/tests/corpus/differential" 3000 "$@"
	[[ $output != *"Operation not permitted"* ]] || skip "ptrace is not allowed here"
	tail -n 30 <<<"$output"
	((status == 0))
	[[ $output =~ confirmed=([0-9]+)\ unknown=[0-9]+\ contradicted=0 ]]
	((BASH_REMATCH[1] >= 20))
	[[ $output =~ agreed=([0-9]+)\ different=0$ ]]
	((BASH_REMATCH[1] >= 500))
}

@test "g++" {
	echo '#include <regex>
		bool matches(const char *p, const char *s) { return std::regex_search(s, std::regex(p)); }' \
		>"$BATS_TEST_TMPDIR/a.cc"
	agrees "$(g++ -print-prog-name=cc1plus)" -quiet -O2 -D_GNU_SOURCE \
		-imultiarch "$(g++ -print-multiarch)" "$BATS_TEST_TMPDIR/a.cc" -o /dev/null
}

@test "python3" {
	agrees /usr/bin/python3 -c 'import json, re
while True: json.loads(json.dumps([re.sub("1", "b", str(i)) for i in range(1000)]))'
}

@test "xz" { agrees /usr/bin/xz -T1 -9c /usr/bin/python3; }
@test "OpenSSL's assembly" { agrees /usr/bin/openssl speed rsa2048; }
