#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The scheduler's own sources against models of disks, links and hosts, on about 2,000 seeded set-ups.
# needs: simulator
set -euo pipefail
cd "$(dirname "$0")/../.."

build/simulator 12 "${CASE-}"
# Once more with the sanitizers, where settings change and memory runs out.
build/simulator-checked 4 'settings change'
