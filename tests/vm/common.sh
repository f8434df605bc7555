# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
# Names and assertions that are the same outside and inside the guests.

HOST_IP=192.0.2.1
HOST_IP6=2001:db8::1
TARGET_IP=192.0.2.2
TARGET_IP6=2001:db8::2
NQN=nqn.2014-08.org.example:test
HOST_ID=3c0f6d1e-52a7-4b89-9d04-7e1a2b5c8f60
HOST_NQN=nqn.2014-08.org.nvmexpress:uuid:$HOST_ID

NVMET=/sys/kernel/config/nvmet
QOS_TARGET=/sys/kernel/config/nvmeqos_target
QOS_HOST=/sys/kernel/config/nvmeqos_host

fail() {
	printf '%s\n' "$*" >&2
	exit 1
}

# Stop at the first command that fails, and say which it was.
strict() {
	set -eEuo pipefail
	shopt -s inherit_errexit
	trap 'echo "status $? in ${FUNCNAME[0]:-${0##*/}}: $BASH_COMMAND" >&2' ERR
}

# expect_equal WHAT ACTUAL EXPECTED
expect_equal() { [[ $2 == "$3" ]] || fail "$1: expected '$3', got '$2'"; }

# expect_match WHAT ACTUAL REGEX
expect_match() { [[ $2 =~ $3 ]] || fail "$1: expected a match of '$3', got '$2'"; }

# expect_failure REGEX COMMAND...: the command fails, and its output says why.
expect_failure() {
	local pattern=$1 output status
	shift
	# Not `if` or `||`, under which bash would ignore errors inside the command.
	output=$(
		trap - ERR
		set +e
		(
			set -e
			"$@"
		) 2>&1
		echo ":$?"
	)
	status=${output##*:} output=${output%:*}
	((status)) || fail "expected to fail, but succeeded: $*"
	expect_match "the error from $*" "$output" "$pattern"
}

# Sleep without starting a process, which is slow under emulation.
nap() {
	[[ ${NAP_FD-} ]] || exec {NAP_FD}<> <(:)
	read -rt "$1" -u "$NAP_FD" || true
}

# wait_for SECONDS COMMAND...: retry until the command succeeds.
wait_for() {
	local limit=$1 deadline=$((SECONDS + $1))
	shift
	until "$@"; do
		((SECONDS <= deadline)) || fail "still false after $limit s: $*"
		nap 0.1
	done
}
