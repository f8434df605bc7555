# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Bash completion for nvmeqos. It reads commands and options from the program's --help.

# _nvmeqos_names SECTION: the names that the help on standard input lists there.
_nvmeqos_names() { sed -En "/^$1:/,/^\$/ s/^  ([^ ]+).*/\\1/p" | tr , '\n'; }

_nvmeqos() {
	local program=${1/#\~/$HOME} current=$2 previous=$3 word help section=Subcommands path=()
	help=$("$program" --help 2>/dev/null) || return
	for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
		if _nvmeqos_names Subcommands <<<"$help" | grep -qxF -- "$word"; then
			path+=("$word")
			help=$("$program" "${path[@]}" --help)
		fi
	done
	COMPREPLY=()
	# An option's value, like any other argument, is left to the shell's file names.
	[[ $previous =~ ^-[-_[:alnum:]]+$ ]] && grep -qE -- "^  ([^ ]+,)?$previous(,[^ ]+)? [^ ]" <<<"$help" && return
	[[ $current != -* ]] || section=Options
	mapfile -t COMPREPLY < <(compgen -W "$(_nvmeqos_names "$section" <<<"$help")" -- "$current")
	return 0
}

complete -o default -F _nvmeqos nvmeqos
