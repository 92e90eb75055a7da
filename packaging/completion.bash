# SPDX-License-Identifier: GPL-2.0-only
# Bash completion for `perf fnmetric` and `perf-fnmetric`. The words come from the program's help.
# shellcheck shell=bash

# $1 is the position of the subcommand. Where nothing is offered, bash completes file names.
_perf_fnmetric_from() {
	local current=${COMP_WORDS[COMP_CWORD]} offered=''

	if ((COMP_CWORD == $1)); then
		offered=$(perf-fnmetric --help 2>/dev/null | sed -n 's/^  \([a-z]\+\) .*/\1/p')
	elif [[ $current == -* ]]; then
		offered=$(perf-fnmetric "${COMP_WORDS[$1]}" --usage 2>/dev/null |
			grep -o -- '\[--[a-z0-9-]*' | cut -c2-)
	fi
	mapfile -t COMPREPLY < <(compgen -W "$offered" -- "$current")
}

_perf_fnmetric() {
	_perf_fnmetric_from 1
}

_perf_with_fnmetric() {
	if ((COMP_CWORD > 1)) && [[ ${COMP_WORDS[1]} == fnmetric ]]; then
		_perf_fnmetric_from 2
		return
	fi
	# perf's own completion takes the command over as it loads.
	if ! declare -F _perf >/dev/null && declare -F _completion_loader >/dev/null; then
		_completion_loader perf
		complete -o bashdefault -o default -F _perf_with_fnmetric perf
	fi
	if declare -F _perf >/dev/null; then
		compopt -o nospace 2>/dev/null
		_perf "$@"
	fi
	if ((COMP_CWORD == 1)) && [[ fnmetric == "${COMP_WORDS[1]}"* ]]; then
		COMPREPLY+=('fnmetric ')
		compopt -o nospace 2>/dev/null
	fi
}

complete -o bashdefault -o default -F _perf_fnmetric perf-fnmetric
complete -o bashdefault -o default -F _perf_with_fnmetric perf
