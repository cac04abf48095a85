#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only OR MIT
# Functions, inlined frames, files and lines agree with llvm-symbolizer's.

load spool
load names/shop

SOURCES=$BATS_TEST_DIRNAME/names

agrees() {
	python3 "$SOURCES/compare.py" 3000 "$@"
}

go_build() {
	GOROOT='' GOFLAGS='' GOCACHE=$BATS_FILE_TMPDIR/go-cache /usr/lib/go-1.19/bin/go build "$@" \
		"$SOURCES/words.go"
}

@test "C from gcc: the C library, with its compressed debug file" {
	local libc id
	libc=$(gcc -print-file-name=libc.so.6)
	id=$(build_id_of "$libc")
	[ -e "/usr/lib/debug/.build-id/${id:0:2}/${id:2}.debug" ] || skip 'libc6-dbg is not installed'
	agrees "$libc"
}

@test "C++ from gcc and from clang in one file, of whose units .debug_aranges lists only gcc's" {
	g++ -O2 -gdwarf-4 -fPIC -Dmain=from_gcc -DTally=Other -c "$SOURCES/words.cc" -o gcc.o
	clang++ -O2 -gdwarf-5 -fPIC -c "$SOURCES/words.cc" -o clang.o
	g++ gcc.o clang.o -o words
	[ "$(readelf --debug-dump=aranges words | grep -c 'Offset into')" = 1 ]
	agrees words
}

@test "Rust, in both manglings" {
	for mangling in v0:_RN legacy:_ZN; do
		RUSTC_BOOTSTRAP=1 /usr/bin/rustc -O -g -Z unstable-options \
			-C symbol-mangling-version=${mangling%:*} "$SOURCES/words.rs"
		nm words | grep " ${mangling#*:}.*5words4main"
		agrees words
	done
}

@test "stripped Go has the frames that its DWARF gave" {
	go_build -o words
	strip words -o stripped
	agrees words stripped
}

@test "stripped Go is named as a PIE from lld, which merges its table and leaves pointers zero" {
	go_build -o words -ldflags '-linkmode=external -extldflags "-fuse-ld=lld -pie -Wl,-z,notext"'
	strip words -o stripped
	objcopy --rename-section .gopclntab=.data.rel.ro stripped
	agrees words stripped
}
