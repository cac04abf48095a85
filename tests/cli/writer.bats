#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only OR MIT
# libstackpulse-labels as installed: its recipes, its symbols and its cost.
# shellcheck disable=SC2046 # pkg-config prints lists of flags

bats_require_minimum_version 1.5.0

setup_file() {
	export CHECKOUT=$BATS_TEST_DIRNAME/../.. ROOT=$BATS_FILE_TMPDIR/prefix
	export PKG_CONFIG_PATH=$ROOT/lib/pkgconfig LD_LIBRARY_PATH=$ROOT/lib
	export EXAMPLES=$ROOT/share/doc/stackpulse/examples LIBRARY=$ROOT/lib/libstackpulse-labels.so
	env -u MAKEFLAGS make -s -C "$CHECKOUT" install-user PREFIX="$ROOT" DESTDIR="$BATS_FILE_TMPDIR/stage" \
		BUILD="$(realpath --relative-base="$CHECKOUT" "$STACKPULSE_BUILD")"
	mv "$BATS_FILE_TMPDIR/stage$ROOT" "$ROOT"
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
}

serves_alice_and_bob() {
	run -0 "$@"
	[[ $output == $'alice\nbob\nnobody' ]]
}

exports_the_abi() {
	readelf -W --dyn-syms "$1" >symbols
	grep -E ' 4 OBJECT +GLOBAL +DEFAULT +[0-9]+ custom_labels_abi_version' symbols
	grep -E ' 8 TLS +GLOBAL +DEFAULT +[0-9]+ custom_labels_current_set' symbols
}

@test "the C recipe works shared and static, and pkg-config's flags export the ABI" {
	strict=(-std=c99 -pedantic -Wall -Wextra -Wshadow -Wdeclaration-after-statement -Werror -O2)
	cc "${strict[@]}" -o shared "$EXAMPLES/set_labels.c" $(pkg-config --cflags --libs libstackpulse-labels)
	serves_alice_and_bob ./shared
	for linker in bfd gold; do
		cc -O2 -fuse-ld=$linker -Wl,--gc-sections -s -o static "$EXAMPLES/set_labels.c" \
			-Wl,-Bstatic $(pkg-config --static --cflags --libs libstackpulse-labels) -Wl,-Bdynamic
		LD_LIBRARY_PATH='' serves_alice_and_bob ./static
		exports_the_abi static
	done
}

@test "the C++ recipe works" {
	c++ -std=c++11 -pedantic -Wall -Wextra -Wshadow -Werror "$EXAMPLES/set_labels.cc" \
		$(pkg-config --cflags --libs libstackpulse-labels)
	serves_alice_and_bob ./a.out
}

@test "an exception through a function that was run with a label restores it" {
	c++ -x c++ - $(pkg-config --cflags --libs libstackpulse-labels) <<-'END'
		#include <stackpulse/labels.h>
		int main()
		{
			stackpulse::label_guard outer("k", { "\0", 1 });
			try {
				stackpulse_labels_run("k", 1, "inner", 5, [](void *) { throw 1; }, nullptr);
			} catch (int) {
				size_t size;
				return !(outer && stackpulse_labels_get("k", 1, &size) && size == 1);
			}
			return 2;
		}
	END
	./a.out
}

@test "the shared library has the ABI's descriptor, only libc, and the manual's functions" {
	exports_the_abi "$LIBRARY"
	readelf -rW "$LIBRARY" | grep -E 'TLSDESC .* custom_labels_current_set'
	readelf -d "$LIBRARY" >dynamic
	run -1 grep -P 'NEEDED.*\[(?!libc\.|ld-linux)' dynamic
	grep NODELETE dynamic
	nm -D --defined-only "$LIBRARY" | sed -n 's/.* T \(.*\)@@STACKPULSE_LABELS_.*/\1/p' | sort >exported
	grep -E '^[a-z]' "$ROOT/include/stackpulse/labels.h" | grep -v '^static' |
		grep -oE 'stackpulse_[a-z_]+\(' | tr -d '(' | sort | diff exported -
	while read -r function; do
		grep -qF "$function(" "$ROOT/share/man/man3/stackpulse-labels.3"
	done <exported
}

@test "the shared library leaves alone another writer's variable of the same name" {
	echo '__thread long custom_labels_current_set = 1;' >other.c
	cc -rdynamic other.c "$EXAMPLES/set_labels.c" $(pkg-config --cflags --libs libstackpulse-labels)
	serves_alice_and_bob ./a.out
}

@test "a scoped label takes at most 100 instructions" {
	[[ $(uname -m) == x86_64 ]] || skip 'the goal was set on x86-64'
	"$CHECKOUT/tests/bench/label_writer"
}
