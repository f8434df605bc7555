# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Block devices, mounts and exports in the directory from new_root.

MINOR=0

# disk NAME [LOWER...]: makes it, or changes what it lies on.
disk() {
	local lower
	rm -rf "$ROOT/sys/block/$1"
	mkdir -p "$ROOT/sys/block/$1/slaves"
	echo "8:$((++MINOR))" >"$ROOT/sys/block/$1/dev"
	: >"$ROOT/dev/$1"
	for lower in "${@:2}"; do : >"$ROOT/sys/block/$1/slaves/$lower"; done
}

disks() { for name; do disk "$name"; done; }

unplug() { rm -r "$ROOT/sys/block/$1" "${ROOT:?}/dev/$1"; }

# partition DISK NUMBER
partition() {
	mkdir "$ROOT/sys/block/$1/$1$2"
	echo "$2" >"$ROOT/sys/block/$1/$1$2/partition"
	echo "8:$((++MINOR))" >"$ROOT/sys/block/$1/$1$2/dev"
	: >"$ROOT/dev/$1$2"
}

# put PATH LINE...
put() {
	mkdir -p "$ROOT${1%/*}"
	printf '%s\n' "${@:2}" >"$ROOT$1"
}

# loop NAME FILE
loop() {
	disk "$1"
	put "/sys/block/$1/loop/backing_file" "$2"
}

# alias_of NAME PATH: a link such as udev makes.
alias_of() {
	mkdir -p "$ROOT${2%/*}"
	ln -sfr "$ROOT/dev/$1" "$ROOT$2"
}

number_of() { cat "$ROOT"/sys/block/{,*/}"$1"/dev 2>/dev/null || true; }

# mounted NUMBER POINT TYPE SOURCE
mounted() {
	mkdir -p "$ROOT/proc/self" "$ROOT$2"
	echo "30 1 $1 / ${2// /\\040} rw shared:1 - $3 $4 rw" >>"$ROOT/proc/self/mountinfo"
}

# exported NQN NSID PATH
exported() {
	put "/sys/kernel/config/nvmet/subsystems/$1/namespaces/$2/device_path" "$3"
	put "/sys/kernel/config/nvmet/subsystems/$1/namespaces/$2/enable" 1
}

# Makes the directory look like the module's first release, which has no pools.
first_release() { put /sys/kernel/config/nvmeqos_target/classes/default/stat 'read_ios 0'; }

# expect_pools 'NAME=DISK,DISK ...'
expect_pools() {
	exits 0 pool list --json
	expect_equal "the pools" "$(jq -r '.pools | map(.name + "=" + (.disks | join(","))) | join(" ")' <<<"$OUT")" "$1"
}
