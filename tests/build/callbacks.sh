#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A callback that the modules do not know stops the build, until the user lists it.
# kernels: 6.12
. "$(dirname "$0")/../vm/lib.sh"
find_kernel
TABLES=$TOP/build/obj/$RELEASE/include/tables
export OPTIONAL_CALLBACKS=$RUN/list

check() { "$TOP/scripts/interface/check-callbacks" "$RUN/tables"; }

# The kernel's tables with a new callback in each, and the user's list.
prepare() {
	sed -E 's/^struct (nvme_ctrl|nvmf_transport|nvmet_fabrics)_ops \{$/&\n\tint (*novel)(void);/' "$TABLES" >"$RUN/tables"
	printf '%b' "$1" >"$RUN/list"
}

named() {
	prepare 'nvmf_transport_ops.novel\n'
	expect_failure "do not know: nvme_ctrl_ops.novel nvmet_fabrics_ops.novel\. .* $RUN/list " check
}

listed() {
	prepare '\xef\xbb\xbfnvme_ctrl_ops.novel\r\n\r\n# checked\r\n  NVMF_transport_ops.novel # too\r\nnvmet_fabrics_ops.novel'
	check
}

bad_lists() {
	prepare '\nnovel\n'
	expect_failure "$RUN/list, line 2: 'novel' is not of the form table.callback" check
	rm "$RUN/list"
	expect_failure "cannot read $RUN/list" check
}

no_table() {
	prepare ''
	sed -i 's/nvme_ctrl_ops/nvme_renamed_ops/' "$RUN/tables"
	expect_failure 'found no callbacks in struct nvme_ctrl_ops' check
}

# The list is read by every build, not only by one that generates the headers.
in_the_build() {
	prepare 'novel\n'
	expect_failure 'is not of the form table.callback' make -C "$TOP" modules KVER="$KERNEL"
}

run_case "unknown callbacks are refused by name" named
run_case "the user's list allows them, however it was saved" listed
run_case "a malformed or missing list is explained" bad_lists
run_case "a table that cannot be found is no pass" no_table
run_case "make modules makes the check" in_the_build
