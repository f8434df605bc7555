#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What `make install` puts where, and that the man pages and the completion are the tool's own.
# kernels: 6.12
# other kernels: no
# needs: modules tools
. "$(dirname "$0")/lib.sh"
find_kernel

STAGE="$RUN/a stage"

files() { (cd "$STAGE" && find . ! -type d ! -path '*/man8/*' ! -path '*/doc/*' -printf '%m /%P\n' | LC_ALL=C sort -k2); }

# installs_in PREFIX SYSTEM-DIRECTORY
installs_in() {
	rm -rf "$STAGE"
	(umask 077 && make_in "$STAGE" install PREFIX="$1")
	expect_equal "the files" "$(files)" "$(LC_ALL=C sort -k2 <<-EOF
		644 /lib/modules/$RELEASE/nvmeqos.built-for
		644 /lib/modules/$RELEASE/updates/nvmeqos-host.ko
		644 /lib/modules/$RELEASE/updates/nvmeqos-target.ko
		755 $1/bin/nvmeqos
		755 $1/libexec/nvmeqos/transport
		644 $1/share/bash-completion/completions/nvmeqos
		644 $1/share/nvmeqos/alerts.yml
		644 $1/share/nvmeqos/dashboard.json
		644 $2/systemd/system/nvmeqos-metrics.service
		644 $2/systemd/system/nvmeqos-metrics.timer
		644 $2/modprobe.d/nvmeqos.conf
		644 $2/systemd/system/nvmeqos.service
		644 $2/udev/rules.d/90-nvmeqos.rules
	EOF
	)"
	grep -q "^ExecStart=$1/bin/nvmeqos apply " "$STAGE$2/systemd/system/nvmeqos.service"
	grep -q "RUN+=.$1/bin/nvmeqos pool sync" "$STAGE$2/udev/rules.d/90-nvmeqos.rules"
	grep -q "^install nvme-rdma .* $1/libexec/nvmeqos/transport " "$STAGE$2/modprobe.d/nvmeqos.conf"
	expect_equal "unfilled names" "$(grep -rIlE "@[A-Z]+@|$STAGE" "$STAGE" || true)" ''
}

uninstalls() {
	installs_in /opt/qos /etc
	echo '{}' >"$STAGE/etc/nvmeqos/config.json"
	make_in "$STAGE" uninstall PREFIX=/opt/qos
	expect_equal "what is left" "$(cd "$STAGE" && find . ! -type d -o -name '*nvmeqos*' | paste -sd' ')" \
		'./etc/nvmeqos ./etc/nvmeqos/config.json'
}

bad_prefix() {
	expect_failure 'PREFIX must be an absolute path' make_in "$RUN/none" uninstall PREFIX='/opt/a b'
	expect_failure 'PREFIX must be an absolute path' make_in "$RUN/none" uninstall PREFIX=usr
}

# completions WORD...: what Tab offers for the last word.
completions() {
	local COMP_WORDS=("$TOP/build/nvmeqos" "$@") COMP_CWORD=$# COMPREPLY=()
	. "$TOP/dist/completion.bash"
	_nvmeqos "${COMP_WORDS[0]}" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
	echo "${COMPREPLY[*]}"
}

# The names come from the source, so a change in the layout of --help cannot hide one.
all_commands() { grep -rhoP '\.name = "\K[a-z ]+(?=",$)' "$TOP/tools/nvmeqos/src/cmd"; }

# documented WORD...: each option of its help is in its man page and is offered.
documented() {
	local name="$*" page text offered option
	page=$STAGE/usr/local/share/man/man8/nvmeqos-${name// /-}.8
	text=$(groff -man -ww -Tascii -P-cbou -rLL=300n "$page" 2>&1)
	[[ $text != *warning* ]] || fail "$page: $text"
	expect_match "$page" "$text" "SYNOPSIS.*nvmeqos $name .*OPTIONS.*EXAMPLE.*nvmeqos $name"
	offered=$(completions "$@" -)
	for option in $("$TOP/build/nvmeqos" "$@" --help | grep -oP '(^  |,)\K--?[\w-]+'); do
		expect_match "$page" "$text" " ${option}[, "$'\n]'
		expect_match "the completions of $name" " $offered " " $option "
	done
	expect_match "the commands offered" " $(completions "${@:1:$#-1}" '') " " ${!#} "
	grep -q "^\\.BR nvmeqos-$1 (8)" "${page%/*}/nvmeqos.8"
}

every_command() {
	local words count=0
	while read -ra words; do
		documented "${words[@]}"
		count=$((count + 1))
	done < <(all_commands)
	((count >= 20)) || fail "found only $count commands in the source"
}

completes() {
	expect_equal "cla" "$(completions cla)" class
	expect_equal "class" "$(completions --root /tmp class '')" 'list remove set show'
	expect_equal "--max-r" "$(completions class set set --max-r)" --max-read-bps
	expect_equal "a value" "$(completions port set 1 --tos -)" ''
	expect_equal "after a flag" "$(completions apply --prune --dr)" --dry-run
}

packaging_agrees() {
	local package
	expect_equal "the version" "$("$TOP/build/nvmeqos" --version)" "$(sed 's/[()]//g; s/ [a-z]*;.*//; q' "$TOP/debian/changelog")"
	while read -r package; do
		grep -qxF " $package," "$TOP/debian/control" || fail "debian/control does not build-depend on $package"
	done < <(awk '$2 == "tools" && $1 != "g++" { print $1 }' "$TOP/scripts/packages.txt")
}

run_case "make install honours DESTDIR and PREFIX" installs_in /usr/local /usr/local/lib
run_case "each command and option has its man page and its completion" every_command
run_case "completion follows the command line" completes
run_case "make uninstall leaves only the operator's file" uninstalls
run_case "a PREFIX that a unit could not hold is refused" bad_prefix
run_case "debian/ has the tool's version and libraries" packaging_agrees
