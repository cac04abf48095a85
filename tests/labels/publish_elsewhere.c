// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* With -DDEFINE, a library that defines v1's variable and never uses it. Without, its user. */
#include <stdint.h>

#ifdef DEFINE
const uint32_t custom_labels_abi_version = 1;
__thread void *custom_labels_current_set;
#else
#include "../workloads/label_writer.h"
#include "publish.h"

extern __thread struct label_set *custom_labels_current_set;

void publish(char letter)
{
	static __thread char key[] = "case", value;
	static __thread struct label_slot slot;
	static __thread struct label_set set;

	value = letter;
	slot = (struct label_slot){ { 4, key }, { 1, &value } };
	set = (struct label_set){ .storage = &slot, .count = 1 };
	custom_labels_current_set = letter ? &set : NULL;
}
#endif
