#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The cases of cable.sh under KASAN, lockdep and kmemleak.
# kernels: debug
# guests: 2
# soak: yes
# timeout: 3600
exec "$(dirname "$0")/cable.sh"
