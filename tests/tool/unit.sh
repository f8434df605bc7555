#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The tool's GoogleTest program, with each of its tests as a case.
# needs: tools-tests
set -euo pipefail
"$(dirname "$0")/../../build/nvmeqos-tests" --gtest_color=no |
	sed -E -e '/^\[ RUN|^\[[-=]+\]|^$/d' -e 's/^\[ +OK \]/ok -/' -e 's/^\[ +(FAILED|SKIPPED) +\](.* ms\))$/not ok -\2/'
