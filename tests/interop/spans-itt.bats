# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=bats disable=SC2154
# Unmodified clients of ITT, through the module.

load ../guest/helpers
load ../spans/helpers

CLIENTS=$STACKPULSE_BUILD/interop/spans

@test "Debian's libomp gives its regions" {
	spctl record --itt --no-symbolize -- "$CLIENTS/openmp"
	tabulate
	grep -E '^ +30 .* frame +often[$]omp[$]parallel:2@.*openmp.c:9' table
	grep -E '^ +7 .* frame +seldom[$]omp[$]parallel:2@.*openmp.c:15' table
	holds "$(awk '/often.omp.parallel/ { print int($2) }' table) >= 29900"
	spctl report --format log | grep -E '^Thread [0-9]+ \(OMP Worker Thread #[0-9]+\)'
}

# bats test_tags=lengthy
@test "oneDNN names its generated code" {
	OMP_NUM_THREADS=1 spctl record --itt --no-symbolize -- "$CLIENTS/dnnl"
	fold
	holds "$(samples '(^|;)jit_[a-z0-9_]*(gemm|kern)[a-z0-9_]* [0-9]+$') >= 100"
	no_sample '\[anon\]'
}

@test "Intel's Rust crate gives exact counts" {
	spctl record --itt --no-symbolize -- "$CLIENTS/rust"
	tabulate
	counted lookup 1000 order 500 closing 1
	holds "$(cell lookup Total) >= 299000 && $(cell order Total) >= $(cell lookup Total)"
	fold --group-by @span
	holds "$(samples '^@span=lookup;.*in_event') >= 50"
	no_sample '^@span=order;.*in_event'
}
