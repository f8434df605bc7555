#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What a command costs the scheduler in the simulator, with many volumes and with many CPUs.
exec build/simulator-costs >"$RESULTS/simulator/figures"
