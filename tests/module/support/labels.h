/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Label sets, which a test lays out and a target then inherits through fork. */
#pragma once

#include "capture.h"
#include "sample.h"

struct string {
	uint64_t size;
	uint64_t address;
};

struct slot {
	struct string key;
	struct string value;
};

struct label_set {
	struct slot *slots;
	uint64_t count;
};

/* The two sources, in the order that they are registered in. */
extern __thread struct label_set set_v0;
extern __thread struct label_set *pointer_v1;

/* Holds all keys and values: a child's string literals may not be paged in. */
extern uint8_t label_bytes[64 * KIB];

void labels_reset(void);
struct string label_string(const void *bytes, size_t size);
struct slot *label_add(struct label_set *set, struct string key, struct string value);
struct slot *label_put(struct label_set *set, const char *key, const char *value);

struct source source_v0(void);
void register_labels(int capture, pid_t pid);

/* Profiles a new target: its sample must have @state, and the labels in @slots and no others. */
void expect_labels(int capture, enum stackpulse_label_state state, const struct slot *slots,
		   size_t count);
void assert_label(const struct label *label, const char *key, const char *value);
