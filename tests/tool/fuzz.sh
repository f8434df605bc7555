#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A short libFuzzer run over the parsers, under ASan and UBSan. FUZZ_RUNS makes it longer.
. "$(dirname "$0")/lib.sh"

FUZZER=$TOP/build/nvmeqos-fuzz

# As one translation unit, which takes a fraction of the time.
build_fuzzer() {
	local name sources=()
	for name in address changes connect connect_identity error json json_text mark resolve schema \
		schema_table setup_load setup_save text value; do
		sources+=(-include "model/$name.cpp")
	done
	mkdir -p "$TOP/build"
	clang++ -std=c++20 -gline-tables-only -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all \
		-I"$TOP/tools/nvmeqos/src" "${sources[@]}" "$TOP/tools/nvmeqos/tests/fuzz.cpp" -lfmt -o "$FUZZER"
}

# fuzz RUNS: from the seeds in $RUN/corpus.
fuzz() {
	"$FUZZER" -seed=1 -runs="${FUZZ_RUNS:-$1}" -max_len=4200 -artifact_prefix="$TOP/build/" "$RUN/corpus" \
		2>"$RUN/log" || fail "$(tail -n 60 "$RUN/log")"
	grep DONE "$RUN/log"
}

after_case() { rm "$RUN"/corpus/*; }

connect_strings() {
	local base=transport=rdma,nqn=a
	echo "$base,traddr=192.0.2.1,tos=0x68,dscp=af31,ctrl_loss_tmo=-1,discovery" >"$RUN/corpus/1"
	echo "$base,traddr=fe80::1%eth0,hostnqn=$HOST_NQN,dhchap_secret=$KEY" >"$RUN/corpus/2"
	fuzz 10000
}

setup_files() {
	jq -c . "$DATA/target.json" >"$RUN/corpus/1"
	jq -c --arg key "$KEY" '.hosts[0].dhchap.key = $key' "$DATA/nvmetcli.json" >"$RUN/corpus/2"
	echo '{"rules":[{"name":"r","traddr":"::1","read_dscp":"ef"}],"ports":[{"portid":1,"qos":{}}]}' >"$RUN/corpus/3"
	fuzz 3000
}

build_fuzzer
mkdir "$RUN/corpus"
run_case "connect strings" connect_strings
run_case "set-up files" setup_files
