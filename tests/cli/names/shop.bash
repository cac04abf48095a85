# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=bash disable=SC2034
# What the tests of names share.

unset DEBUGINFOD_URLS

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

build_id_of() {
	readelf -n "$1" | awk '/Build ID/ { print $3 }'
}

# in_tree DIR FILE: prints, and makes room for, the path of FILE's debug file in a .build-id tree.
in_tree() {
	local id
	id=$(build_id_of "$2")
	mkdir -p "$1/.build-id/${id:0:2}"
	echo "$1/.build-id/${id:0:2}/${id:2}.debug"
}

# Moves all but the dynamic symbols of shop.so to shop.debug, and sets $spot.
split_shop() {
	spot=$(address_of shop.so spot)
	objcopy --only-keep-debug shop.so shop.debug
	strip shop.so
}
