# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# For tests on the rig of rig.h. One guest is both sides, and all but after_case run in it.
. "$(dirname "${BASH_SOURCE[0]}")/../diag/lib.sh"

RIG=/sys/module/rdma_rig/parameters
share_variables RIG

after_case() { on host unplug; }

# plug NIC [RIG-PARAMETER=VALUE...]: make the RDMA device.
plug() {
	local type=rxe
	[[ $1 != cxgb4 ]] || type=siw
	/sbin/modprobe ib_core
	insmod /run/modules/rdma-rig.ko "nic=$1" "${@:2}"
	rdma_up "$type"
	[[ -e /sys/class/infiniband/${type}0/device/driver ]] || fail "the rig has not taken ${type}0"
}

unplug() {
	local device
	disconnect_all
	clear_target
	unload nvmeqos_host nvmeqos_target nvme_rdma nvmet_rdma
	for device in /sys/class/infiniband/*; do
		if [[ -e $device ]]; then rdma link delete "${device##*/}"; fi
	done
	unload rdma_rig
}

# offer [PORT-ATTRIBUTE=VALUE...]: a new disk, $BACKING, with any $DISK_ATTRIBUTES, at $HOST_IP.
offer() {
	local attributes
	read -ra attributes <<<"${DISK_ATTRIBUTES-}"
	BACKING=$(make_disk "disk$SRANDOM" size=16 discard=1 "${attributes[@]}")
	make_subsystem "$NQN" "$BACKING"
	make_port 1 "$HOST_IP" "$@"
	link_port 1
}

# take [OPTION...]: connect to it, and set CONTROLLER and DISK.
take() {
	CONTROLLER=$(connect "traddr=$HOST_IP" nr_io_queues=1 queue_size=16 keep_alive_tmo=600 \
		reconnect_delay=1 "$@")
	DISK=$(disk_of "$CONTROLLER")
}

# every_size: reads and writes of $DISK, each compared with what $BACKING holds.
every_size() { "$TOP/build/every-size" "$DISK" "$BACKING" "$@"; }

# plan_agrees PLAN-OPTION...: with a new controller, in all that the kernel and the rig count.
plan_agrees() {
	local keys
	keys=$(<"$RIG/keys")
	plan_matches 1 'nr_io_queues=1 queue_size=16' --queues 1 --depth 16 "$@"
	expect_json '.[0] | [.target, .host | .resources.memory_keys.need] | add' $(($(<"$RIG/keys") - keys))
	DISK=$(disk_of nvme0)
}
