#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only OR MIT
# The manual and the completions keep step with spctl's table of options.

setup() {
	PATH=$STACKPULSE_BUILD:$PATH
	cd "$BATS_TEST_DIRNAME/../.." || return
	commands=$(spctl --help | sed -n '/^Usage:/,$s/^  \([a-z][a-z]*\) .*/\1/p')
	[[ $commands == record*doctor* ]]
}

long_options() {
	grep -oE -- '--[a-z][a-z-]*' | grep -vx -- --help | sort -u
}

options_of() {
	spctl help "$1" | sed -n 's/^  \(-., \)\?\(--[a-z-]*\).*/\2/p' | long_options
}

# The options that have a paragraph in a command's section.
manual_options_of() {
	sed -n "/^.SS $1\$/,/^.S[SH]/{/^.TP/{n;s/\\\\-/-/g;p}}" man/spctl.1 | long_options
}

# bash_offers WORD...: the completions of the last.
bash_offers() {
	# shellcheck disable=SC2016 # the inner shell expands these
	bash -c '
		source /usr/share/bash-completion/bash_completion
		source completion/spctl.bash
		COMP_WORDS=(spctl "$@") COMP_CWORD=$# COMP_LINE="spctl $*" COMP_POINT=${#COMP_LINE}
		_spctl spctl
		printf "%s\n" "${COMPREPLY[@]}"' - "$@"
}

# zsh_describes WORD...: what the completion hands to zsh's helpers.
zsh_describes() {
	# shellcheck disable=SC2016 # zsh expands these
	zsh -f -c '
		_arguments() { print -l -- "$@" }
		_describe() { print -l -- ${(P)2} }
		words=(spctl "$@") CURRENT=$#words
		complete_spctl() { source completion/spctl.zsh }
		complete_spctl' zsh "$@"
}

@test "every command's help has examples before its options" {
	for command in $commands; do
		spctl help "$command" | sed '/Options:/,$d' | grep -A 1 '^Examples:' | grep "spctl $command"
	done
}

@test "the manuals are well formed" {
	mandoc -T lint -W warning man/*
}

@test "the manual has every command and option, and no others" {
	diff <(echo "$commands") <(sed -n 's/^.SS //p' man/spctl.1)
	for command in $commands; do
		diff <(options_of "$command") <({
			manual_options_of "$command"
			[[ $command != attach ]] || manual_options_of record | grep -vxE -- '--user|--itt|--heap-interval'
			[[ $command != top ]] || grep -hxFf <(options_of top) <(manual_options_of record) <(manual_options_of attach)
			[[ $command != annotate ]] || manual_options_of report | grep -vxE -- '--format|--inverted|--interval|--embed-source'
			[[ $command != diff ]] || manual_options_of report | grep -vxE -- '--inverted|--interval|--json|--per|--slower-than'
		} | sort -u)
	done
}

@test "bash completes commands, options and formats" {
	diff <(echo "$commands") <(bash_offers '' | grep -vE '^(help|--)')
	for command in $commands; do
		diff <(options_of "$command") <(bash_offers "$command" -- | long_options)
	done
	spctl help report | grep -F "  $(bash_offers report --format '' | paste -sd , | sed 's/,/, /g')"
	[[ $(bash_offers report --format fo) == folded && $(bash_offers info Makef) == Makefile ]]
}

@test "zsh completes commands, options and formats" {
	diff <(echo "$commands") <(zsh_describes '' | cut -d : -f 1)
	for command in $commands; do
		diff <(options_of "$command") <(zsh_describes "$command" -- | long_options)
	done
	zsh_describes report -- | grep -F "($(spctl help report | sed -n 's/.*=FORMAT *//p' | tr -d ,))"
}

@test "the manual has each option's letter and argument, and each choice" {
	for command in $commands; do
		while IFS='|' read -r name letter _ argument choices _; do
			grep -F -- "${letter:+\`-$letter\`, }\`--$name\`${argument:+ *${argument%%[[=]*}*}" docs/reference/spctl.md >"$BATS_TEST_TMPDIR/rows"
			[[ $name == @(event|spans) ]] || for choice in ${choices//,/}; do
				grep -qF "\`$choice\`" "$BATS_TEST_TMPDIR/rows"
			done
		done < <(spctl --list-options "$command")
	done
}

@test "the reference page is the manual page" {
	scripts/manual-to-markdown <man/spctl.1 | diff docs/reference/spctl.md -
}

@test "the shells complete an option's choices, files, or nothing" {
	[[ $(bash_offers record --unwind c | paste -sd ' ') == 'client compare' ]]
	[[ $(bash_offers report -m w) == wall && $(bash_offers attach --push-ca Makef) == Makefile ]]
	[[ -z $(bash_offers report --from '') && $(bash_offers push --f) != *follow* ]]
	zsh_describes diff -- | grep -x '(-m --metric)-m+\[.*\]:METRIC:(cpu off-cpu wall.*)'
	zsh_describes diff -- | grep -x '\*--debug-dir=\[.*\]:DIR:_files -/'
}
