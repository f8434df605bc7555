#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# lintian, and the real dpkg and DKMS in a chroot: no kernel package fails, whatever becomes of our build.
# install: yes
# kernels: 6.12 newest
# other kernels: no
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

modules() { inside "find /lib/modules/$OLD -name 'nvmeqos-*.ko*' -printf '%f\n' | cut -d. -f1,2 | sort | paste -sd' '"; }

# unbuilt SHELL-CODE CAUSE: it succeeds, and it and doctor say why the older kernel has no modules.
unbuilt() {
	succeeds "$1"
	expect_match "the output" "$(<"$RUN/log")" "kernel $OLD_PATTERN will use the stock transports.*$2"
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

rebuild_by_trigger='dpkg-trigger --by-package=dpkg /usr/src; dpkg --configure --pending'

# As for a kernel whose headers come before its modules.
no_module() {
	inside "mv /lib/modules/$OLD/kernel/drivers/nvme/target /srv/target"
	unbuilt 'apt-get -qq install /srv/linux-headers-*.deb' 'nvmet.ko is not in'
	inside "mv /srv/target /lib/modules/$OLD/kernel/drivers/nvme/target"
}

# To the build, a callback that we stop filling in is one that it has never seen.
unknown_callback() {
	inside 'sed -i.good "/^\t\.stop_ctrl/d" /usr/src/nvmeqos-*/kmod/host/main.c'
	unbuilt "$rebuild_by_trigger" 'callbacks that the modules do not know: nvme_ctrl_ops.stop_ctrl'
	inside 'cd /usr/src/nvmeqos-*/kmod/host; mv main.c.good main.c'
}

compile_error() {
	inside 'sed -i.good "1i #error broken" /usr/src/nvmeqos-*/kmod/common/device.c'
	unbuilt 'dpkg -i /srv/linux-headers-*.deb' "did not compile.*/var/lib/nvmeqos/$OLD_PATTERN.log"
	inside "grep -q '#error broken' /var/lib/nvmeqos/$OLD.log; cd /usr/src/nvmeqos-*/kmod/common; mv device.c.good device.c"
}

signed() { expect_match "the signer" "$(inside "modinfo -k $OLD -F signer nvmeqos-host")" 'DKMS module signing key'; }

not_twice() {
	succeeds "$rebuild_by_trigger"
	[[ $(<"$RUN/log") != *"building the modules"* ]] || fail "built again without need: $(<"$RUN/log")"
}

# As when Debian updates a kernel and keeps its name. The new one has no BTF, so nothing is built.
same_name() {
	inside "sed -i 's/#1/#0/' /lib/modules/$OLD/nvmeqos.built-for
		sed -i '/^CONFIG_DEBUG_INFO_BTF/d' /lib/modules/$OLD/build/.config"
	unbuilt "$rebuild_by_trigger" 'has no BTF'
}

purged() {
	succeeds 'dpkg --purge nvmeqos nvmeqos-dkms'
	expect_equal "what is left" "$(inside "$(declare -f leftovers); leftovers")" ''
}

run_case "the two packages are clean under lintian" clean_packages
new_system
add_packages
succeeds "dpkg --purge linux-{headers,image}-$OLD linux-headers-$NEW"
run_case "the packages install with no kernel headers" succeeds 'apt-get -qq install /srv/build/deb/*.deb'
run_case "a new kernel installs without headers" unbuilt 'apt-get -qq install /srv/linux-image-*.deb' 'headers .* are not installed'
run_case "its headers install though a module is missing" no_module
run_case "an unknown callback fails no package" unknown_callback
run_case "a compile error fails no package" compile_error
run_case "the modules build from the headers alone" built "$rebuild_by_trigger"
run_case "DKMS has signed them" signed
run_case "nothing is built twice" not_twice
run_case "modules for an earlier build of a kernel are removed" same_name
run_case "an upgrade that cannot build succeeds" unbuilt 'dpkg -i /srv/build/deb/*.deb' 'has no BTF'
run_case "purging leaves nothing behind" purged
