#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only OR MIT
# Names from real compilers' output, while recording and afterwards.
# shellcheck disable=SC2154

load spool
load names/shop

@test "inlined frames have their names, files and lines, with or without .debug_aranges" {
	for flags in -gdwarf-4 -gdwarf-5 '-g -gz' '-g -gz=zlib-gnu' '-g -Wl,--compress-debug-sections=zstd'; do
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

@test "the lines of a function that the linker discarded are given to no other" {
	{
		echo 'volatile int v; static inline void step(void) { v++; } void unused(void) {'
		seq -f 'v = %g;' 1000
		echo '} int main(void) {'
		seq -f 'step(); /* %g */' 100
		echo '}'
	} >unused.c
	gcc -O2 -g -ffunction-sections -c unused.c
	for linker in bfd gold lld mold; do
		gcc -fuse-ld=$linker -Wl,--gc-sections unused.o -o program
		main=$(address_of program main)
		seq $((main)) $((main + 999)) | xargs printf '%x\n' | name_addresses program >names
		grep -q step names
		awk -F '\t' '!($2 == "step" && $4 == 1 || $2 == "main" && $4 >= 1002) { exit 1 }' names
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
	id=$(build_id_of libc.so.6)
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

@test "MiniDebugInfo names the functions that stripping hid" {
	build_inlined -fvisibility=hidden
	split_shop
	run -0 folded shop.so "$spot"
	[[ $output == shop.so+0x* ]]
	xz shop.debug
	objcopy --add-section .gnu_debugdata=shop.debug.xz shop.so
	prints folded shop.so "$spot" <<<'shop::checkout 1'
}

# check_stubs OBJDUMP BINARY: each instruction of a stub has the name that objdump gives the stub.
check_stubs() {
	"$1" -d "$2" | awk '
		/>:$/ { name = $2; gsub(/[<>:]/, "", name); sub(/\$plt(got)?$/, "@plt", name) }
		/^ +[0-9a-f]+:.*\t.*\t/ && name ~ /^[a-z]+@plt$/ { sub(/:/, "", $1); print "0x" $1 "\t" name }
	' | sort >expected
	grep -q puts@plt expected
	grep -q getpid@plt expected
	cut -f 1 expected | name_addresses "$2" | cut -f 1,2 | sort | diff -u expected -
}

# check_linkers PREFIX FLAGS...
check_linkers() {
	# Taking its address gives getpid another kind of stub.
	echo 'void *f(void) { extern int getpid(); puts(""); atoi(""); getpid(); return getpid; }' >f.c
	mkdir linkers
	ln -s "$(command -v ld.lld)" "$(command -v ld.mold)" linkers
	"$1gcc" -w -fno-builtin -fPIC -c f.c
	for linker in bfd gold lld mold; do
		for flags in "${@:2}"; do
			case $linker$flags in gold*bt* | mold*bti*) continue ;; esac
			echo "$linker $flags"
			"$1gcc" -Blinkers -fuse-ld=$linker -shared -nostdlib "$flags" f.o -o f.so 2>/dev/null
			check_stubs "$1objdump" f.so
		done
	done
}

@test "PLT stubs are named for each linker on x86-64" {
	check_linkers x86_64-linux-gnu- -Wl,-z,lazy -Wl,-z,now -Wl,-z,force-ibt,-z,ibtplt
}

@test "PLT stubs are named for each linker on arm64" {
	check_linkers aarch64-linux-gnu- -Wl,-z,lazy -Wl,-z,now -Wl,-z,force-bti,-z,pac-plt
}

@test "the stub of an IFUNC has its name, and the PLT's header has none" {
	cat >pick.c <<-'END'
		static void plain(void) {}
		void *a(void) { return plain; }
		static void fast(void) __attribute__((ifunc("a")));
		void caller(void) { fast(); }
	END
	gcc -shared -fPIC -nostdlib pick.c -o pick.so
	local header stub
	header=$(printf %#x "0x$(objdump -h pick.so | awk '$2 == ".plt" { print $4 }')")
	stub=0x$(objdump -d pick.so | awk '/@plt>:$/ && !/-0x/ { print $1 }' | tail -n 1)
	prints folded pick.so "$header;$stub" <<<"pick.so+$header;fast@plt 1"
}
