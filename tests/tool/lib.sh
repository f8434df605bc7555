# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
# For the tool's tests. The functions work in a guest too, where there is no $ROOT.
. "$(dirname "${BASH_SOURCE[0]}")/../vm/lib.sh"

DATA=$TOP/tests/tool/data
# "nvmeqos test key, not a secret!!" and its checksum.
KEY=DHHC-1:00:bnZtZXFvcyB0ZXN0IGtleSwgbm90IGEgc2VjcmV0ISGxZO4N:

# A directory that looks like a machine with both modules, a disk and an RDMA device.
new_root() {
	ROOT=$(mktemp -d "$RUN/root.XXXXXX")
	CONFIG=$ROOT/sys/kernel/config
	mkdir -p "$CONFIG"/{nvmet/{hosts,ports,subsystems},nvmeqos_host/rules} \
		"$CONFIG"/nvmeqos_target/{ports,classes/default} "$ROOT"/{dev,sys/class/infiniband/rxe0}
	: >"$ROOT/dev/nullb0"
}

tool() { "$TOP/build/nvmeqos" ${ROOT:+--root "$ROOT"} "$@"; }

# exits STATUS ARGUMENT...: the tool exits so. Leaves what it printed in OUT and ERR.
exits() {
	local status=0 errors=${ROOT:-/tmp/tool}.$BASHPID.stderr
	OUT=$(
		trap - ERR
		tool "${@:2}" 2>"$errors"
	) || status=$?
	ERR=$(<"$errors")
	((status == $1)) || fail "nvmeqos ${*:2}: status $status, not $1"$'\n'"$OUT"$'\n'"$ERR"
}

# refused STATUS REGEX ARGUMENT...: it exits so, with this message.
refused() {
	exits "$1" "${@:3}"
	expect_match "the message of ${*:3}" "$ERR" "$2"
}

# expect_json FILTER EXPECTED: about the last output.
expect_json() { expect_equal "$1" "$(jq -c "$1" <<<"$OUT")" "$2"; }

# Every name and value in the configfs of $ROOT.
config_state() {
	(cd "$CONFIG" && find . -printf '%p %l\n' -type f -exec cat {} \; | sort)
}

# root_case NAME COMMAND...: a case with a root of its own.
root_case() {
	new_root
	run_case "$@"
}
