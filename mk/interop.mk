# SPDX-License-Identifier: GPL-2.0
# Both modules against an SPDK that the user has built. See Documentation/testing.md.

.PHONY: interop
interop:
	@scripts/install-packages demo
	@tests/nics/interop
