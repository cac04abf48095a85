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

# Workloads are built as distributions build programs, whatever CFLAGS says.
WORKLOADS := $(BUILD)/tests/workloads
WORKLOAD_CC = $(CC) -std=gnu11 -D_GNU_SOURCE $(WARNINGS) -O2 -g -fomit-frame-pointer -pthread \
	$(WORKLOAD_FLAGS_$(ARCH_NAME))
WORKLOAD_FLAGS_arm64 := -mbranch-protection=pac-ret
TLS_DESCRIPTORS := -mtls-dialect=$(if $(filter arm64,$(ARCH_NAME)),desc,gnu2)
EXPORT_LABELS := -Wl,--export-dynamic-symbol='custom_labels_*'
$(BUILD)/tests/unit/label_registry: TEST_LIBS += $(EXPORT_LABELS)
LABEL_WRITER := tests/workloads/label_writer.c tests/workloads/label_writer.h
WORK := tests/workloads/work.h

$(WORKLOADS)/%: tests/workloads/%.c $(LABEL_WRITER) $(WORK)
	@mkdir -p $(@D)
	$(WORKLOAD_CC) -DLABEL_ABI=1 $(EXPORT_LABELS) -o $@ $(filter %.c,$^) $(WORKLOAD_LIBS)

$(WORKLOADS)/remap: WORKLOAD_LIBS := -lm

$(WORKLOADS)/server-v%-executable: tests/workloads/server.c $(LABEL_WRITER) $(WORK)
	@mkdir -p $(@D)
	$(WORKLOAD_CC) -DLABEL_ABI=$* $(EXPORT_LABELS) -o $@ $(filter %.c,$^)

$(WORKLOADS)/libcustomlabels-v%.so: $(LABEL_WRITER)
	@mkdir -p $(@D)
	$(WORKLOAD_CC) -DLABEL_ABI=$* -shared -fPIC $(TLS_DESCRIPTORS) -o $@ $<

$(WORKLOADS)/server-v%-library: tests/workloads/server.c $(WORKLOADS)/libcustomlabels-v%.so $(WORK)
	$(WORKLOAD_CC) -DLABEL_ABI=1 -o $@ $< -L$(@D) -lcustomlabels-v$* -Wl,-rpath,'$$ORIGIN'

FRAME_POINTERS := -fno-omit-frame-pointer -mno-omit-leaf-frame-pointer
$(WORKLOADS)/deep_loop-frame-pointers: VARIANT := $(FRAME_POINTERS)
$(WORKLOADS)/deep_loop-large-frames: VARIANT := -DLOCALS=1024
$(WORKLOADS)/deep_loop-%: tests/workloads/deep_loop.c $(LABEL_WRITER) $(WORK)
	@mkdir -p $(@D)
	$(WORKLOAD_CC) $(VARIANT) -DLABEL_ABI=1 $(EXPORT_LABELS) -o $@ $(filter %.c,$^)

$(WORKLOADS)/service-frame-pointers: tests/workloads/service.c $(LABEL_WRITER) $(WORK)
	@mkdir -p $(@D)
	$(WORKLOAD_CC) $(FRAME_POINTERS) -DLABEL_ABI=1 -o $@ $(filter %.c,$^)

programs: $(addprefix $(WORKLOADS)/,deep_loop-frame-pointers deep_loop-large-frames service \
	service-frame-pointers)

$(WORKLOADS)/plugin_%.so: tests/workloads/plugin.c
	@mkdir -p $(@D)
	$(WORKLOAD_CC) -DNAME=plugin_$* -shared -fPIC -o $@ $<

$(WORKLOADS)/shop_static.so: VARIANT := -ftls-model=initial-exec
$(WORKLOADS)/shop_descriptor.so: VARIANT := $(TLS_DESCRIPTORS)
$(WORKLOADS)/shop_%.so: tests/workloads/shop_plugin.c $(WORK)
	@mkdir -p $(@D)
	$(WORKLOAD_CC) -DNAME=in_$* $(VARIANT) -shared -fPIC -o $@ $<

$(WORKLOADS)/shop: tests/workloads/shop.c $(WORK)
	@mkdir -p $(@D)
	$(WORKLOAD_CC) -o $@ $< -ldl

programs: $(addprefix $(WORKLOADS)/,shop shop_static.so shop_dynamic.so shop_descriptor.so)

$(WORKLOADS)/movable_%.so: tests/workloads/movable.c
	@mkdir -p $(@D)
	$(WORKLOAD_CC) -DNAME=movable_$* -shared -fPIC -Wl,-soname,$(@F) -o $@ $<

# Where symbols lie in a library's text, as on arm64, none can be looked up once that has moved.
$(WORKLOADS)/moves-raw: MOVES_FLAGS := -DRAW_MREMAP
$(WORKLOADS)/moves-linked $(WORKLOADS)/moves-raw: tests/workloads/moves.c $(LABEL_WRITER) $(WORK) \
		$(WORKLOADS)/movable_a.so $(WORKLOADS)/movable_b.so
	$(WORKLOAD_CC) -DLABEL_ABI=1 $(MOVES_FLAGS) -o $@ -Wl,-z,now,--no-as-needed,-rpath,'$$ORIGIN' \
		$(filter %.c %.so,$^)

programs: $(addprefix $(WORKLOADS)/,moves moves-linked moves-raw)

HOSTILE := $(wildcard tests/workloads/hostile/*)
$(WORKLOADS)/hostile: $(HOSTILE) $(WORK)
	@mkdir -p $(@D)
	$(WORKLOAD_CC) -Wl,-z,now,--export-dynamic-symbol=otel_thread_ctx_v1 -o $@ $(filter %.c,$^)

programs: $(WORKLOADS)/hostile

# Static, so that an emulator starts it quickly.
$(WORKLOADS)/%-static: tests/workloads/%.c $(WORK)
	@mkdir -p $(@D)
	$(WORKLOAD_CC) -static -o $@ $<

programs: $(addprefix $(WORKLOADS)/,stacks family storm deep_loop actor crowd-static remap turnover \
	plugin_a.so plugin_b.so waits rhythms branching syncs \
	$(foreach abi,0 1,server-v$(abi)-executable server-v$(abi)-library))

$(WORKLOADS)/heaps: WORKLOAD_LIBS := -lm
$(WORKLOADS)/heap_pool: WORKLOAD_LIBS := -Iuser
programs: $(addprefix $(WORKLOADS)/,heaps heap_pool)
