#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A build from KSRC refuses NVMe headers that are not the kernel's own.
# kernels: 6.12
# other kernels: no
# needs: kernel
. "$(dirname "$0")/../vm/lib.sh"
find_kernel --source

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

run_case "doctored headers are refused, and the types are named" doctored
run_case "a wrong KDIR, KSRC or KVER is explained" wrong_paths
