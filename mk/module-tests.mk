# SPDX-License-Identifier: GPL-2.0-only OR MIT
# The module's tests. They speak abi.h directly, and run as root in a guest.

MODULE_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/module/*.c))
MODULE_TEST_SUPPORT := $(call objects,$(wildcard tests/module/support/*.c))

$(MODULE_TESTS): $(BUILD)/%: $(BUILD)/obj/%.o $(MODULE_TEST_SUPPORT)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -pthread -o $@ $^ $(shell $(PKG_CONFIG) --libs libnl-genl-3.0) -lcmocka

.PHONY: module-tests
module-tests: $(MODULE_TESTS)
programs: $(MODULE_TESTS)
