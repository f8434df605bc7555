# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A disk with two paths: the preferred one over the cable, the other to a target in the host's own guest.
. "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

# In a guest. offer ADDRESS FIRST-CNTLID ANA-STATE
offer() {
	make_subsystem "$NQN"
	set_attributes "$NVMET/subsystems/$NQN" attr_serial=1 "attr_cntlid_min=$2"
	make_port 1 "$1"
	echo "$3" >"$NVMET/ports/1/ana_groups/1/ana_state"
	link_port 1
}

# In the host's guest. two_paths KEEP-ALIVE
two_paths() {
	local near
	CONTROLLER=$(connect "${OPTIONS[@]}" "keep_alive_tmo=$1")
	near=$(connect "${OPTIONS[@]}" "traddr=$HOST_IP")
	disk_of "$near" >/dev/null
	DISK=$(disk_of "$CONTROLLER")
	dd if="$DISK" of=/dev/null bs=4k count=1 iflag=direct status=none
	echo "CONTROLLER=$CONTROLLER DISK=$DISK" >/run/load
}

# In the host's guest, with the cable down. The kernel's log tells when it began and ended.
read_fails_over() {
	load_variables
	echo "the read begins" >/dev/kmsg
	dd if="$DISK" of=/dev/null bs=4k count=1 iflag=direct status=none
	echo "the read has ended" >/dev/kmsg
	if in_state "$CONTROLLER" live; then fail "the read did not wait for the dead path"; fi
}

# fail_over KEEP-ALIVE: commands time out after 5 s.
fail_over() {
	on host two_paths "$1"
	cable down
	on host read_fails_over
	cable up
	on host disconnect_all
}

boot_paths() {
	VM_CPUS=1
	VM_APPEND=nvme_core.io_timeout=5
	boot_fabric
	cable loss 0%
	on target offer "$TARGET_IP" 1 optimized
	on host "use_transport target; offer $HOST_IP 1000 non-optimized"
}
