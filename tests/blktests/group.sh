#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The nvmeqos group without blktests. A test that would be skipped fails here.
# kernels: debug
# soak: 6.12
# other kernels: yes
VM_CPUS=${VM_CPUS:-1}
. "$(dirname "$0")/../vm/lib.sh"

prepare() { # runs in the guest
	ln -s "$TOP/tests/blktests" tests
	mkdir common
	: >common/rc
	load_checksums
}

_register_test_cleanup() { CLEANUP=$1; }

# In the guest: what ./check does for one test, in a shell as lenient as its own.
check_one() {
	local TEST_NAME=$1 FULL=/tmp/full TMPDIR=/tmp/test.$BASHPID CLEANUP=: SKIP_REASONS=() status
	set +eEu +o pipefail
	trap - ERR
	mkdir "$TMPDIR"
	: >"$FULL"
	# shellcheck source=/dev/null
	. "tests/$TEST_NAME"
	group_requires
	if declare -F requires >/dev/null; then requires; fi
	((${#SKIP_REASONS[@]} == 0)) || fail "not run: ${SKIP_REASONS[*]}"

	{ test; } >/tmp/output 2>&1
	status=$?
	"$CLEANUP"
	diff -u "tests/$TEST_NAME.out" /tmp/output >&2 || fail "$(<"$FULL")"
	((${#SKIP_REASONS[@]} == 0)) || fail "not run: ${SKIP_REASONS[*]}"
	return "$status"
}

boot host
on host prepare
for file in "$TOP"/tests/blktests/nvmeqos/[0-9][0-9][0-9]; do
	name=nvmeqos/${file##*/}
	run_case "$name: $(sed -n 's/^DESCRIPTION="\(.*\)"$/\1/p' "$file")" on host check_one "$name"
done
