# SPDX-License-Identifier: GPL-2.0
# The nvmeqos command. CMake tracks its sources; these targets only call it.

TOOLS_SRC := $(abspath $(dir $(lastword $(MAKEFILE_LIST)))../tools/nvmeqos)
TOOLS_OUT := $(abspath $(TOOLS_SRC)/../../build)

$(TOOLS_OUT)/tools/build.ninja:
	cmake -S $(TOOLS_SRC) -B $(@D) -G Ninja --log-level=WARNING \
		-DCMAKE_RUNTIME_OUTPUT_DIRECTORY=$(TOOLS_OUT)

.PHONY: tools tools-tests
tools: $(TOOLS_OUT)/tools/build.ninja
	cmake --build $(<D) --parallel $(shell nproc) --target nvmeqos

# build/nvmeqos-tests, the GoogleTest program.
tools-tests: tools
	cmake --build $(TOOLS_OUT)/tools --parallel $(shell nproc) --target nvmeqos-tests
