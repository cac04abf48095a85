# SPDX-License-Identifier: GPL-2.0-only OR MIT
# `make corpus`: programs that know their true call chains, from each compiler and linker.

CORPUS := $(BUILD)/tests/corpus
CORPUS_GO ?= /usr/lib/go-1.19/bin/go
CORPUS_RUSTC ?= /usr/bin/rustc
CORPUS_FLAGS = -std=gnu11 -D_GNU_SOURCE $(WARNINGS) -O2 -fomit-frame-pointer -falign-functions=1 \
	-pthread $(WORKLOAD_FLAGS_$(ARCH_NAME))
CORPUS_HEADERS := tests/corpus/corpus.h $(WORK)
NO_EH_FRAME := -fno-asynchronous-unwind-tables -fno-unwind-tables

# An object of shapes.c is named for how it is compiled.
COMPILE_gcc = $(CC) -fPIE
COMPILE_no-pie = $(CC) -fno-pie
COMPILE_debug-frame = $(CC) -fPIE -g $(NO_EH_FRAME)
COMPILE_no-cfi = $(CC) -fPIE $(NO_EH_FRAME)
COMPILE_clang = clang -fPIE -Wno-ignored-optimization-argument
COMPILE_musl = musl-gcc -fPIE

$(CORPUS)/%.o: tests/corpus/shapes.c $(CORPUS_HEADERS)
	@mkdir -p $(@D)
	$(COMPILE_$*) $(CORPUS_FLAGS) -c -o $@ $<

$(CORPUS)/assembly.o: tests/corpus/assembly.S
	@mkdir -p $(@D)
	$(CC) -c -o $@ $<

# shapes NAME,OBJECT,LINK-COMMAND
define shapes
$(CORPUS)/$(1): $(CORPUS)/$(2).o $(CORPUS)/assembly.o
	$(3) -pthread -o $$@ $$^
corpus: $(CORPUS)/$(1)
endef

$(eval $(call shapes,gcc-bfd-pie,gcc,$(CC) -z now))
$(eval $(call shapes,gcc-bfd-lazy,gcc,$(CC) -z lazy))
$(eval $(call shapes,gcc-bfd-static,no-pie,$(CC) -static))
$(eval $(call shapes,gcc-gold-no-pie,no-pie,$(CC) -fuse-ld=gold -no-pie))
$(eval $(call shapes,gcc-debug-frame,debug-frame,$(CC)))
$(eval $(call shapes,gcc-no-cfi,no-cfi,$(CC)))

$(CORPUS)/gcc-debug-file: $(CORPUS)/gcc-debug-frame
	$(CROSS_COMPILE)objcopy --only-keep-debug $< $@.debug
	$(CROSS_COMPILE)objcopy --strip-all --add-gnu-debuglink=$@.debug $< $@

$(CORPUS)/gcc-broken-index: $(CORPUS)/gcc-bfd-pie
	$(CROSS_COMPILE)objcopy --dump-section .eh_frame_hdr=$@.index $< $@
	tr '\000-\377' '\377' <$@.index >$@.broken
	$(CROSS_COMPILE)objcopy --update-section .eh_frame_hdr=$@.broken $@

FRAME_SIZE_a := 200
FRAME_SIZE_b := 400
$(CORPUS)/%.so: tests/corpus/plugin.c
	@mkdir -p $(@D)
	$(CC) $(CORPUS_FLAGS) -DNAME=plugin_$* -DFRAME_SIZE=$(FRAME_SIZE_$*) -shared -fPIC \
		-z separate-code -z max-page-size=4096 -o $@ $<

$(addprefix $(CORPUS)/,mappings generated contexts probed): $(CORPUS)/%: tests/corpus/%.c $(CORPUS_HEADERS) \
		tests/jit/dump.h
	@mkdir -p $(@D)
	$(CC) $(CORPUS_FLAGS) -o $@ $<

$(CORPUS)/own_stacks: tests/corpus/own_stacks.c tests/corpus/switches.S $(CORPUS_HEADERS)
	@mkdir -p $(@D)
	$(CC) $(CORPUS_FLAGS) -o $@ $(filter-out %.h,$^)

CORPUS_CXX = $(CROSS_COMPILE)g++ -Wall -Wextra -Werror -O2 $(WORKLOAD_FLAGS_$(ARCH_NAME))
$(CORPUS)/exceptions-unoptimized: VARIANT := -O0 -static
$(CORPUS)/exceptions $(CORPUS)/exceptions-unoptimized: tests/corpus/exceptions.cc $(CORPUS_HEADERS)
	@mkdir -p $(@D)
	$(CORPUS_CXX) -static-libstdc++ $(VARIANT) -o $@ $<

$(CORPUS)/goroutines: $(wildcard tests/tasks/go/*)
	cd $(<D) && env -u GOROOT GOCACHE=$(abspath $(BUILD))/go-cache CGO_ENABLED=0 \
		GOARCH=$(subst x86_64,amd64,$(ARCH_NAME)) $(CORPUS_GO) build -buildvcs=false -ldflags=-s -o $(abspath $@)

.PHONY: corpus
corpus: $(addprefix $(CORPUS)/,gcc-debug-file gcc-broken-index mappings generated contexts a.so b.so \
	probed own_stacks exceptions exceptions-unoptimized goroutines)

# The other tools are set up only for this machine's own architecture.
ifndef CROSS_COMPILE
$(eval $(call shapes,gcc-lld-lazy,gcc,$(CC) -fuse-ld=lld -z lazy))
$(eval $(call shapes,gcc-mold-lazy,gcc,$(CC) -fuse-ld=mold -z lazy))
$(eval $(call shapes,clang-lld-pie,clang,clang -fuse-ld=lld))
$(eval $(call shapes,clang-mold-static,clang,$(CC) -fuse-ld=mold -static-pie))
$(eval $(call shapes,musl-pie,musl,musl-gcc))
$(eval $(call shapes,musl-static,musl,musl-gcc -static -Xlinker --strip-debug))

$(CORPUS)/rust: tests/corpus/chains.rs
	@mkdir -p $(@D)
	$(CORPUS_RUSTC) --edition 2021 -O -C link-arg=-Wl,--strip-debug -o $@ $<

$(CORPUS)/go-stripped: GO_FLAGS := -ldflags=-s
$(CORPUS)/go $(CORPUS)/go-stripped: tests/corpus/chains.go
	env -u GOROOT GOCACHE=$(abspath $(BUILD))/go-cache $(CORPUS_GO) build $(GO_FLAGS) -o $@ $<

$(CORPUS)/go-cgo: $(wildcard tests/corpus/cgo/*) $(CORPUS_HEADERS)
	cd $(<D) && env -u GOROOT GOCACHE=$(abspath $(BUILD))/go-cache $(CORPUS_GO) build -buildvcs=false -o $(abspath $@)

$(CORPUS)/fibers: tests/corpus/fibers.cc $(CORPUS_HEADERS)
	@mkdir -p $(@D)
	$(CORPUS_CXX) -o $@ $< -lboost_context

$(CORPUS)/differential: $(BUILD)/obj/tests/corpus/differential.o $(SPCTL_ARCHIVES)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(SPCTL_LIBS)

corpus: $(addprefix $(CORPUS)/,rust go go-stripped go-cgo fibers differential)
endif
