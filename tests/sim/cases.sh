#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The scheduler's own sources against models of disks, links and hosts, on about 2,000 seeded set-ups.
# needs: simulator
set -euo pipefail
cd "$(dirname "$0")/../.."

build/simulator 12 "${CASE-}"
# These set-ups tempt the window to stay at its floor, to keep growing, or to end its search early.
build/simulator 1 '4 KiB beside 128 KiB or 1 MiB' 10322
build/simulator 1 'a disk with a bandwidth limit' 105
build/simulator 1 'a disk with slots' 196
build/simulator 1 'a disk with six tags' 10050
build/simulator 1 'gold too shallow' 171
# Once more with the sanitizers, where settings change and memory runs out.
build/simulator-checked 4 'settings change'
