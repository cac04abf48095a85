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

# Its tests listen from inside the process, as only x86-64's do.
ifeq ($(ARCH_NAME),x86_64)
HEAP_TESTS := $(BUILD)/tests/heap_library
HEAP_LISTENER := tests/heap_library/listener.c tests/heap_library/listener.h

$(HEAP_TESTS)/subject-musl: CC := musl-gcc
$(HEAP_TESTS)/subject-c++: HEAP_TEST_LIBS := -Wl,--no-as-needed -lstdc++
$(HEAP_TESTS)/subject $(HEAP_TESTS)/subject-musl $(HEAP_TESTS)/subject-c++: tests/heap_library/subject.c
$(HEAP_TESTS)/pairs: tests/heap_library/pairs.c
$(addprefix $(HEAP_TESTS)/,subject subject-musl subject-c++ pairs): $(HEAP_LISTENER)
	@mkdir -p $(@D)
	$(WORKLOAD_CC) -fno-builtin -Wno-use-after-free -rdynamic -o $@ $(filter %.c,$^) -lm -ldl \
		$(HEAP_TEST_LIBS)

$(HEAP_TESTS)/operators.so: tests/heap_library/operators.cc tests/heap_library/listener.h
	@mkdir -p $(@D)
	$(CXX) -std=c++17 -Wall -Wextra -O1 -fno-builtin -shared -fPIC -o $@ $<

.PHONY: heap-tests
heap-tests: $(HEAP_LIBRARY) $(addprefix $(HEAP_TESTS)/,subject subject-musl subject-c++ pairs operators.so)
endif
