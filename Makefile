# SPDX-License-Identifier: GPL-2.0
# Documentation/building.md and Documentation/testing.md describe the targets and variables.

MAKEFLAGS += --no-print-directory
.PHONY: all modules test soak lint demo shell clean

all: modules tools

modules:
	@scripts/build-modules

test:
	@scripts/install-packages test
	@tests/run $(foreach name,$(T),'$(name)')

soak:
	@scripts/install-packages test
	@tests/run --soak $(foreach name,$(T),'$(name)')

lint:
	@$(MAKE) test T=lint

demo:
	@scripts/install-packages demo
	@for kernel in $(or $(KERNEL),6.12 newest); do KERNEL=$$kernel demo/run || exit; done

shell:
	@scripts/install-packages demo
	@KVER='$(or $(KERNEL),6.12)' scripts/build-modules
	@tests/vm/shell

clean:
	rm -rf build

include $(sort $(wildcard mk/*.mk))
