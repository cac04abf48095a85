#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only OR MIT
# Symbolizer markup, through llvm-symbolizer.
# shellcheck disable=SC2154

load spool

# file_by_build_id FILE FOLDER
file_by_build_id() {
	local id
	id=$(readelf -n "$1" | awk '/Build ID/ { print $3 }')
	install -D "$1" "$2/.build-id/${id:0:2}/${id:2}.debug"
}

# Reads the file `markup`, and fails on any complaint.
symbolize() {
	run -0 --separate-stderr llvm-symbolizer-19 --filter-markup "$@" <markup
	echo "$output$stderr"
	[[ -z $stderr ]]
}

functions() {
	awk '$1 ~ /^#/ { print $1, ($2 ~ /^0x/ ? $3 : $2) }' <<<"$output" | paste -sd ' '
}

@test "the symbolizer names a stripped program's frames, wherever it was linked" {
	for flags in -shared '-no-pie -nostdlib -Wl,-e,main,-Ttext=0x7000100'; do
		# shellcheck disable=SC2086
		printf 'void %s(void) {}\n' main serve | gcc -w -g $flags -Wl,--build-id -x c - -o full
		strip -o stripped full
		file_by_build_id full debug
		echo "3|0|0|1||$(nm full | awk '/ T (main|serve)$/ { print "0x" $1 }' | paste -sd ';')" |
			write_spool --no-names stackpulse.spool "$PWD/stripped"
		rm stripped
		for format in markup markup-all; do
			spctl report -f $format -o markup
			[[ $(grep -c '^{{{bt:' markup) == 2 ]]
			symbolize --debug-file-directory=debug
			[[ $(functions) == '#0 serve #1 main' && $output == *'3 samples'*'<stdin>:2'* ]]
		done
	done
}

@test "frames that the symbolizer cannot look up are text" {
	spool <<<'1|5|0|1||jit:script;main;vdso:0x900;kernel:0x10'
	spctl report -f markup -o markup
	[[ $(grep '{{{bt' markup) == '{{{bt:2:'*':pc}}}' ]]
	file_by_build_id "$PROGRAM" debug
	symbolize --debug-file-directory=debug
	[[ $(functions) == '#0 [kernel]+0x10_[k] #1 '*' #2 main #3 script #4 [incomplete:' ]]

	gcc -shared -Wl,--build-id=none -x c - -o anonymous <<<'void plain(void) {}'
	write_spool stackpulse.spool anonymous <<<'1|0|0|1||plain'
	spctl report -f markup-all -o markup
	symbolize
	[[ $(functions) == '#0 plain' ]]
}

@test "the system's files are text, unless a --debug-dir has their debug file" {
	write_spool stackpulse.spool /usr/bin/env <<<'1|0|0|1||0x2400'
	spctl report -f markup -o markup
	symbolize
	[[ $(functions) == '#0 '?* && $output == *"1 of these, the system's own, are text"* ]]

	file_by_build_id /usr/bin/env debug
	for options in '-f markup --debug-dir debug' '-f markup-all'; do
		# shellcheck disable=SC2086
		spctl report $options -o markup
		[[ $(grep -c '^{{{bt:' markup) == 1 ]]
		symbolize --debug-file-directory=debug
	done
}

@test "no label, name, path or option can inject an element" {
	local evil='{{{reset}}}{{{{{bt:0:0x1}}}'
	cp "$PROGRAM" "a:b$evil"
	write_spool --event "$evil" stackpulse.spool "$PWD/a:b$evil" <<<"1|0|0|1|$evil=%0a$evil|main;jit:$evil"
	for format in markup markup-all; do
		spctl report -f $format -g "$evil,@exe" -w "@comm!=$evil" -o markup
		[[ $(grep -F '{{{' markup | grep -cvE '^\{\{\{(module|mmap|bt):[^{}]*\}\}\}$') == 1 ]]
		file_by_build_id "$PROGRAM" debug
		symbolize --debug-file-directory=debug
		[[ $(functions) == '#0 {{\x7breset}}}{{\x7b{{bt:0:0x1}}} #1 main' ]]
	done
}
