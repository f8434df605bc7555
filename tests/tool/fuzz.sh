#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A short libFuzzer run over the parsers, under ASan and UBSan. FUZZ_RUNS makes it longer.
. "$(dirname "$0")/lib.sh"

after_case() { rm "$RUN"/corpus/*; }

connect_strings() {
	local base=transport=rdma,nqn=a
	echo "$base,traddr=192.0.2.1,tos=0x68,dscp=af31,ctrl_loss_tmo=-1,discovery" >"$RUN/corpus/1"
	echo "$base,traddr=fe80::1%eth0,hostnqn=$HOST_NQN,dhchap_secret=$KEY" >"$RUN/corpus/2"
	fuzz 10000 4200
}

setup_files() {
	jq -c . "$DATA/target.json" >"$RUN/corpus/1"
	jq -c --arg key "$KEY" '.hosts[0].dhchap.key = $key' "$DATA/nvmetcli.json" >"$RUN/corpus/2"
	echo '{"rules":[{"name":"r","traddr":"::1","read_dscp":"ef"}],"ports":[{"portid":1,"qos":{}}]}' >"$RUN/corpus/3"
	echo '{"pools":[{"name":"p","disks":["/dev/a"]}],"classes":[{"name":"c","per":"host","namespaces":["1@a"]}]}' >"$RUN/corpus/4"
	fuzz 3000 4200
}

build_fuzzer fuzz base/{address,error,json,mark,text,value} connect/connect{,_identity,_words} \
	setup/{changes,resolve,schema,schema_table,setup_load,setup_save}
run_case "connect strings" connect_strings
run_case "set-up files" setup_files
