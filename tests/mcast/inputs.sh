#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Bad options, and a short libFuzzer run over what comes from the network. FUZZ_RUNS makes it longer.
# needs: tools
. "$(dirname "$0")/../tool/lib.sh"

bad_options() {
	local group
	refused 2 '--group: is required' discover
	for group in 192.0.2.1 2001:db8::1 239.1.1 ff02::1%eth0 name; do
		refused 2 'is not a multicast address' discover --group "$group"
	done
	refused 2 --seconds discover --group 239.1.1.1 --seconds 0
	refused 2 "own devices" discover --group 239.1.1.1
	refused 2 --pkey mcast check --pkey 0
	refused 2 "own devices" mcast check
}

# seed NAME HEX...
seed() { perl -e 'print pack "H*", join "", @ARGV' "${@:2}" >"$RUN/corpus/$1"; }

from_the_network() {
	local zeros=00000000000000000000000000000000
	build_fuzzer mcast_fuzz base/{address,error,text} multicast/{announcement,mcast_group}
	seed ipv4 4e514f53 01010003 0011 0007 1144 6002 c0000202 "${zeros:8}"
	seed ipv6 4e514f53 01020002 0000 0001 1144 0001 fe800000 "${zeros:10}" 01
	seed groups ff12401bffff000000000000ffffffff "$zeros" 00000b1bc0008300ffff8392 "${zeros:8}" \
		ff12401bffff0000000000000fff2c14 "$zeros" 00000b1bc0018400ffff8392 "${zeros:8}"
	fuzz 20000 256
}

root_case "bad options are refused" bad_options
run_case "announcements and group tables survive fuzzing" from_the_network
