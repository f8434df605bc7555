#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The commands of Documentation/recipes, as they stand there, do what their pages say.
# One guest is both the target and the host, and all cases run in it.
# kernels: 6.12
# needs: modules tools tests/diag
. "$(dirname "$0")/../diag/lib.sh"
. "$VM_DIR/manual.sh"

EXAMPLE=nqn.2026-12.org.example
SECOND_IP=198.51.100.2
SAVED=/etc/nvmeqos/config.json

# follow HEADING [PAGE]: run that section's commands, and leave what they print in OUT.
follow() {
	local page=${2-$PAGE} commands
	commands=$(page_commands "recipes/$page" "$1")
	eval "$commands" >/tmp/output
	OUT=$(</tmp/output)
	echo "$OUT"
	echo "$1" >>"/tmp/followed.$page"
}

# recipe PAGE FUNCTION: the function has to follow every section that has commands.
recipe() {
	local PAGE=$1 heading
	: >"/tmp/followed.$PAGE"
	"$2"
	while read -r heading; do
		grep -qxF "$heading" "/tmp/followed.$PAGE" || fail "nothing runs the commands of '$heading'"
	done < <(page_steps "recipes/$PAGE")
}

# A volume group on a disk that is slow enough to have a queue, and a second NIC, which has DCB.
prepare() {
	local disk
	both_sides
	/sbin/modprobe -a dm_mod ext4
	modprobe dcb-nic
	ip link set dcb0 name eth1 up
	ip address add "$SECOND_IP/24" dev eth1
	disk=$(make_disk slow size=32768 irqmode=2 completion_nsec=20000000 hw_queue_depth=2)
	mkdir -p /etc/nvmeqos
	echo 'activation { udev_sync=0 udev_rules=0 } devices { types=["nullb",1] filter=["a|slow|nullb|","r|.|"] }' >/etc/lvm/lvm.conf
	vgcreate -q vg0 "$disk"
}

