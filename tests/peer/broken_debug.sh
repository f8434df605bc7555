#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The cases of broken.sh under KASAN, lockdep and kmemleak.
# kernels: debug
# needs: modules broken-peer
# soak: yes
# timeout: 3600
exec "$(dirname "$0")/broken.sh"
