# SPDX-License-Identifier: GPL-2.0
# Run a blktests checkout in a guest. See Documentation/blktests.md.

.PHONY: blktests
blktests:
	@scripts/install-packages blktests
	@tests/blktests/run-checkout $(foreach name,$(T),'$(name)')
