#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The build takes the kernel's own NVMe headers and refuses any others.
# kernels: 6.1 6.12
# needs: kernel
. "$(dirname "$0")/../vm/lib.sh"
find_kernel --source

# As DKMS finds things: compressed modules, and nothing but the scripts it needs.
accepted() {
	local modules=lib/modules/$RELEASE/kernel/drivers/nvme
	mkdir -p "$RUN/system/$modules" "$RUN/scripts"
	cp "$ROOT/$modules"/{host/nvme-core,host/nvme-fabrics,target/nvmet}.ko "$RUN/system/$modules"
	xz -0 "$RUN/system/$modules"/*.ko
	ln -s "$ROOT/boot" "$RUN/system/boot"
	cp "$TOP"/scripts/{nvme-headers,check-layout,unpack-vmlinux} "$RUN/scripts"
	"$RUN/scripts/nvme-headers" "$KDIR" "$RUN/headers" "$KSRC"
	"$RUN/scripts/check-layout" "$KDIR" "$RUN/headers" "$RUN/system"
}

# A new member, two members swapped with the size unchanged, and a renumbered state.
doctored() {
	local nvme=$RUN/doctored/drivers/nvme output
	"$TOP/scripts/nvme-headers" "$KDIR" "$RUN/doctored" "$KSRC"
	sed -i 's/^struct nvmet_req {$/&\n\tlong extra;/' "$nvme/target/nvmet.h"
	sed -i 's/\*traddr;/*swapped;/; s/\*trsvcid;/*traddr;/; s/\*swapped;/*trsvcid;/' "$nvme/host/fabrics.h"
	sed -i 's/^\tNVME_CTRL_NEW,$/&\n\tNVME_CTRL_EXTRA,/' "$nvme/host/nvme.h"

	if output=$(BUILD=$RUN/build make -C "$TOP" modules KVER="$KERNEL" KSRC="$RUN/doctored" 2>&1); then
		fail "the build took a doctored header"
	fi
	[[ $output =~ "do not match kernel $RELEASE in: "([a-z_ ]+) ]] || fail "no clear refusal: $output"
	expect_equal "the types named" "$(tr ' ' '\n' <<<"${BASH_REMATCH[1]}" | LC_ALL=C sort | paste -sd' ')" \
		'nvme_ctrl_state nvmet_req nvmf_ctrl_options'
	expect_equal "modules built" "$(find "$RUN/build" -name '*.ko')" ''
}

wrong_paths() {
	export BUILD=$RUN/build
	expect_failure 'is not a kernel build tree' make -C "$TOP" modules KDIR="$RUN"
	expect_failure 'must be a full kernel source tree' make -C "$TOP" modules KDIR="$KDIR" KSRC="$SHARE"
	expect_failure "apt knows no kernel '1.2.3-none'" make -C "$TOP" modules KVER=1.2.3-none
}

run_case "matching headers pass on an installed system's files" accepted
run_case "doctored headers are refused, and the types are named" doctored
run_case "a wrong KDIR, KSRC or KVER is explained" wrong_paths
