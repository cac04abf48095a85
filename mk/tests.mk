# SPDX-License-Identifier: GPL-2.0-only OR MIT
# The programs that tests run.

UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/*.c))
TEST_TOOLS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/tools/*.c))

$(UNIT_TESTS): TEST_LIBS := -lcmocka
$(UNIT_TESTS) $(TEST_TOOLS): $(BUILD)/%: $(BUILD)/obj/%.o $(SPCTL_ARCHIVES)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(SPCTL_LIBS) $(TEST_LIBS)

.PHONY: unit-tests
unit-tests: $(UNIT_TESTS)
programs: $(TEST_TOOLS)
