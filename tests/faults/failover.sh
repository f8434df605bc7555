#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A target that falls silent is noticed, and a read fails over. bench/failover.sh times it.
# soak: 6.12
# guests: 2
. "$(dirname "$0")/paths.sh"

# noticed_by KEEP-ALIVE LOG-REGEX
noticed_by() {
	fail_over "$1"
	expect_log host "$2"
}

after_case() { cable up; }

boot_paths
run_case "when the read times out first" noticed_by 60 'queue 1: .* opcode 0x2, timed out'
run_case "when the keep-alive times out first" noticed_by 2 'queue 0: .* opcode 0x18, timed out'
