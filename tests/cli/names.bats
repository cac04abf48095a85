#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only OR MIT
# Names from real compilers' output, while recording and afterwards.

load spool

address_of() {
	nm "$1" | awk -v name="$2" '$3 == name { print "0x" $1 }'
}

# folded BINARY FRAMES
folded() {
	write_spool stackpulse.spool "$PWD/$1" <<<"1|0|0|1||$2"
	spctl report --format folded
}

# Builds a library whose label "spot" is in code that was inlined twice.
build_inlined() {
	cat >shop.cc <<-'END'
		#define INLINE inline __attribute__((always_inline))
		namespace shop {
		namespace { INLINE void tax() { asm volatile("spot: nop"); } }
		template <class T> struct Cart { static INLINE void total() { tax(); } };
		void checkout() { Cart<int>::total(); }
		}
	END
	g++ -O2 -shared -Wl,--build-id "$@" shop.cc -o shop.so
}

readonly INLINED='shop::checkout;shop::Cart<int>::total;shop::(anonymous namespace)::tax 1'

@test "inlined frames have their names, files and lines, with or without .debug_aranges" {
	for flags in -gdwarf-4 -gdwarf-5 '-g -gz'; do
		# shellcheck disable=SC2086
		build_inlined $flags
		prints folded shop.so spot <<<"$INLINED"
		objcopy --remove-section .debug_aranges shop.so
		prints folded shop.so spot <<<"$INLINED"
		spctl report -o out.pb.gz
		run -0 pprof -raw out.pb.gz
		[[ $output == *'::tax '*shop.cc:3*'::total '*shop.cc:4*'::checkout '*shop.cc:5* ]]
	done
}

@test "damaged debug information costs the inlined frames, and nothing else" {
	build_inlined -g
	head -c 300 /dev/zero | tr '\0' '\377' >junk
	objcopy --update-section .debug_info=junk shop.so
	prints folded shop.so spot <<<'shop::checkout 1'
}

@test "an address outside every symbol stays an offset, and aliases get the public name" {
	cat >gap.s <<-'END'
		.text
		.globl __sized, sized, sizeless
		.type __sized, %function; .type sized, %function; .type sizeless, %function
		.type a, %function
		__sized: sized: a: nop; "$x": inside: nop
		.size __sized, . - sized; .size sized, . - sized; .size a, . - sized
		after: nop
		sizeless: nop
		hidden: nop
	END
	gcc -shared -nostdlib -Wl,--build-id gap.s -o gap.so
	local after hidden frames
	after=$(printf %#x "$(address_of gap.so after)")
	hidden=$(printf %#x "$(address_of gap.so hidden)")
	frames="$(address_of gap.so inside);$after;$hidden"
	prints folded gap.so "$frames" <<<"sized;gap.so+$after;gap.so+$hidden 1"
	strip gap.so
	prints folded gap.so "$frames" <<<"sized;gap.so+$after;gap.so+$hidden 1"
	spctl info | grep "2 in $PWD/gap.so: no symbol covers them"
}

@test "a separate debug file is found by build ID" {
	cp "$(gcc -print-file-name=libc.so.6)" libc.so.6
	local id debug
	id=$(readelf -n libc.so.6 | awk '/Build ID/ { print $3 }')
	debug=/usr/lib/debug/.build-id/${id:0:2}/${id:2}.debug
	[ -e "$debug" ] || skip 'libc6-dbg is not installed'
	run -0 folded libc.so.6 "malloc;$(address_of "$debug" _int_malloc)"
	[[ $output == 'malloc;_int_malloc'[\;\ ]* ]]
}

@test "stored names need no binary; others need the very same one" {
	cp "$PROGRAM" app
	write_spool named.spool "$PWD/app" <<<'1|0|0|1||main;serve'
	write_spool --no-names stackpulse.spool "$PWD/app" <<<'1|0|0|1||main;serve'
	prints spctl report -f folded <<<'main;serve 1'
	build_inlined
	for replace in 'cp shop.so' mkfifo mkdir :; do
		rm -rf app
		$replace app
		warns "no names for $PWD/app*build ID" timeout 10 spctl report -f folded
		[[ $output == app+0x*\;app+0x*' 1' ]]
		prints spctl report -f folded named.spool <<<'main;serve 1'
	done
}

@test "a binary without a build ID is named only while recording" {
	build_inlined -Wl,--build-id=none
	prints folded shop.so spot <<<'shop::checkout 1'
	write_spool --no-names stackpulse.spool "$PWD/shop.so" <<<'1|0|0|1||spot'
	warns 'has no build ID' spctl report -f folded
	[[ $output == shop.so+0x* ]]
}

@test "the vDSO is named afterwards" {
	local name=__kernel_clock_getres
	[ "$(uname -m)" != x86_64 ] || name=clock_getres
	spool --no-names <<<"1|0|0|1||main;vdso:$name"
	prints spctl report -f folded <<<"main;$name 1"
}

@test "the kernel is named afterwards only on the same boot" {
	local address
	address=$(awk '$3 == "schedule" { print $1; exit }' /proc/kallsyms)
	[[ $address == f* ]] || skip 'kernel addresses are hidden'
	spool --no-names <<<"1|0|0|1||main;kernel:0x$address"
	prints spctl report -f folded <<<'main;schedule_[k] 1'
	spool --no-names --other-boot <<<"1|0|0|1||main;kernel:0x$address"
	warns 'only for the boot that was recorded' spctl report -f folded
	[ "$output" = "main;[kernel]+0x${address}_[k] 1" ]
}
