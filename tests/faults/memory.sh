#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# An allocation fails at each step of connect and accept.
# soak: debug
# timeout: 3600
. "$(dirname "$0")/lib.sh"
. "$(dirname "$0")/allocation.sh"

OPTIONS+=("traddr=$HOST_IP")

VM_CPUS=1
boot host
# shellcheck disable=SC2016
on host 'both_sides; serve $HOST_IP "$(slow_disk)"'
run_case "the first allocation of each step fails" allocations_fail first
run_case "a late allocation of each step fails" allocations_fail late
on host stop_load
