#compdef spctl
# SPDX-License-Identifier: GPL-2.0-only OR MIT

local -a subcommands=(
	'record:run a command and profile it'
	'attach:profile running processes'
	'report:show or export a recording'
	'info:say what was recorded, and what is missing and why'
	'doctor:check the installation'
)
local -a help=('(- : *)'{-h,--help}'[show the options]')
local -a sampling=(
	'(-o --output)'{-o+,--output=}'[where to write the recording]:file:_files'
	'(-F --frequency)'{-F+,--frequency=}'[samples a second on each CPU]:hertz: '
	'(-e --event)'{-e+,--event=}'[what to count]:event:(cycles cpu-clock)'
	'(-d --duration)'{-d+,--duration=}'[stop after this long]:time, such as 10s: '
	'--no-children[leave out child processes]'
	'--no-symbolize[store no names]'
	'--stack-size=[the most stack to copy for a sample]:size, such as 128K: '
	'--ring-size=[the buffer of each CPU]:size, such as 8M: '
)

if ((CURRENT == 2)) || [[ $words[2] == help ]]; then
	_describe command subcommands || compadd -- --help --version
	return
fi

shift words
((CURRENT--))
case $words[1] in
record)
	local dashes=$words[(ie)--]
	if ((dashes < CURRENT)); then
		shift dashes words
		((CURRENT -= dashes))
		_normal
	else
		_arguments $help $sampling
	fi
	;;
attach)
	_arguments $help $sampling \
		'*'{-p+,--pid=}'[the processes to profile]:process:_sequence _pids' \
		'--device-fd=[steer the capture behind this descriptor]:descriptor:_file_descriptors'
	;;
report)
	_arguments $help \
		'(-f --format)'{-f+,--format=}'[how to show it]:format:(tree top folded pprof)' \
		'(-o --output)'{-o+,--output=}'[write to a file]:file:_files' \
		'*'{-g+,--group-by=}'[split by these keys]:key:_sequence compadd - @pid @tid @comm @exe @cpu' \
		'*'{-w+,--where=}'[keep only these samples]:KEY=VALUE: ' \
		':spool:_files'
	;;
info)
	_arguments $help '--json[print one JSON object]' ':spool:_files'
	;;
doctor)
	_arguments $help
	;;
esac
