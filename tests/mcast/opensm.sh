#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The kernel's join record, and `nvmeqos mcast check`, against OpenSM on a simulated subnet.
# needs: tools
. "$(dirname "$0")/../vm/lib.sh"

# The simulator's sockets have abstract names, which this makes the test's own.
export IBSIM_SOCKNAME=${RUN##*/}
unset IBSIM_SERVER_NAME IBSIM_SERVER_PORT SIM_HOST
# Given this, OpenSM cannot take a real port by mistake.
SM_PORT_GUID=0x100001

# Unpacked, as installing it would start a subnet manager on this machine's real ports.
unpack_opensm() {
	apt-get -qq -o APT::Sandbox::User="$(id -un)" download opensm
	dpkg-deb -x ./*.deb .
	rm ./*.deb
}

# at NODE COMMAND...: each leaves a directory of make-believe sysfs files in the current one.
at() { SIM_HOST=$1 timeout 120 ibsim-run "${@:2}"; }

mgid() { echo "ff12:401b:$1::fff:2c14"; }

# expect_join NODE ours|ipoib|small P_KEY ANSWER
expect_join() {
	local answer
	answer=$(at "$1" ./sa_join "$2" "$3" "$(mgid "$3")" 2>errors) || fail "$(<errors)"
	expect_equal "the $2 join of $1" "$answer" "$4"
}

# check STATUS [OPTION...]: leaves what it printed in the files out and errors.
check() {
	local status=0
	at host "$TOP/build/nvmeqos" mcast check --device ibsim0 "${@:2}" >out 2>errors || status=$?
	((status == $1)) || fail "mcast check ${*:2}: status $status, not $1"$'\n'"$(cat out errors)"
}

expect_fine() {
	check 0 --pkey "0x$1" --json
	expect_equal "the groups" "$(jq -c '[.groups[] | [.ipv4, .mtu, .sl, .qkey, .verdict]]' out)" \
		'[["239.255.44.20",1024,1,4660,"fine"],[null,1024,1,4660,"broadcast"]]'
}

we_are_first() {
	expect_join target ours 8001 "joined mtu 1024"
	expect_join host ipoib 8001 "joined mtu 1024"
	expect_fine 8001
}

ipoib_is_first() {
	expect_join host ipoib 8002 "joined mtu 1024"
	expect_join target ours 8002 "joined mtu 1024"
	expect_fine 8002
}

small_mask() {
	expect_join target small 8003 "joined mtu 2048"
	expect_join host ipoib 8003 "refused 0x200"
	check 1
	expect_match "the table" "$(<out)" "0x8003 +$(mgid 8003) +2048 [^"$'\n'"]* locks IPoIB out"
	expect_equal "the findings" "$(grep -c differs errors)" 1
	expect_match "the finding" "$(<errors)" "$(mgid 8003) \(239.255.44.20\).*mtu is 2048, not 1024"
}

refusals() {
	check 0 --pkey 4
	expect_match "no IPoIB" "$(<errors)" "0x8004 has no IPoIB broadcast group"
	check 1 --pkey 9
	expect_match "a foreign partition" "$(<errors)" "is not in partition 0x0009"
	check 1 --port 7
	expect_match "a missing port" "$(<errors)" "no InfiniBand port 7"
	check 2 --pkey 0x10000
}

no_answer() {
	kill -STOP "$sm"
	check 1 --pkey 1
	expect_match "the message" "$(<errors)" "does not answer"
}

version=$(dpkg-query -W -f '${Version}' libopensm9)
cached "opensm-$version" unpack_opensm
cd "$RUN"
cc -O1 -Wall -Wextra -Werror -o sa_join "$TOP/tests/mcast/sa_join.c" -libumad

{
	printf 'Hca 1 "%s"\n[1] "switch"[%d]\n\n' sm 1 target 2 host 3
	echo 'Switch 4 "switch"'
	printf '[%d] "%s"[1]\n' 1 sm 2 target 3 host
} >subnet
# The simulator cuts a table after three records, so each case has its own partition.
{
	echo 'Default=0x7fff, ipoib : ALL=full;'
	printf 'p%d=%d, ipoib, mtu=3, sl=1, Q_Key=0x1234 : ALL=full;\n' 1 1 2 2 3 3
	echo 'plain=4 : ALL=full;'
} >partitions

ibsim -s -n subnet >ibsim.console 2>&1 &
simulator=$!
# The harness's handler wants the status that the test ended with.
trap 'status=$?; kill -KILL "$simulator" ${sm-} || true; set +e; trap - ERR; (exit "$status"); on_exit' EXIT
wait_for 60 grep -q "@$IBSIM_SOCKNAME:ctl" /proc/net/unix

SIM_HOST=sm OSM_TMP_DIR=$RUN OSM_CACHE_DIR=$RUN ibsim-run "$CACHE/opensm-$version/usr/sbin/opensm" \
	--config /dev/null --guid "$SM_PORT_GUID" --Pconfig partitions --qos -d 2 \
	--log_file "$RUN/opensm.console" >opensm-output.console 2>&1 &
sm=$!
disown "$simulator" "$sm"
wait_for 120 grep -qs 'SUBNET UP' opensm.console

run_case "we create the group, and IPoIB can join it" we_are_first
run_case "IPoIB creates the group, and we can join it" ipoib_is_first
run_case "a smaller mask locks IPoIB out, and mcast check names the group" small_mask
run_case "mcast check says what it cannot check" refusals
run_case "mcast check gives up on a silent administrator" no_answer
