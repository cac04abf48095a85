#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only OR MIT
# spctl annotate: shares by line and instruction, where sources come from, and which are refused.
# shellcheck disable=SC2154

load spool

write_source() {
	mkdir -p src
	cat >src/cart.c <<-'END'
		__attribute__((noinline)) int lookup(volatile int *key) { return *key; }
		static inline int tax(int price, int rate)
		{
			return price / rate;
		}
		int total(int *prices, int rate)
		{
			int price = lookup(prices);
			return tax(price, rate) + 7;
		}
	END
	touch -d '1 hour ago' src/cart.c
}

# address_of MNEMONICS: of the first such instruction in total().
address_of() {
	"${OBJDUMP:-objdump}" -d --no-show-raw-insn --disassemble=total cart.so |
		awk -v pattern="^($1)$" '$2 ~ pattern { sub(":", "", $1); print "0x" $1; exit }'
}

# record COMPILER...: 60 samples at the division, 30 under the call, and 10 at the return.
record() {
	write_source
	"$@" -O1 -shared -nostdlib -fPIC -Wl,--build-id,-Bsymbolic src/cart.c -o cart.so
	divide=$(address_of 'idiv|sdiv')
	write_spool stackpulse.spool "$PWD/cart.so" <<-END
		60|0|0|1|tenant=acme|$divide
		30|0|0|1|tenant=other|$(address_of 'call|bl');lookup
		10|0|0|1|tenant=other|$(address_of ret)
	END
}

state() {
	spctl annotate total --json "$@" | jq -r '.groups[0].function.files[0].state'
}

# script_spool PATH: one sample on the first line of a script.
script_spool() {
	spool <<<"1|0|0|1||jit:run@$1@1"
}

@test "each line has its share of the function, with calls and inlined code" {
	record gcc -g
	prints spctl annotate total <<-END
		100 ms of CPU time in 100 samples of cpu-clock, over 0.10 s

		total: 100 ms, of which 10.0 ms in its own code

		$PWD/src/cart.c, in $PWD/cart.so
		  Share      Self   Line
		                       6  int total(int *prices, int rate)
		                       7  {
		  30.0%                8  int price = lookup(prices);
		  60.0%                9  return tax(price, rate) + 7;
		                         |  60.0%  inlined tax, cart.c:4  return price / rate;
		  10.0%   10.0 ms     10  }
	END
	(cd / && spctl annotate TAX "$BATS_TEST_TMPDIR") | grep -E '^ 100.0% +60.0 ms +4 +return price / rate;$'
}

@test "the filters and groups of report hold" {
	record gcc -g
	spctl annotate total --where tenant=other | grep -E '^  75.0% +8 '
	spctl annotate total --ignore lookup --to 0.06s | grep -E '^ 100.0% +9 '
	[[ $(spctl annotate total -g tenant --json |
		jq -c '[.groups[] | [.keys.tenant, (.function.files[0].lines | max_by(.total) | .line, .percent)]]') == \
		'[["acme",9,100],["other",8,75]]' ]]
	fails 1 "no function 'lookup' is in the samples of tenant=acme" spctl annotate lookup -w tenant=acme
	fails 1 "similar names are 'lookup'" spctl annotate look
	fails 2 'say which function' spctl annotate
}

@test "a recursion counts once, at its innermost frame" {
	record gcc -g
	write_spool stackpulse.spool "$PWD/cart.so" <<<"5|0|0|1||$(address_of call);$divide"
	[[ $(spctl annotate total --json | jq -c '[.groups[0].function.files[0].lines[] | select(.total > 0) | .line]') == '[9]' ]]
}

@test "instructions are those of objdump, on x86-64 and arm64" {
	for target in x86_64 aarch64; do
		OBJDUMP=$target-linux-gnu-objdump
		record $target-linux-gnu-gcc -g
		run -0 spctl annotate total --instructions
		echo "$output"
		[[ $output == *'int price = lookup'*'|  30.0%  '*' <lookup>'*'return tax('*'inlined tax, cart.c:4'*"|  60.0%    ${divide#0x}:  "[is]div* ]]
		diff <(spctl annotate total -i --json | jq -r '.. | .address? // empty' | sort) \
			<($OBJDUMP -d --disassemble=total cart.so | awk -F '[:\t]+' 'NF > 2 { sub(/^ */, "0x", $1); print $1 }' | sort)
	done
}

@test "without source it shows instructions, and without those, lines" {
	record gcc
	run -0 spctl annotate total
	[[ $output == *'build with -g'*"  60.0%   60.0 ms  ${divide#0x}:  idiv"* ]]
	record gcc -g
	rm -r src
	run -0 spctl annotate total
	[[ $output == *'cart.c was not found'*'cart.c:9, inlined tax, cart.c:4'*'60.0%'*idiv* ]]
	mkdir kept && mv cart.so kept
	spctl annotate total --debug-dir kept | grep '60.0%.*idiv'
	run -0 spctl annotate total
	[[ $output == *'no instructions for'*'recorded build ID'*'60.0%                9'* ]]
}

@test "a frame without a name is shown in its instruction, also as a caller" {
	record gcc -fvisibility=hidden
	inside_call=$(printf '%#x' $(($(address_of call) + 4)))
	strip cart.so
	write_spool stackpulse.spool "$PWD/cart.so" <<<"1|0|0|1||$inside_call;$divide"
	spctl annotate "cart.so+$inside_call" | grep -E '^ 100.0% +[0-9a-f]+:  call '
}

