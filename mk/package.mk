# SPDX-License-Identifier: GPL-2.0-only OR MIT
# Debian packages, and the tests of installation.

.PHONY: deb module-deb test-install

deb:
	scripts/setup package
	scripts/package/debs $(VERSION) $(BUILD)/deb

module-deb: module
	CROSS_COMPILE=$(CROSS_COMPILE) scripts/package/module-deb $(MODULE_FOLDER)/kmod/stackpulse.ko \
		$(KERNEL_BUILD) $(BUILD)/deb $(MODULE_KEY) $(MODULE_CERTIFICATE)

test-install:
	tests/install/run
