# SPDX-License-Identifier: GPL-2.0-only OR MIT
# User space: libstackpulse, spctl and the examples.

ifeq ($(origin CC),default)
CC := $(CROSS_COMPILE)gcc
endif
ifeq ($(origin AR),default)
AR := $(CROSS_COMPILE)ar
endif
PKG_CONFIG ?= pkg-config
CFLAGS ?= -O2 -g

MACHINE := $(shell $(CC) -dumpmachine 2>/dev/null)
ARCH_NAME := $(if $(filter aarch64-%,$(MACHINE)),arm64,x86_64)

ifdef SYSROOT
CC += --sysroot=$(SYSROOT)
PKG_CONFIG := PKG_CONFIG_SYSROOT_DIR=$(SYSROOT) \
	PKG_CONFIG_LIBDIR=$(SYSROOT)/usr/lib/$(MACHINE)/pkgconfig:$(SYSROOT)/usr/share/pkgconfig \
	$(PKG_CONFIG)
endif

LIB_PACKAGES := libnl-genl-3.0
SPCTL_PACKAGES := $(LIB_PACKAGES) libelf libdw glib-2.0 libzstd zlib libprotobuf-c json-c liblzma ncursesw

has_glib = $(shell $(PKG_CONFIG) --atleast-version $(1) glib-2.0 && echo y)

# Recursive, so that pkg-config first runs after `make test` has installed the packages.
PACKAGE_CFLAGS = $(eval PACKAGE_CFLAGS := \
	$(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags $(SPCTL_PACKAGES))) \
	$(if $(call has_glib,2.70),,-include common/older_libraries.h) \
	$(if $(call has_glib,2.76),-DGLIB_VERSION_MIN_REQUIRED=GLIB_VERSION_2_74))$(PACKAGE_CFLAGS)
LIB_LIBS = $(shell $(PKG_CONFIG) --libs $(LIB_PACKAGES)) -pthread
SPCTL_LIBS = $(shell $(PKG_CONFIG) --libs $(SPCTL_PACKAGES)) -liberty -pthread -ldl -lm $(DECODER_LIBS_$(ARCH_NAME))
DECODER_LIBS_x86_64 := -lZydis
DECODER_HEADER_x86_64 := Zydis/Zydis.h

WARNINGS := -Wall -Wextra -Wshadow -Wmissing-prototypes -Wformat=2 -Wno-format-nonliteral $(WERROR)
SOURCE_FLAGS = -std=gnu11 -D_GNU_SOURCE -include stackpulse/version.h \
	-Iinclude -Iuser/spctl -Iuser -isystem $(BUILD)/gen $(PACKAGE_CFLAGS)
COMPILE = $(CC) $(SOURCE_FLAGS) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) -fPIC -fno-semantic-interposition -MMD -MP

objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(1))

sources_in = $(sort $(shell find $(1) -name '*.c'))

LIB_SOURCES := $(call sources_in,user/common user/lib)
SPCTL_MAIN := user/spctl/cli/main.c user/spctl/cli/memory.c
SPCTL_SOURCES := $(filter-out $(SPCTL_MAIN),$(call sources_in,user/spctl))
PROTO_SOURCES := $(patsubst user/spctl/format/export/%.proto,$(BUILD)/gen/%.pb-c.c, \
	$(wildcard user/spctl/format/export/*.proto))
LABEL_SETS := $(wildcard user/spctl/variable/sets/*.labels)
EXAMPLES := $(patsubst user/%.c,$(BUILD)/%,$(wildcard user/examples/*.c))

# Everything in spctl but main() and its malloc(), so that tests link the same objects.
SPCTL_ARCHIVES := $(BUILD)/libspctl.a $(BUILD)/libstackpulse.a

$(BUILD)/obj/%.o: %.c | $(PROTO_SOURCES)
	@mkdir -p $(@D)
	$(COMPILE) -c -o $@ $<

# Everything waits for the generated sources, and those for this.
NEEDS = $(SPCTL_PACKAGES:glib-2.0=glib-2.0>=2.66) libiberty/demangle.h capstone/capstone.h \
	$(DECODER_HEADER_$(ARCH_NAME))
$(BUILD)/libraries-found:
	@CC='$(CC)' CPPFLAGS='$(CPPFLAGS)' PKG_CONFIG='$(PKG_CONFIG)' \
		scripts/check-libraries $(NEEDS:%='%') $(if $(SYSROOT),,libcurl)
	@mkdir -p $(@D) && touch $@

$(BUILD)/gen/%.pb-c.c: user/spctl/format/export/%.proto | $(BUILD)/libraries-found
	@mkdir -p $(@D)
	protoc-c --proto_path=$(<D) --c_out=$(@D) $<

# The assembler embeds these, which the compiler does not see.
$(call objects,user/spctl/format/page/page.c): $(shell find user/spctl/format/page/web -type f)
$(call objects,user/spctl/variable/shipped.c): $(LABEL_SETS)

$(BUILD)/libstackpulse.a: $(call objects,$(LIB_SOURCES))
$(BUILD)/libspctl.a: $(call objects,$(SPCTL_SOURCES) $(PROTO_SOURCES))
$(SPCTL_ARCHIVES):
	rm -f $@
	$(AR) rcs $@ $^

$(BUILD)/spctl: $(call objects,$(SPCTL_MAIN)) $(SPCTL_ARCHIVES)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(SPCTL_LIBS)

$(BUILD)/examples/%: $(BUILD)/obj/user/examples/%.o $(BUILD)/libstackpulse.a
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIB_LIBS)

programs: $(BUILD)/spctl $(EXAMPLES)

.SECONDARY:
.DELETE_ON_ERROR:
-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