@test "a binary without a build ID is known by its size and age" {
	record gcc -g
	gcc -g -O1 -shared -nostdlib -fPIC -Wl,--build-id=none src/cart.c -o cart.so
	write_spool --start $((EPOCHSECONDS + 10)) stackpulse.spool "$PWD/cart.so" <<<"1|0|0|1||$(address_of idiv)"
	[[ $(spctl annotate total -i) == *'only its size and age'*'| 100.0% '*idiv* ]]
	touch -d '1 hour' cart.so
	[[ $(spctl annotate total -i) == *'no instructions for'*'has changed since'* ]]
	gcc -g -O0 -shared -nostdlib -fPIC -Wl,--build-id=none src/cart.c -o cart.so
	[[ $(spctl annotate total -i) == *'no instructions for'* ]]
}

@test "frames without machine code show their source" {
	printf '\xef\xbb\xbfclass Basket:\r\n\tdef total(self):\r\n\t\treturn "\033[2J"\r\n' >shop.py
	spool <<<"3|0|0|1||main;jit:Basket.total@$PWD/shop.py@3"
	run -0 spctl annotate total -i
	[[ $output == *'only its lines'*'1  class Basket:'$'\n'*' 100.0%   3.00 ms      3                  return "\x1b[2J"' ]]
}

@test "a long function keeps the lines around its samples" {
	seq -f 'line %g' 500 >long.py
	spool <<-END
		99|0|0|1||jit:run@$PWD/long.py@10
		1|0|0|1||jit:run@$PWD/long.py@400
	END
	[[ $(spctl annotate run) == *'line 13'$'\n'*'...'$'\n'*'line 397'* && $(spctl annotate run | grep -c ' line ') == 14 ]]
	[[ $(spctl annotate run --min-percent 5 | grep -c ' line ') == 7 ]]
	spctl annotate run --min-percent 0 | grep 'line 200$'
}

@test "sources come from a mapping, a folder or debuginfod" {
	record clang -g -fdebug-prefix-map="$PWD"=/build/app
	mkdir elsewhere && mv src elsewhere
	[[ $(state) == missing && $(state --source-map /build/ap=elsewhere) == missing ]]
	[[ $(state --source-map /build/app/=elsewhere) == verified && $(state --source-dir elsewhere/src) == verified ]]
	[[ $(HOME=$PWD state --source-map '/build/app=~/elsewhere') == verified ]]
	fails 2 'takes OLD=NEW' spctl annotate total --source-map elsewhere
	fails 2 'is no folder' spctl annotate total --source-dir absent

	served=served/buildid/$(readelf -n cart.so | awk '/Build ID/ { print $3 }')
	mkdir -p "$served/source/build" && mv elsewhere "$served/source/build/app"
	cp cart.so "$served/debuginfo" && mv cart.so "$served/executable"
	export DEBUGINFOD_URLS=file://$PWD/served DEBUGINFOD_CACHE_PATH=$PWD/cache
	[[ $(state) == verified && $(spctl annotate total -i) == *'return tax('*idiv* ]]
}

@test "a file that is not the one compiled is flagged" {
	record clang -g
	cp -r src original
	sed -i 's/7/8/' src/cart.c && touch -d '1 hour ago' src/cart.c
	spctl annotate total | grep '^Warning: .*/src/cart.c is not the file that was compiled, since its checksum'
	[[ $(state --source-dir src --source-dir original) == verified ]]
	record gcc -g
	[[ $(state) == unverified && $(spctl annotate total) != *Warning* ]]
	touch -d '1 minute' src/cart.c
	spctl annotate total | grep '^Warning: .*changed after the binary was built'
	echo 'int x;' >src/cart.c
	spctl annotate total | grep '^Warning: .*is not the file that was compiled, since it is too short'
}

@test "a recording cannot have just any file shown" {
	refused() {
		script_spool "$PWD/$1"
		run -0 timeout 10 spctl annotate run "${@:3}"
		echo "$output"
		[[ $output == *"$2"* && $output != *hunter2* ]]
	}
	echo hunter2 | tee passwords private.py >/dev/null
	chmod 600 private.py
	ln -s passwords link.c
	mkfifo pipe.c
	truncate -s 17M large.c
	mkdir named && ln -s ../private.py named/link.py
	refused passwords 'not that of a source file' --source-dir .
	refused link.c 'not that of a source file'
	refused pipe.c 'no file that you may read'
	refused large.c 'larger than 16 MiB'
	refused named/link.py 'not everybody may read it' --source-dir named
	refused named/../private.py 'not everybody may read it' --source-map "$PWD/named=named"
	spctl annotate run --source-dir . | grep hunter2
}

@test "root opens sources with the rights of the recording's owner" {
	((EUID == 0)) || skip 'it needs root'
	mkdir -m 700 closed
	echo hunter2 >closed/settings.py
	script_spool "$PWD/closed/settings.py"
	spctl annotate run | grep hunter2
	chown nobody stackpulse.spool
	run -0 spctl annotate run
	[[ $output == *"the recording's owner may not read it"* && $output != *hunter2* ]]
	spctl annotate run --source-dir closed | grep hunter2
}
