#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Each path that sets a mark or moves data, once, under KASAN, lockdep and kmemleak.
# soak: debug
# guests: 2
. "$(dirname "$0")/lib.sh"

boot_fabric
on target serve_both
run_case "IPv6: host 72, port unset" row 6 72 '' 72 72
run_case "IPv4: host 72, require 96, is refused" refused 4
run_case "IPv4: a reset keeps the marks" after_reset 4
run_case "fio verifies 512 B to 1 MiB on two queues" fio_case 4 2m tos=96 96
