# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What a test sources: named cases, guests and the verdict. See Documentation/testing.md.
#
# Cases run in subshells, so whatever must outlast one is a file in $RUN.

VM_DIR=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd -P)
. "$VM_DIR/../../scripts/lib.sh"
. "$VM_DIR/common.sh"
. "$VM_DIR/qemu.sh"
. "$VM_DIR/channel.sh"
. "$VM_DIR/console.sh"
. "$VM_DIR/fabric.sh"
. "$VM_DIR/capture.sh"
. "$VM_DIR/optional.sh"

KERNEL=${KERNEL:-6.12}
# Under /tmp whatever TMPDIR says, because a socket's path has a limit of 107 bytes.
RUN=$(mktemp -d /tmp/nvmeqos.XXXXXX)
SHARE=$RUN/share
PCAP=$RUN/cable.pcap
mkdir "$SHARE"

# End the whole test, from however deep in subshells and conditions.
abort() {
	: >"$RUN/aborted"
	fail "$@"
}

# run_case NAME COMMAND...: a case that fails does not stop the next, unless a kernel is hurt.
run_case() {
	# shellcheck disable=SC2053 # CASE is a pattern
	[[ $1 == *${CASE-}* ]] || return 0
	: >"$RUN/ran-a-case"
	judge "$1" case_body "${@:2}"
}

case_body() {
	mark_consoles
	"$@"
}

# Run a command in a strict subshell, and leave its exit status in STATUS.
attempt() {
	set +e
	trap - ERR
	(
		strict
		"$@"
	)
	STATUS=$?
	strict
}

judge() {
	local name=$1 start=$SECONDS verdict=ok
	shift
	attempt "$@"
	((STATUS == 0)) || verdict='not ok'
	if [[ ! -e $RUN/aborted && $1 == case_body ]] && declare -F after_case >/dev/null; then
		attempt after_case
		((STATUS == 0)) || : >"$RUN/aborted"
	fi
	check_consoles
	[[ -e $RUN/aborted ]] && verdict='not ok'
	if [[ $verdict != ok ]]; then
		: >"$RUN/failed"
		print_consoles
	fi
	echo "$verdict - $name ($((SECONDS - start)) s)"
	[[ ! -e $RUN/aborted ]] || exit 1
}

conclude() {
	local guests
	[[ -e $RUN/ran-a-case ]] || fail "no case ran${CASE:+: none matches CASE=$CASE}"
	mapfile -t guests < <(running_guests)
	if ((${#guests[@]})); then
		mark_consoles
		judge "the modules unload and nothing is reported" on_each "${guests[*]}" final_check
	fi
	[[ ! -e $RUN/failed ]] || exit 1
}

clean_up() {
	local guest
	for guest in $(running_guests); do
		kill_guest "$guest"
	done
	if [[ ${LOGS-} ]]; then
		mkdir -p "$LOGS"
		find "$RUN" -maxdepth 1 \( -name '*.console' -o -name '*.pcap' \) -exec cp -t "$LOGS" {} +
	fi
	! declare -F before_clean_up >/dev/null || before_clean_up
	rm -rf "$RUN"
}

on_exit() {
	STATUS=$?
	if ((STATUS == 0)); then
		attempt conclude
	elif [[ ! -e $RUN/failed ]]; then
		print_consoles
	fi
	clean_up
	exit "$STATUS"
}

strict
trap on_exit EXIT
trap 'exit 130' INT TERM HUP
HARNESS_FUNCTIONS=" $(compgen -A function | tr '\n' ' ')"
