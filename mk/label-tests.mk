# SPDX-License-Identifier: GPL-2.0-only OR MIT
# The programs of the label tests. They are many, so `programs` leaves them out.

LABEL_TESTS := $(BUILD)/tests/labels
LABEL_TEST_SOURCES := $(wildcard tests/labels/*.[ch] tests/labels/build* tests/labels/go/*) \
	$(LABEL_WRITER) $(WORK)

$(LABEL_TESTS)/built: $(filter-out %/churn.c %/cost.c,$(LABEL_TEST_SOURCES)) $(LABELS_ARCHIVE) \
		$(LABELS_LINKS)
	tests/labels/build $(ARCH_NAME) $(BUILD) $(CC) -std=gnu11 -D_GNU_SOURCE $(WARNINGS) -O1 -pthread
	touch $@

$(LABEL_TESTS)/churn $(LABEL_TESTS)/cost: $(LABEL_TESTS)/%: $(BUILD)/obj/tests/labels/%.o \
		$(BUILD)/libstackpulse.a $(LABELS_ARCHIVE)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -pthread -o $@ $^ $(LIB_LIBS) $(LABELS_EXPORTS)

TASK_WORKLOADS := $(WORKLOADS)/fibers $(WORKLOADS)/busy_tasks
$(TASK_WORKLOADS): $(WORKLOADS)/%: $(BUILD)/obj/tests/workloads/%.o $(LABELS_ARCHIVE)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -pthread -s -o $@ $^ $(LABELS_EXPORTS)

programs: $(TASK_WORKLOADS)

# The same program with no label ABI.
$(LABEL_TESTS)/cost-unexported: $(BUILD)/obj/tests/labels/cost.o $(LABELS_ARCHIVE)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -pthread -o $@ $^

.PHONY: label-tests label-tests-arm64
label-tests: $(LABEL_TESTS)/built $(LABEL_TESTS)/churn
programs: $(LABEL_TESTS)/cost $(LABEL_TESTS)/cost-unexported

label-tests-arm64:
	scripts/setup guest-arm64
	$(MAKE) label-tests BUILD=$(BUILD)/arm64 CROSS_COMPILE=aarch64-linux-gnu- \
		SYSROOT="$$(scripts/guest/arm64-root)"
