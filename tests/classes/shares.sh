#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Shares, ceilings, minimums and hints from end to end, on a clock that counts instructions.
# kernels: 6.12
# needs: modules tools
. "$(dirname "$0")/neighbours.sh"

VM_APPEND=nvme_core.multipath=N
boot_with_both_sides
neighbour "80/20 on two linear volumes of one disk" linear_volumes
neighbour "80/20 beside commands of 128 KiB" large_neighbour 128k
neighbour "two flows take turns under a ceiling" flows_under_a_ceiling
neighbour "Write Zeroes counts towards a ceiling on bytes" write_zeroes
neighbour "the reported latency is the host's" reported_latency
neighbour "each volume has its own ceiling" ceiling_per_volume
neighbour "a minimum holds at weight 1" minimum 2
neighbour "an idle-class reader yields to others on its volume" database_and_backup
