# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Helpers inside a guest: the NVMe target, the NVMe host and checked I/O.

# make_subsystem NQN [DEVICE]: open to any host, with DEVICE or a new disk as namespace 1.
make_subsystem() {
	local dir=$NVMET/subsystems/$1 device=${2-} hash
	[[ -d $NVMET ]] || /sbin/modprobe nvmet
	[[ $device ]] || device=$(make_disk "disk$SRANDOM")
	mkdir "$dir" "$dir/namespaces/1"
	echo 1 >"$dir/attr_allow_any_host"
	# A host takes a namespace back after a restart only if its identity is the same.
	hash=$(md5sum <<<"$1")
	set_attributes "$dir/namespaces/1" "device_path=$device" \
		"device_uuid=${hash:0:8}-${hash:8:4}-${hash:12:4}-${hash:16:4}-${hash:20:12}" enable=1
}

# make_port ID ADDRESS [ATTRIBUTE=VALUE...]: an RDMA port, on service 4420 unless told otherwise.
make_port() {
	local family=ipv4
	[[ $2 != *:* ]] || family=ipv6
	mkdir "$NVMET/ports/$1"
	set_attributes "$NVMET/ports/$1" addr_trtype=rdma "addr_adrfam=$family" "addr_traddr=$2" \
		addr_trsvcid=4420 "${@:3}"
}

# link_port ID [NQN]: offer the subsystem there. A port listens from its first link on.
link_port() { ln -s "$NVMET/subsystems/${2:-$NQN}" "$NVMET/ports/$1/subsystems/"; }

unlink_port() { rm "$NVMET/ports/$1/subsystems/${2:-$NQN}"; }

# serve [ADDRESS] [DEVICE]: $NQN on port 1.
serve() {
	make_subsystem "$NQN" "${2-}"
	make_port 1 "${1:-$TARGET_IP}"
	link_port 1
}

# set_port_qos ID [ATTRIBUTE=VALUE...]: exactly these settings; none means no directory.
set_port_qos() {
	remove_directories "$QOS_TARGET/ports/$1"
	(($# > 1)) || return 0
	mkdir "$QOS_TARGET/ports/$1"
	set_attributes "$QOS_TARGET/ports/$1" "${@:2}"
}

# counter CLASS KEY
counter() {
	local key value
	while read -r key value; do
		if [[ $key == "$2" ]]; then
			echo "$value"
			return
		fi
	done <"$QOS_TARGET/classes/$1/stat"
	fail "class $1 has no counter $2"
}

# counter_is CLASS KEY -eq|-ge|... NUMBER
counter_is() { test "$(counter "$1" "$2")" "$3" "$4"; }

# await_counter CLASS KEY -eq|-ge|... NUMBER
await_counter() { wait_for 120 counter_is "$@"; }

# Remove all of the target's configuration, and the disks of make_disk.
clear_target() {
	local path
	for path in "$NVMET"/ports/*/subsystems/* "$NVMET"/subsystems/*/allowed_hosts/*; do
		if [[ -L $path ]]; then rm "$path"; fi
	done
	for path in "$NVMET"/ports/*/ana_groups/* "$QOS_TARGET"/{classes,pools}/*/*/*/ "$QOS_TARGET"/{classes,pools}/*; do
		[[ $path == */ana_groups/1 || $path == */classes/default ]] || remove_directories "$path"
	done
	remove_directories "$NVMET"/ports/*/referrals/* "$NVMET"/ports/* "$NVMET"/subsystems/*/namespaces/* \
		"$NVMET"/subsystems/* "$NVMET"/hosts/* "$QOS_TARGET"/ports/* /sys/kernel/config/nullb/*
}

# connect [OPTION[=VALUE]...]: to $NQN at $TARGET_IP unless told otherwise. Prints nvmeN.
connect() {
	local IFS=, reply fabrics
	[[ -e /dev/nvme-fabrics ]] || /sbin/modprobe nvme-fabrics
	# The kernel takes the last of a repeated option.
	set -- transport=rdma "traddr=$TARGET_IP" trsvcid=4420 "nqn=$NQN" \
		"hostnqn=$HOST_NQN" "hostid=$HOST_ID" "$@"
	exec {fabrics}<>/dev/nvme-fabrics
	if echo "$*" >&"$fabrics"; then
		read -r reply <&"$fabrics"
	fi
	exec {fabrics}>&-
	[[ ${reply-} =~ instance=([0-9]+) ]] || return
	echo "nvme${BASH_REMATCH[1]}"
}

# disconnect CONTROLLER
disconnect() { echo 1 >"/sys/class/nvme/$1/delete_controller"; }

disconnect_all() {
	local file
	for file in /sys/class/nvme/*/delete_controller; do
		# A controller may be going away by itself.
		if [[ -e $file ]]; then echo 1 2>/dev/null >"$file" || true; fi
	done
	wait_for 60 no_controllers
}

no_controllers() { ! compgen -G '/sys/class/nvme/*/delete_controller' >/dev/null; }

in_state() { [[ $(<"/sys/class/nvme/$1/state") == "$2" ]]; }

# wait_state CONTROLLER live|connecting|resetting [SECONDS]
wait_state() { wait_for "${3:-120}" in_state "$1" "$2"; }

find_disk() {
	local path
	for path in "/sys/class/nvme/$1"/nvme*n*; do
		[[ $path =~ /(nvme[0-9]+)(c[0-9]+)?(n[0-9]+)$ && -e $path/nsid && $(<"$path/nsid") == "$2" ]] || continue
		path=/dev/${BASH_REMATCH[1]}${BASH_REMATCH[3]}
		# The node appears a moment before it can be opened.
		[[ -b $path ]] && : 2>/dev/null <"$path" && echo "$path" && return
	done
	return 1
}

# disk_of CONTROLLER [NSID]: wait for the namespace's block device, and print its path.
disk_of() { wait_for 60 find_disk "$1" "${2:-1}"; }

# check_data DEVICE: write fresh random data, in the capsule and by RDMA, and read it back.
check_data() {
	local data=/tmp/data.$BASHPID
	head -c 132K /dev/urandom >"$data"
	# One write of 128 KiB, then one of 4 KiB.
	dd if="$data" of="$1" bs=128K oflag=direct conv=notrunc status=none
	dd if="$1" bs=132K count=1 iflag=direct status=none | cmp - "$data"
}

# fio_verify DEVICE [FIO-OPTION...]: random writes of 512 B to 1 MiB at depth 32, read back and checked.
fio_verify() {
	fio --name=verify --filename="$1" --ioengine=libaio --direct=1 --rw=randwrite --iodepth=32 \
		--bsrange=512-1m --size=16m --verify=crc32c --verify_fatal=1 --verify_state_save=0 \
		--thread --eta=never --clocksource=clock_gettime "${@:2}"
}
