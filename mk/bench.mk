# SPDX-License-Identifier: GPL-2.0
.PHONY: bench

# B names the parts to run. See Documentation/performance.md.
bench:
	@scripts/install-packages bench
	@KVER=6.12 scripts/build-modules
	@$(MAKE) -s tools build/every-volume build/simulator-costs
	@bench/run $(B)
