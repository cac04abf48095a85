# SPDX-License-Identifier: GPL-2.0-only OR MIT
# The module: the sources that DKMS gets, and a build of them for one kernel.

KERNEL_RELEASE ?= $(shell uname -r)
KERNEL_BUILD ?= /lib/modules/$(KERNEL_RELEASE)/build

MODULE_SOURCES := kmod/Kbuild $(addprefix include/stackpulse/,abi.h fingerprint.h step.h version.h) \
	$(filter-out kmod/counters/test_nmi.c %.mod.c,$(wildcard kmod/*.[ch] kmod/*/*.[ch]))
MODULE_FOLDER = $(BUILD)/module/$(KERNEL_RELEASE)

# $(call copy_module_sources,FOLDER)
define copy_module_sources
@for file in $(MODULE_SOURCES); do install -p -D -m 644 $$file "$(1)/$$file" || exit; done
sed 's/^PACKAGE_VERSION=.*/PACKAGE_VERSION="$(VERSION)"/' dkms.conf >"$(1)/dkms.conf"
@chmod 644 "$(1)/dkms.conf"
endef

# Kbuild writes beside the sources, so it gets a copy. CC and its like are meant for user space.
.PHONY: module
module: MAKEOVERRIDES :=
module:
	@test -e $(KERNEL_BUILD)/Makefile || { echo "stackpulse: no kernel headers in" \
		"$(KERNEL_BUILD); install them, or set KERNEL_BUILD" >&2; exit 1; }
	$(call copy_module_sources,$(MODULE_FOLDER))
	$(MAKE) -C $(KERNEL_BUILD) M=$(abspath $(MODULE_FOLDER))/kmod CONFIG_DEBUG_INFO_BTF_MODULES= modules

ifneq ($(wildcard $(KERNEL_BUILD)/Makefile),)
all: module
endif
