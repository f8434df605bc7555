# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A real Debian in a directory, $SYSTEM, with systemd, DKMS, and two kernels and their headers: Debian 12
# for KERNEL=6.12, and Debian 13 for KERNEL=newest. It has no kernel source. What compiles runs in a
# chroot of it, far sooner than in a guest.
. "$TOP/scripts/apt.sh"

SYSTEM=$RUN/system
# fio and tcpdump bring the rest of the tool's libraries, whose names differ between releases.
SYSTEM_PACKAGES=(systemd-sysv udev dbus initramfs-tools e2fsprogs dkms openssl git sudo iproute2 nvme-cli
	ibverbs-providers jq man-db fio libibumad3 libnl-genl-3-200 tcpdump)

# depmod takes minutes under emulation if it must read all the kernel's modules.
KEPT_MODULES=(block crypto lib fs/{9p,autofs,configfs,ext4,fscache,jbd2,mbcache,netfs}
	net/{9p,core,ipv4/udp_tunnel,ipv6/ip6_udp_tunnel}
	drivers/{nvme,virtio,infiniband/{core,sw/rxe},block/{virtio_blk,null_blk,loop}}
	drivers/{char/virtio_console,net/{virtio_net,net_failover}})

case $KERNEL in
6.12) CODENAME=bookworm OLD_NAME=6.1 ;;
newest) CODENAME=trixie OLD_NAME=trixie SYSTEM_PACKAGES+=(linux-base/trixie-backports) ;;
*) fail "the tests of installing take KERNEL=6.12 or KERNEL=newest" ;;
esac

release_of() { "$TOP/scripts/kernel-tree" "$1" | sed -n 's/^RELEASE=//p'; }

NEW=$(release_of "$KERNEL")
OLD=$(release_of "$OLD_NAME")
# shellcheck disable=SC2034 # for the tests
OLD_PATTERN=${OLD//+/[+]}

# /srv has the packages of the older kernel, for a test to install.
bootstrap() {
	local path options=('--dpkgopt=path-exclude=*/lib/modules/*/kernel/*' --dpkgopt=force-unsafe-io)
	say "making a Debian system, once: a few minutes"
	for path in "${KEPT_MODULES[@]}"; do
		options+=("--dpkgopt=path-include=*/lib/modules/*/kernel/$path*")
	done
	# shellcheck disable=SC2016 # the hook's argument
	options+=(--essential-hook='echo man-db man-db/auto-update boolean false | chroot "$1" debconf-set-selections')
	apt_sources "$CODENAME" | sed 's/ \[[^]]*\]//' |
		as_root mmdebstrap --variant=apt --format=tar "${options[@]}" --include="$*" \
			--customize-hook="chroot \"\$1\" sh -c 'cd /srv &&
				apt-get -qq -o APT::Sandbox::User=root download linux-image-$OLD linux-headers-$OLD'" \
			"$CODENAME" - - >system.tar
}

# new_system [GROUP]: with the packages of that group of scripts/packages.txt too.
new_system() {
	local packages name
	mapfile -t packages < <(awk -v more="${1-modules}" '$1 != "gcc-12" && ($2 == "modules" || $2 == more) { print $1 }' \
		"$TOP/scripts/packages.txt")
	packages+=("${SYSTEM_PACKAGES[@]}" linux-{image,headers}-{"$NEW","$OLD"})
	name=system-$(cat "$CACHE"/resolved-{"$KERNEL","$OLD_NAME"} - <<<"${packages[*]} ${KEPT_MODULES[*]}" | sha256sum | cut -c1-12)
	cached "$name" bootstrap "${packages[@]}"
	remove_system
	mkdir "$SYSTEM"
	as_root tar -x --numeric-owner -C "$SYSTEM" <"$CACHE/$name/system.tar"
}

# The packages are built on this machine, whose Debian release may have another libfmt.
add_packages() {
	local fmt
	tar -c -C "$TOP" build/deb | inside 'tar -x --no-same-owner -C /srv'
	fmt=$(dpkg-deb -f "$TOP"/build/deb/nvmeqos_*.deb Depends | grep -o 'libfmt[0-9]*')
	(cd "$RUN" && apt-get -qq -o APT::Sandbox::User="$(id -un)" download "$fmt")
	inside 'cat >/tmp/fmt.deb && dpkg -i /tmp/fmt.deb >/dev/null' <"$RUN/$fmt"_*.deb
}

remove_system() { [[ ! -e $SYSTEM ]] || as_root rm -rf --one-file-system "$SYSTEM"; }

# Its files are root's, so the harness could not remove them.
before_clean_up() { remove_system; }

# inside SHELL-CODE: in a chroot of $SYSTEM, with no network, no /sys and no right to load a module.
inside() {
	# shellcheck disable=SC2016 # the inner shell's arguments
	as_root unshare --mount --net sh -c 'mount -t proc proc "$1/proc" && exec setpriv --bounding-set -sys_module \
		chroot "$1" env -i PATH=/usr/sbin:/usr/bin DEBIAN_FRONTEND=noninteractive bash -euo pipefail -c "$2"' \
		sh "$SYSTEM" "$1"
}
