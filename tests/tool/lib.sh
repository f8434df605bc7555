# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
# For the tool's tests.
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

# On the directory from new_root if there is one, or else in the guest.
tool() {
	if [[ ${ROOT-} == "$RUN"/* ]]; then "$TOP/build/nvmeqos" --root "$ROOT" "$@"; else on host nvmeqos "$@"; fi
}

# exits STATUS ARGUMENT...: the tool exits so. Leaves what it printed in OUT and ERR.
exits() {
	local status=0 errors=$RUN/stderr.$BASHPID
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

# build_fuzzer TARGET MODEL-FILE...: as one translation unit, which takes a fraction of the time.
build_fuzzer() {
	local name sources=()
	for name in "${@:2}"; do
		sources+=(-include "model/$name.cpp")
	done
	FUZZER=$TOP/build/nvmeqos-$1
	mkdir -p "$TOP/build" "$RUN/corpus"
	clang++ -std=c++20 -gline-tables-only -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all \
		-I"$TOP/tools/nvmeqos/src" -I"$TOP/kmod/common" "${sources[@]}" \
		"$TOP/tools/nvmeqos/tests/$1.cpp" -lfmt -lresolv -o "$FUZZER"
}

# fuzz RUNS LONGEST-INPUT: from the seeds in $RUN/corpus. FUZZ_RUNS replaces the number of runs.
fuzz() {
	"$FUZZER" -seed=1 -runs="${FUZZ_RUNS:-$1}" -max_len="$2" -artifact_prefix="$TOP/build/" "$RUN/corpus" \
		2>"$RUN/log" || fail "$(tail -n 60 "$RUN/log")"
	grep DONE "$RUN/log"
}

# Unpacked, because installing the package would start a Prometheus server.
unpack_promtool() {
	apt-get -qq download prometheus
	dpkg-deb --fsys-tarfile prometheus_*.deb | tar -x --strip-components=3 ./usr/bin/promtool
	rm prometheus_*.deb
}

promtool() {
	cached promtool unpack_promtool
	"$CACHE/promtool/promtool" "$@"
}

# root_case NAME COMMAND...: a case with a root of its own.
root_case() {
	new_root
	run_case "$@"
}
