#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The cases of local.sh under KASAN, lockdep and kmemleak.
# kernels: debug
# soak: yes
# timeout: 3600
exec "$(dirname "$0")/local.sh"