# Reloading the module resets the class "default". The volume group stays.
start_over() {
	! mountpoint -q /data || umount /data
	disconnect_all
	nvmeqos apply --prune - <<<'{}' >/dev/null
	remove_directories "$QOS_TARGET"/pools/*/disks/* "$QOS_TARGET"/pools/*
	use_transport target
	[[ ! -e /sys/class/infiniband/rxe1 ]] || rdma link delete rxe1
	rm -f "$SAVED"
}

after_case() { on target start_over; }

# Most recipes start from these exports. The volumes are made only once.
export_volumes() {
	# shellcheck disable=SC2317 # the page calls it
	[[ ! -e /dev/vg0/db ]] || lvcreate() { :; }
	follow 'Export the volumes' tiers >/dev/null
}

# attach [OPTION...]: sets CONTROLLER.
attach() { CONTROLLER=$(connect "nqn=$EXAMPLE:a" nr_io_queues=1 keep_alive_tmo=120 reconnect_delay=1 "$@"); }

# use_volume NSID
use_volume() {
	local disk
	disk=$(disk_of "$CONTROLLER" "$1")
	dd if="$disk" of=/dev/null bs=4k count=1 iflag=direct status=none
}

# keep_reading NSID DEPTH
keep_reading() {
	local disk
	disk=$(disk_of "$CONTROLLER" "$1")
	fio --name=reader "--filename=$disk" "--iodepth=$2" --ioengine=libaio --direct=1 --thread --rw=randread \
		--norandommap --time_based --runtime=1h &>/dev/null &
	READERS+=("$!")
	trap 'kill "${READERS[@]}"; wait' EXIT
}

# expect_classes EXPECTED: the class of each volume that has been used, by nsid.
expect_classes() {
	exits 0 stats --by flow --json
	expect_json '.flows | sort_by(.nsid) | map(.class) | join(" ")' "\"$1\""
}

# expect_class NAME ATTRIBUTE=VALUE...
expect_class() {
	local setting
	for setting in "${@:2}"; do
		expect_equal "${setting%=*} of $1" "$(<"$QOS_TARGET/classes/$1/${setting%=*}")" "${setting#*=}"
	done
}

is_saved() { exits 0 diff --prune "$@" "$SAVED"; }

tiers() {
	local nsid
	follow 'Export the volumes'
	follow 'Define the tiers'
	expect_class gold per=volume weight=400 min_iops=2000
	expect_class silver per=volume weight=200 max_iops=5000 burst_iops=10000 burst_seconds=60
	expect_class bronze per=volume max_bps=$((100 << 20))
	follow 'Put each volume in a tier'
	follow 'Check and save'
	expect_match "the pool" "$OUT" 'auto-.* dm-0 dm-1 dm-2 '
	is_saved
	attach
	for nsid in 1 2 3; do use_volume "$nsid"; done
	expect_classes 'gold silver bronze'
	follow 'Move a volume to another tier'
	use_volume 2
	exits 0 why /dev/vg0/web --interval 0.1
	expect_match "why" "$OUT" 'Its class is gold'
	is_saved
}

noisy_neighbour() {
	export_volumes
	attach
	keep_reading 1 2
	await_counter default read_ios -ge 50
	keep_reading 3 32
	await_counter default in_flight -ge 8
	await_counter default read_ios -ge $(($(counter default read_ios) + 50))
	follow 'Find the neighbour'
	expect_match "the busiest volume" "$(grep -m1 -o "[0-9]@$EXAMPLE" <<<"$OUT")" ^3@
	expect_match "why" "$OUT" "holds it back most is the device.* volume 3@$EXAMPLE:a has"
	follow 'Give every volume an equal share'
	expect_class default per=volume
	await_counter default held_ios -gt 0
	follow 'Give the neighbour less'
	expect_match "why" "$OUT" 'Its class is noisy'
	expect_class noisy weight=20 max_iops=500
	await_counter noisy held_ios -gt 0
	follow 'Keep the settings'
	is_saved
}

database_and_backup() {
	local disk
	export_volumes
	attach
	disk=$(disk_of "$CONTROLLER")
	mkdir -p /tmp/files /data /backup
	head -c 256K /dev/urandom >/tmp/files/database
	mke2fs -qFt ext4 -b 4096 -O ^has_journal -E nodiscard -d /tmp/files "$disk" 2M
	mount "$disk" /data
	follow 'Turn on ionice'
	expect_class default ionice=1
	is_saved
	follow 'Run the backup at idle priority'
	counter_is default idle_bytes -ge $((256 << 10))
	tar -xOf /backup/data.tar ./database | cmp - /tmp/files/database
	follow 'Check that the priority arrives'
	expect_match "the rows" "$OUT" "1@$EXAMPLE:a.*hint idle"
}

# path_reads CONTROLLER: of the first volume.
# Of all its namespaces, because the kernel numbers their disks in the order that it finds them.
path_reads() { awk '{ reads += $1 } END { print reads }' "/sys/class/nvme/$1"/nvme*n*/stat; }

# carries_reads CONTROLLER
carries_reads() {
	local before
	before=$(path_reads "$1")
	use_volume 1
	use_volume 1
	(($(path_reads "$1") > before))
}

is_inaccessible() { grep -qx inaccessible "/sys/class/nvme/$1"/nvme*n1/ana_state; }

