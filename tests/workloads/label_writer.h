/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Publishes the calling thread's labels in the custom-labels ABI: v0 or v1, by -DLABEL_ABI. */
#pragma once

#include <stddef.h>

struct label_string {
	size_t size;
	const char *bytes;
};

struct label_slot {
	struct label_string key;
	struct label_string value;
};

struct label_set {
	struct label_slot *storage;
	size_t count;
#if LABEL_ABI == 1
	size_t capacity;
#endif
};

/* The strings are borrowed. */
void label_put(const char *key, const char *value);
void label_remove(const char *key);

/* The published set, for workloads that lay out their own. */
struct label_set *label_current_set(void);
