# SPDX-License-Identifier: GPL-2.0-only OR MIT

VERSION := $(shell sed -n 's/^.define STACKPULSE_VERSION "\(.*\)"/\1/p' include/stackpulse/version.h)
BUILD ?= build

.PHONY: all programs
all: $(BUILD)/spctl

include mk/user.mk
include mk/library.mk
include mk/post.mk
include mk/module.mk
include mk/install.mk
include mk/package.mk
include mk/tests.mk
include mk/module-tests.mk
include mk/labels.mk
include mk/trace.mk
include mk/heap.mk
include mk/label-tests.mk
include mk/corpus.mk
include mk/fuzz.mk
include mk/check.mk

.PHONY: clean
clean:
	rm -rf $(BUILD)