controller_at() { basename "$(dirname "$(grep -l "^traddr=$1," /sys/class/nvme/*/address)")"; }

multipath() {
	local first
	export_volumes
	rdma link add rxe1 type rxe netdev eth1
	follow 'Add a second port'
	is_saved
	follow 'Connect over both'
	expect_match "the paths" "$OUT" "$EXAMPLE:a.* live.* live"
	first=$(controller_at "$TARGET_IP") CONTROLLER=$(controller_at "$SECOND_IP")
	wait_for 30 carries_reads "$first"
	wait_for 30 carries_reads "$CONTROLLER"
	exits 0 stats --by flow --json
	expect_json '.flows | map(select(.nsid == 1)) | length' 1
	follow 'Take a path out of service'
	wait_for 30 is_inaccessible "$first"
	expect_failure '' carries_reads "$first"
	carries_reads "$CONTROLLER"
}

# The harness's helpers play the manager.
managed_target() {
	make_subsystem "$EXAMPLE:other"
	follow 'Set classes and marks'
	expect_equal "the exports in the file" "$(jq -c '[.subsystems[]?, .ports[].addr // empty]' "$SAVED")" '[]'
	expect_class default per=volume max_iops=5000
	make_subsystem "$EXAMPLE:a"
	make_port 1 "$TARGET_IP"
	link_port 1 "$EXAMPLE:a"
	attach
	use_volume 1
	expect_classes gold
	exits 0 show --json
	expect_json '[.queues[] | select(.side == "target").qp_dscp] | unique' '[24]'
	OUT=$(jq '.classes |= map(select(.name != "gold"))' "$SAVED")
	echo "$OUT" >"$SAVED"
	follow 'Apply an edited file'
	test ! -e "$QOS_TARGET/classes/gold"
	test -e "$NVMET/subsystems/$EXAMPLE:other"
	use_volume 1
}

nic_settings() { dcb -N app show dev eth1 dscp-prio && dcb ets show dev eth1 prio-tc tc-bw && dcb pfc show dev eth1 prio-pfc; }

expect_lossless() {
	expect_match "the NIC" "$(nic_settings)" \
		'8:1 26:3.*prio-tc 0:0 1:1 2:0 3:2 .*tc-bw 0:20 1:20 2:60 .*prio-pfc 0:off 1:on 2:off 3:on 4:off'
}

# eth1 has its soft RDMA device only while the connections need one, or nic would choose HTB.
lossless_fabric() {
	local name before
	before=$(nic_settings)
	follow 'Set up the target'
	expect_lossless
	follow "Undo the NIC's settings"
	expect_equal "after undo" "$(nic_settings)" "$before"
	# A host has no classes.
	nvmeqos apply --qos-only --prune - <<<'{}' >/dev/null
	follow 'Set up each host'
	expect_lossless

	nvmeqos apply "$SAVED" >/dev/null
	rdma link add rxe1 type rxe netdev eth1
	make_port 1 "$SECOND_IP"
	for name in db backup; do
		make_subsystem "$EXAMPLE:$name"
		link_port 1 "$EXAMPLE:$name"
	done
	nvmeqos save "$SAVED"
	follow 'Connect with a mark'
	exits 0 show --json
	expect_json '[.queues[] | select(.side == "target" and .qid > 0) | [.class, .qp_tos]] | unique' '[["bulk",34],["gold",106]]'
	follow 'Check each machine'
	expect_match "doctor" "$OUT" 'priority 3, PFC on.*priority 1, PFC on'
}

# The guest has neither a network nor systemd. These two do what the package and the timer's unit would.
# shellcheck disable=SC2317 # the page calls them
stand_in_for_the_system() {
	apt-get() { [[ $* == 'install prometheus-node-exporter' ]] && mkdir -p /var/lib/prometheus/node-exporter; }
	systemctl() {
		[[ $1 == enable && $2 == --now && -e $TOP/dist/$3 ]]
		eval "$(sed -n 's/^Environment=/export /p; s|^ExecStart=@BINDIR@/||p' "$TOP/dist/${3%.timer}.service.in")"
	}
}

monitoring() {
	export_volumes
	attach
	use_volume 1
	stand_in_for_the_system
	follow 'Export the metrics'
	follow 'Check them'
	expect_match "the metrics" "$OUT" 'class="default",op="read"\} [1-9]'
}

# install/upgrade runs these steps with real packages. Here the module is replaced by itself.
upgrade() {
	local inode
	export_volumes
	nvmeqos class set gold --namespace "1@$EXAMPLE:a" >/dev/null
	nvmeqos save "$SAVED"
	attach
	use_volume 1
	# shellcheck disable=SC2317 # the page calls it
	apt-get() { [[ $1 == install && $2 == ./build/deb/*.deb ]]; }
	follow 'Install the packages'
	inode=$(stat -c %i /sys/module/nvmeqos_target)
	follow 'Load the new module'
	(($(stat -c %i /sys/module/nvmeqos_target) != inode)) || fail "the module was not loaded again"
	follow 'Check the result'
	use_volume 1
	counter_is gold read_ios -gt 0
}

declare -A TESTED

# run_recipe PAGE FUNCTION
run_recipe() {
	TESTED[$1]=yes
	run_case "the recipe $1" on target recipe "$@"
}

all_are_tested() {
	local page
	for page in "$TOP"/Documentation/recipes/*.md; do
		[[ ${TESTED[$(basename "$page" .md)]-} ]] || fail "$page has no case"
	done
}

share_variables EXAMPLE SECOND_IP SAVED
boot target
on target prepare
run_recipe tiers tiers
run_recipe noisy-neighbour noisy_neighbour
run_recipe database-and-backup database_and_backup
run_recipe multipath multipath
run_recipe managed-target managed_target
run_recipe lossless-fabric lossless_fabric
run_recipe monitoring monitoring
run_recipe upgrade upgrade
run_case "each recipe has a case" all_are_tested
on target vgchange -qan vg0
