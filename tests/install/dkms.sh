#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# lintian, and the real dpkg and DKMS in a chroot: no kernel package fails, whatever becomes of our build.
# install: yes
# needs: deb
# timeout: 3600
. "$(dirname "$0")/systemd.sh"

clean_packages() {
	expect_equal "the packages" "$(cd "$TOP/build/deb" && printf '%s\n' *.deb | cut -d_ -f1 | sort | paste -sd' ')" \
		'nvmeqos nvmeqos-dkms'
	lintian --allow-root --pedantic --fail-on error,warning,pedantic "$TOP"/build/deb/*.changes
}

# succeeds SHELL-CODE: and leaves every package configured.
succeeds() {
	inside "$1" >"$RUN/log" 2>&1 || fail "$1: $(tail -n 30 "$RUN/log")"
	expect_equal "dpkg's audit" "$(inside 'dpkg --audit')" ''
}

modules() { inside "find /lib/modules/$OLD -name 'nvmeqos-*.ko*' -printf '%f\n' | sort | paste -sd' '"; }

# unbuilt SHELL-CODE CAUSE: it succeeds, and it and doctor say why 6.1 has no modules.
unbuilt() {
	succeeds "$1"
	expect_match "the output" "$(<"$RUN/log")" "kernel $OLD will use the stock transports.*$2"
	expect_equal "the modules" "$(modules)" ''
	inside "mkdir -p /tmp/root/{proc/sys/kernel,var/lib} && cp -r /var/lib/nvmeqos /tmp/root/var/lib &&
		echo $OLD >/tmp/root/proc/sys/kernel/osrelease"
	expect_failure "marks and classes are off.*$2" inside 'nvmeqos doctor --root /tmp/root'
}

built() {
	succeeds "$1"
	expect_equal "the modules" "$(modules)" 'nvmeqos-host.ko nvmeqos-target.ko'
	inside "grep -q nvmeqos-target /lib/modules/$OLD/modules.dep && [[ ! -e /var/lib/nvmeqos/$OLD.unbuilt ]]"
}

# small_source VERSION [SED-SCRIPT]: /srv/source.deb, a linux-source-6.1 of just the NVMe headers.
small_source() {
	local dir=$RUN/source
	rm -rf "$dir"
	mkdir -p "$dir"/{linux,deb/{DEBIAN,usr/src}}
	cp -r "$KSRC/drivers" "$dir/linux"
	sed -i "${2-}" "$dir/linux/drivers/nvme/target/nvmet.h"
	tar -cJf "$dir/deb/usr/src/linux-source-6.1.tar.xz" -C "$dir" linux
	printf '%s\n' 'Package: linux-source-6.1' "Version: $1" 'Architecture: all' 'Maintainer: test' \
		'Description: test' >"$dir/deb/DEBIAN/control"
	dpkg-deb --root-owner-group -b "$dir/deb" "$dir/source.deb" >/dev/null
	inside 'cat >/srv/source.deb' <"$dir/source.deb"
}

other_version() {
	small_source 6.1.1-1
	unbuilt 'dpkg -i /srv/source.deb' "needs linux-source-6.1 $VERSION, and 6.1.1-1 is installed"
}

other_layout() {
	small_source "$VERSION" 's/^struct nvmet_req {$/&\n\tlong extra;/'
	unbuilt 'dpkg -i /srv/source.deb /srv/linux-headers-*.deb' 'do not match kernel .* in: nvmet_req'
}

compile_error() {
	small_source "$VERSION"
	inside 'sed -i.good "1i #error broken" /usr/src/nvmeqos-*/kmod/common/device.c'
	unbuilt 'dpkg -i /srv/source.deb /srv/linux-headers-*.deb' "did not compile.*/var/lib/nvmeqos/$OLD.log"
	inside "grep -q '#error broken' /var/lib/nvmeqos/$OLD.log; cd /usr/src/nvmeqos-*/kmod/common; mv device.c.good device.c"
}

other_series() {
	inside 'mkdir -p /lib/modules/6.5.0-1-amd64/kernel'
	succeeds 'dpkg-trigger --by-package=dpkg /boot; dpkg --configure --pending'
	inside 'rm -r /lib/modules/6.5.0-1-amd64'
	expect_match "the output" "$(<"$RUN/log")" 'does not support kernel 6.5.0-1-amd64'
	[[ $(<"$RUN/log") != *"building the modules"* ]] || fail "built again without need: $(<"$RUN/log")"
}

# As when Debian updates a kernel and keeps its name.
same_name() {
	inside "sed -i 's/#1/#0/' /lib/modules/$OLD/nvmeqos.built-for"
	small_source 6.1.1-1
	unbuilt 'dpkg -i /srv/source.deb' 'needs linux-source-6.1'
}

purged() {
	succeeds 'dpkg --purge nvmeqos nvmeqos-dkms'
	expect_equal "what is left" "$(inside "$(declare -f leftovers); leftovers")" ''
}

KERNEL=6.1
find_kernel --source
VERSION=$(cut -d' ' -f2 "$CACHE/resolved-6.1")
run_case "the two packages are clean under lintian" clean_packages
new_system
add_packages
succeeds "dpkg --purge linux-source-6.12 linux-{headers,image}-$OLD"
run_case "the packages install with no kernel source" succeeds 'apt-get -qq install /srv/build/deb/*.deb'
run_case "a new kernel installs without headers" unbuilt 'apt-get -qq install /srv/linux-image-*.deb' 'headers .* are not installed'
run_case "its headers install without source" unbuilt 'apt-get -qq install /srv/linux-headers-*.deb' 'and none is installed'
run_case "source of another version is not used" other_version
run_case "a layout mismatch fails no package" other_layout
run_case "a compile error fails no package" compile_error
run_case "the modules build when the source comes last" built 'dpkg -i /srv/linux-source-*.deb'
run_case "another series is left to stock, and nothing is built twice" other_series
run_case "modules for an earlier build of a kernel are removed" same_name
run_case "an upgrade that cannot build succeeds" unbuilt 'dpkg -i /srv/build/deb/*.deb' 'needs linux-source-6.1'
run_case "purging leaves nothing behind" purged
