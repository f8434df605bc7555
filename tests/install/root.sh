# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A real Debian 12 in a directory, $SYSTEM: systemd, DKMS, both kernels with their headers, and
# the source of 6.12 alone. What compiles runs in a chroot of it, far sooner than in a guest.

SYSTEM=$RUN/system
SYSTEM_PACKAGES=(systemd-sysv udev dbus initramfs-tools e2fsprogs dkms git sudo iproute2 nvme-cli
	ibverbs-providers jq man-db linux-source-6.12)

# depmod takes minutes under emulation if it must read all the kernel's modules.
KEPT_MODULES=(block crypto lib fs/{9p,autofs,configfs,ext4,fscache,jbd2,mbcache,netfs}
	net/{9p,core,ipv4/udp_tunnel,ipv6/ip6_udp_tunnel}
	drivers/{nvme,virtio,infiniband/{core,sw/rxe},block/{virtio_blk,null_blk}}
	drivers/{char/virtio_console,net/{virtio_net,net_failover}})

release_of() { "$TOP/scripts/kernel-tree" "$1" | sed -n 's/^RELEASE=//p'; }

NEW=$(release_of 6.12)
OLD=$(release_of 6.1)

# Debian's own entries among this machine's apt sources.
# shellcheck disable=SC2016 # apt's variables
debian_sources() {
	apt-get indextargets --format 'deb $(REPO_URI) $(RELEASE) main' 'Origin: Debian' 'Identifier: Packages' | sort -u
}

# /srv has the packages of 6.1, for a test to install.
bootstrap() {
	local path filters=('--dpkgopt=path-exclude=*/lib/modules/*/kernel/*' --dpkgopt=force-unsafe-io)
	say "making a Debian system, once: a few minutes"
	for path in "${KEPT_MODULES[@]}"; do
		filters+=("--dpkgopt=path-include=*/lib/modules/*/kernel/$path*")
	done
	debian_sources | as_root mmdebstrap --variant=apt --format=tar "${filters[@]}" --include="$*" \
		--customize-hook="chroot \"\$1\" sh -c 'cd /srv &&
			apt-get -qq -o APT::Sandbox::User=root download linux-image-$OLD linux-headers-$OLD linux-source-6.1'" \
		bookworm - - >system.tar
}

new_system() {
	local packages name
	mapfile -t packages < <(awk '$2 ~ /^(modules|tools)$/ { print $1 }' "$TOP/scripts/packages.txt")
	packages+=("${SYSTEM_PACKAGES[@]}" linux-{image,headers}-{"$NEW","$OLD"})
	name=system-$(cat "$CACHE"/resolved-6.{1,12} - <<<"${packages[*]} ${KEPT_MODULES[*]}" | sha256sum | cut -c1-12)
	cached "$name" bootstrap "${packages[@]}"
	remove_system
	mkdir "$SYSTEM"
	as_root tar -x --numeric-owner -C "$SYSTEM" <"$CACHE/$name/system.tar"
}

add_packages() { tar -c -C "$TOP" build/deb | inside 'tar -x --no-same-owner -C /srv'; }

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
