// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Copies the interrupted thread's labels into its sample. Every pointer, count and length here
 * is the target's to choose, and another of its threads may be changing them.
 */
#include <linux/minmax.h>
#include <linux/string.h>

#include "arch/arch.h"
#include "labels.h"
#include "ring.h"
#include "thread.h"

/* Holes and duplicates are not kept, but reading them must be bounded too. */
#define MAX_SLOTS (4 * STACKPULSE_MAX_LABELS)
#define MAX_DUPLICATE_BYTES STACKPULSE_MAX_LABEL_BYTES
#define SLOTS_PER_READ 8

/* The custom-labels ABI. v1 appends a capacity to the set, which readers ignore. */
struct custom_string {
	u64 size;
	u64 address;
};

struct custom_slot {
	struct custom_string key;
	struct custom_string value;
};

struct custom_set {
	u64 storage;
	u64 count;
};

struct label_copy {
	struct sp_draft *draft;
	u8 *first_entry;
	unsigned int labels;
	unsigned int slots;
	size_t bytes;
	size_t duplicate_bytes;
};

static bool is_duplicate(const struct label_copy *copy, const struct stackpulse_label_entry *new)
{
	const struct stackpulse_label_entry *old = (void *)copy->first_entry;

	while (old < new) {
		if (old->key_size == new->key_size && !memcmp(old + 1, new + 1, new->key_size))
			return true;
		old = (void *)(old + 1) + ALIGN(old->key_size + old->value_size, 4);
	}
	return false;
}

static enum stackpulse_label_state append_string(struct sp_draft *draft,
						 const struct custom_string *string)
{
	void *bytes = sp_draft_extend(draft, string->size);

	if (!bytes)
		return STACKPULSE_LABELS_CUT;
	if (string->size && !sp_arch_read_user(bytes, string->address, string->size))
		return STACKPULSE_LABELS_UNREADABLE;
	return STACKPULSE_LABELS_READ;
}

static enum stackpulse_label_state copy_label(struct label_copy *copy,
					      const struct custom_slot *slot)
{
	size_t room = STACKPULSE_MAX_LABEL_BYTES - copy->bytes;
	struct stackpulse_label_entry *entry;
	enum stackpulse_label_state state;

	if (slot->key.size > STACKPULSE_MAX_LABEL_BYTES)
		return STACKPULSE_LABELS_CUT;
	entry = sp_draft_extend(copy->draft, sizeof(*entry));
	if (!entry)
		return STACKPULSE_LABELS_CUT;
	entry->key_size = slot->key.size;
	state = append_string(copy->draft, &slot->key);
	if (state != STACKPULSE_LABELS_READ)
		goto discard;

	/* A writer replaces a value by adding the new one first; the lowest index is in force. */
	if (is_duplicate(copy, entry)) {
		copy->duplicate_bytes += slot->key.size;
		if (copy->duplicate_bytes > MAX_DUPLICATE_BYTES)
			state = STACKPULSE_LABELS_CUT;
		goto discard;
	}
	if (copy->labels == STACKPULSE_MAX_LABELS || slot->key.size > room ||
	    slot->value.size > room - slot->key.size) {
		state = STACKPULSE_LABELS_CUT;
		goto discard;
	}
	entry->value_size = slot->value.size;
	state = append_string(copy->draft, &slot->value);
	if (state != STACKPULSE_LABELS_READ)
		goto discard;

	sp_draft_pad(copy->draft, 4);
	copy->labels++;
	copy->bytes += slot->key.size + slot->value.size;
	return state;

discard:
	sp_draft_rewind(copy->draft, entry);
	return state;
}

/* Stops at the first failure, since a label that is skipped might override a later one. */
static enum stackpulse_label_state copy_set(struct label_copy *copy, struct custom_set set)
{
	struct custom_slot slots[SLOTS_PER_READ];
	enum stackpulse_label_state state;
	unsigned int i, count;

	for (; set.count; set.count -= count, set.storage += count * sizeof(*slots)) {
		count = min_t(u64, set.count, SLOTS_PER_READ);
		copy->slots += count;
		if (copy->slots > MAX_SLOTS)
			return STACKPULSE_LABELS_CUT;
		if (!sp_arch_read_user(slots, set.storage, count * sizeof(*slots)))
			return STACKPULSE_LABELS_UNREADABLE;
		for (i = 0; i < count; i++) {
			if (!slots[i].key.address)
				continue;
			state = copy_label(copy, &slots[i]);
			if (state != STACKPULSE_LABELS_READ)
				return state;
		}
	}
	return STACKPULSE_LABELS_READ;
}

static enum stackpulse_label_state
copy_source(struct label_copy *copy, const struct sp_label_source *source, u64 thread_pointer)
{
	u64 address = thread_pointer + source->offset;
	struct custom_set set;

	if (source->format == STACKPULSE_FORMAT_CUSTOM_LABELS_V1) {
		if (!sp_arch_read_user(&address, address, sizeof(address)))
			return STACKPULSE_LABELS_UNREADABLE;
		if (!address)
			return STACKPULSE_LABELS_READ;
	}
	if (!sp_arch_read_user(&set, address, sizeof(set)))
		return STACKPULSE_LABELS_UNREADABLE;
	return copy_set(copy, set);
}

enum stackpulse_label_state sp_labels_copy(struct sp_draft *draft,
					   const struct sp_label_sources *sources,
					   struct sp_thread *thread)
{
	enum stackpulse_label_state state = STACKPULSE_LABELS_READ;
	struct label_copy copy = { .draft = draft };
	struct stackpulse_section *section;
	unsigned int i;

	if (!sources->count)
		return STACKPULSE_LABELS_NOT_REGISTERED;
	/* The loader has not set up TLS yet, so nothing can have been stored in it. */
	if (!thread->pointer)
		return STACKPULSE_LABELS_NONE;
	section = sp_section_open(draft, STACKPULSE_SECTION_LABELS, 0);
	if (!section)
		return STACKPULSE_LABELS_CUT;

	copy.first_entry = draft->next;
	for (i = 0; i < sources->count && state == STACKPULSE_LABELS_READ; i++)
		state = copy_source(&copy, &sources->source[i], thread->pointer);

	if (copy.labels) {
		sp_section_close(draft, section);
		return state;
	}
	sp_draft_rewind(draft, section);
	return state == STACKPULSE_LABELS_READ ? STACKPULSE_LABELS_NONE : state;
}
