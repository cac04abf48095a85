# SPDX-License-Identifier: GPL-2.0-only OR MIT
# The entry points that set a machine up and then try the product.

.PHONY: demo test test-kernels test-all test-exhaustive interop soak bench hardware-check lint print-source-flags

demo:
	@scripts/setup build
	@$(MAKE) -s $(BUILD)/spctl $(BUILD)/examples/shop
	@scripts/demo

test interop soak:
	@tests/run $@

test-kernels test-all test-exhaustive:
	@tests/run $(@:test-%=%)

bench:
	@scripts/setup bench
	@$(MAKE) -s all programs label-tests heap-tests
	@tests/bench/all

hardware-check: $(BUILD)/spctl $(WORKLOADS)/server-v1-executable $(WORKLOADS)/deep_loop
	@scripts/hardware-check $(BUILD)

lint:
	@scripts/lint

print-source-flags: $(PROTO_SOURCES)
	@echo $(SOURCE_FLAGS) $(patsubst -I%,-isystem %,$(shell pkg-config --cflags python3)) \
		$(addprefix -isystem ,/usr/include/node $(addprefix /usr/lib/jvm/default-java/include,/ /linux))
