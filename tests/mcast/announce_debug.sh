#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The cases of announce.sh under KASAN, lockdep and kmemleak, and on iWARP.
# kernels: debug
# guests: 2
# needs: modules tools
# soak: yes
# timeout: 3600
exec "$(dirname "$0")/announce.sh"
