# SPDX-License-Identifier: GPL-2.0-only OR MIT
# spctl-post, the only program that links libcurl. `spctl push` runs it.

POST := $(BUILD)/spctl-post
POST_OBJECTS := $(call objects,$(wildcard user/post/*.c))

$(POST_OBJECTS): COMPILE += $(shell $(PKG_CONFIG) --cflags libcurl)

$(POST): $(POST_OBJECTS)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(shell $(PKG_CONFIG) --libs libcurl glib-2.0)

all install-user: $(POST)

# The arm64 guest pushes nothing, so its tree has no libcurl.
ifndef SYSROOT
programs: $(POST)
endif
