# SPDX-License-Identifier: GPL-2.0-only OR MIT
# libstackpulse as a shared library, for other people's programs. spctl links the archive.

# Changes only when a program built for the earlier one would break.
SONAME := libstackpulse.so.0
SHARED_LIBRARY := $(BUILD)/libstackpulse.so.$(VERSION)
VERSION_SCRIPT := user/lib/libstackpulse.map

$(SHARED_LIBRARY): $(call objects,$(LIB_SOURCES)) $(VERSION_SCRIPT)
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -Wl,-soname,$(SONAME),--version-script,$(VERSION_SCRIPT) \
		-Wl,--no-undefined,--no-undefined-version -o $@ $(filter %.o,$^) $(LIB_LIBS)

all programs: $(SHARED_LIBRARY)
