# SPDX-License-Identifier: GPL-2.0-only OR MIT
# libstackpulse-heap, which programs preload for heap profiles. It needs only libc.

HEAP_OBJECTS := $(call objects,$(wildcard user/heap/*.c))
HEAP_LIBRARY := $(BUILD)/stackpulse/libstackpulse-heap.so

# Other models of TLS may allocate. The stack protector and fortified calls would bring in symbols
# that musl lacks, and the library has no buffers. Link-time optimisation loses the probes' notes.
$(HEAP_OBJECTS): COMPILE += -ftls-model=initial-exec -fvisibility=hidden -fno-builtin \
	-fasynchronous-unwind-tables -fno-stack-protector -U_FORTIFY_SOURCE -fno-lto

$(HEAP_LIBRARY): $(HEAP_OBJECTS)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -Wl,--no-undefined,--as-needed,-z,nodelete,-z,now -o $@ $^ -ldl

all programs install-user: $(HEAP_LIBRARY)
