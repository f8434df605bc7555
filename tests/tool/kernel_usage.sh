# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034 # lib.sh reads OUT
# A case of kernel.sh: stats and top by class, host, volume, flow and pool.
# The target remembers the flows of earlier cases, so all names here start with "use".

USE=nqn.2026-12.org.example:use
# A host chooses its own NQN, and nvmet takes any text.
ODD_HOST=$USE$'"odd"\\{a=1}\e[2J\xff'
ODD_JSON='"'$USE'\"odd\"\\{a=1}\u001b[2J\ufffd"'

# attach LINK SUBSYSTEM HOST HOST-ID: /tmp/LINK is the disk.
attach() {
	local controller disk
	controller=$(connect "traddr=$HOST_IP" nr_io_queues=1 "nqn=$2" "hostnqn=$3" "hostid=$4")
	disk=$(disk_of "$controller")
	ln -sf "$disk" "/tmp/$1"
}

# two_hosts PREFIX ODD-HOST: both use the quick volume, and the odd one also a volume of 20 ms.
two_hosts() {
	local quick slow
	quick=$(make_disk usequick)
	slow=$(make_disk useslow irqmode=2 completion_nsec=20000000)
	make_port 1 "$HOST_IP"
	make_subsystem "$1-quick" "$quick"
	make_subsystem "$1-slow" "$slow"
	link_port 1 "$1-quick"
	link_port 1 "$1-slow"
	attach quick "$1-quick" "$2" "${HOST_ID%?}2"
	dd if=/dev/zero of=/tmp/quick oflag=direct bs=4k count=7 conv=nocreat status=none
	disconnect_all
	attach quick "$1-quick" "$1-plain" "${HOST_ID%?}1"
	attach slow "$1-slow" "$2" "${HOST_ID%?}2"
	dd if=/dev/zero of=/tmp/quick oflag=direct bs=4k count=30 conv=nocreat status=none
	# One block, with the Access Latency hint "idle".
	nvme io-passthru /tmp/quick -n 1 -o 1 --cdw13=0x10 -w -l 512 -i /dev/zero 2>/dev/null
	dd if=/dev/zero of=/tmp/slow oflag=direct bs=64k count=20 conv=nocreat status=none
}

# expect_rows LIST NAME VALUES EXPECTED: of the rows that belong to this case.
expect_rows() { expect_json ".$1 | map(select(.$2 | test(\"(^|:)use\")) | [$3])" "$4"; }

# It counts writes, because the host itself reads each new disk.
without_classes() {
	exits 0 stats --json --by host --by volume --by flow --by pool
	expect_rows hosts name ".hostnqn == $ODD_JSON, .write_ios, .write_bytes, .flows" \
		'[[true,27,1339392,2],[false,31,123392,1]]'
	expect_rows volumes name '.name, .write_ios, .classes' \
		"[[\"1@$USE-slow\",20,[\"default\"]],[\"1@$USE-quick\",38,[\"default\"]]]"
	expect_rows flows volume '.pool, .write_ios, .hints.idle.bytes, .ceiling_ns + .turn_ns' \
		'[["useslow",20,0,0],["usequick",31,512,0],["usequick",7,0,0]]'
	expect_rows pools name '.name, .write_bytes' '[["useslow",1310720],["usequick",152064]]'
	expect_json '.volumes[] | select(.pools == ["useslow"]) | [.p50_us > 17500, .mean_device_us >= 20000]' '[true,true]'
}

held_at_a_ceiling() { [[ $(nvmeqos top --by volume --json -n 1 -d 0.5 | tee /tmp/top) =~ \"mean_ceiling_us\":\ [1-9] ]]; }

# top_of_a_tier SUBSYSTEM: the volume moves to a class, which makes it a new flow.
top_of_a_tier() {
	local class=$QOS_TARGET/classes/usetier readers=()
	mkdir "$class" "$class/subsystems/$1"
	set_attributes "$class" per=volume max_iops=10 latency_us=1000
	for _ in 1 2 3 4; do
		dd if=/tmp/slow of=/dev/null iflag=direct bs=512 status=none &
		readers+=($!)
	done
	wait_for 60 held_at_a_ceiling
	kill "${readers[@]}"
	cat /tmp/top
}

# The packaged unit's own command gives all that the alerts and the dashboard ask for.
metrics() {
	local options name
	read -ra options < <(sed -En 's/^Environment="OPTIONS=(.*)"/\1/p' "$TOP/dist/nvmeqos-metrics.service.in")
	exits 0 stats --prometheus "${options[@]}"
	promtool check metrics <<<"$OUT"
	expect_match "the metrics" "$OUT" "flow_late_ios_total\\{class=\"usetier\",[^ ]*,tenant=\"1@$USE-slow\""
	# A pool's figures come only once it has been full.
	grep -ohP '(?<![:\w])nvmeqos_(class|flow)_\w+' "$TOP"/dist/{alerts.yml,dashboard.json} | sort -u | while read -r name; do
		grep -q "^$name{" <<<"$OUT" || fail "nothing is called $name"
	done
	exits 0 stats --prometheus --by host --by volume --by flow
	promtool check metrics <<<"$OUT"
}

usage() {
	on host two_hosts "$USE" "$ODD_HOST"
	without_classes
	OUT=$(on host top_of_a_tier "$USE-slow")
	expect_json '.volumes[0] | [.name, .classes, .read_iops > 0, .write_iops]' "[\"1@$USE-slow\",[\"usetier\"],true,0]"
	exits 0 stats --by class --by flow
	expect_match "the tables" "$OUT" $'\nusetier .*\\\\x1b\\[2J\\\\xff +1@[^ ]*-slow +usetier '
	expect_match "the flows" "$OUT" $'-quick [^\n]*\n *hint normal [^\n]*\n *hint idle +1 +512 B'
	metrics
	on host rmdir "$QOS_TARGET/classes/usetier/subsystems/$USE-slow"
}
