#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# sparse on the modules. The build that it follows has W=1 and -Werror.
# kernels: 6.1 6.12
# other kernels: no
. "$(dirname "$0")/lib.sh"

output=$(KVER=${KERNEL:-6.12} SPARSE=1 scripts/build-modules 2>&1) || die "$output"
echo "$output"
