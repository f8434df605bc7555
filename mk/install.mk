# SPDX-License-Identifier: GPL-2.0
# Installing and packaging. See Documentation/installing.md.

.PHONY: install uninstall deb rpm test-install

# On Debian it fetches the compilers and libraries; elsewhere that is the user's job.
install:
	@if grep -qs '^1[23]\.' /etc/debian_version; then scripts/install-packages tools; fi
	@$(MAKE) tools
	@scripts/install modules tool

uninstall:
	@scripts/install uninstall

deb:
	@scripts/install-packages deb
	@scripts/build-deb

rpm:
	@if [ -e /etc/debian_version ]; then scripts/install-packages rpm; fi
	@scripts/build-rpm

test-install:
	@scripts/install-packages install
	@JOBS=1 tests/run --install $(foreach name,$(T),'$(name)')
