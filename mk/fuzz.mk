# SPDX-License-Identifier: GPL-2.0-only OR MIT
# Each tests/fuzz/NAME.c is a libFuzzer target. tests/fuzz/seeds/NAME, if there is one, is a script
# that fills the current folder with first inputs, and tests/fuzz/NAME.dict is its dictionary.

FUZZ_CC ?= clang
FUZZ_SECONDS ?= 300
FUZZ_FLAGS := -O1 -gline-tables-only -fsanitize=address,undefined -fno-sanitize-recover=all
FUZZERS := $(patsubst tests/fuzz/%.c,$(BUILD)/fuzz/%,$(wildcard tests/fuzz/*.c))

# Only the parsers are built again with the sanitizers. What they call comes from the archives.
FUZZED_PATTERNS := $(addprefix user/,common/host/elf_file.c \
	$(addprefix lib/,sample.c labels/pieces.c labels/otel_*.c discover/otel_process.c) \
	$(addprefix spctl/,elf/*.c symbol/dwarf/lines.c unwind/cfi/expression.c unwind/cfi/frame_*.c runtime/go/module.c runtime/go/table.c runtime/jit/*.c \
	$(addprefix spool/,checkpoint.c event.c reader.c samples.c waits.c decode/*.c) \
	$(addprefix variable/,definition.c plan.c set.c sql.c syntax/*.c) \
	spans/track.c ucx/import.c import/*.c import/perf/*.c profile/spans/*.c format/text/spans.c format/export/ucx.c))
FUZZED := $(foreach pattern,$(FUZZED_PATTERNS),$(or $(wildcard $(pattern)),$(error no $(pattern) to fuzz)))

$(BUILD)/obj/fuzz/%.o: %.c | $(PROTO_SOURCES)
	@mkdir -p $(@D)
	$(FUZZ_CC) $(SOURCE_FLAGS) $(WARNINGS) $(FUZZ_FLAGS) -fsanitize=fuzzer-no-link -MMD -MP \
		-c -o $@ $<

$(BUILD)/fuzz/parsers.a: $(FUZZED:%.c=$(BUILD)/obj/fuzz/%.o)
	@mkdir -p $(@D)
	rm -f $@
	$(AR) rcs $@ $^

$(FUZZERS): $(BUILD)/fuzz/%: $(BUILD)/obj/fuzz/tests/fuzz/%.o $(BUILD)/fuzz/parsers.a \
		$(SPCTL_ARCHIVES)
	$(FUZZ_CC) $(FUZZ_FLAGS) -fsanitize=fuzzer -o $@ $< \
		-Wl,--whole-archive $(BUILD)/fuzz/parsers.a -Wl,--no-whole-archive \
		$(SPCTL_ARCHIVES) $(SPCTL_LIBS)

.PHONY: fuzzers fuzz fuzz-short
fuzzers: $(FUZZERS) $(TEST_TOOLS)

fuzz: fuzzers
	@STACKPULSE_BUILD=$(abspath $(BUILD)) tests/fuzz/run --seconds $(FUZZ_SECONDS)

fuzz-short: fuzzers
	@STACKPULSE_BUILD=$(abspath $(BUILD)) tests/fuzz/run
