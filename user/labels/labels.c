// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Each thread's current set, and the calls that change it. There are no locks for a fork to catch.
 */
#include <errno.h>
#include <pthread.h>

#include "set.h"
#include "suspensions.h"

__asm__(SP_USDT_BASE);

/* What profilers look for. They are in this file so that static linking cannot leave them out. */
extern const uint32_t custom_labels_abi_version;
extern __thread struct stackpulse_labelset *custom_labels_current_set;
const uint32_t custom_labels_abi_version = 1;
__thread struct stackpulse_labelset *custom_labels_current_set;

/* Made on first use, and current unless another has been swapped in. */
static __thread struct stackpulse_labelset *own_set;

static pthread_once_t exit_key_once = PTHREAD_ONCE_INIT;
static pthread_key_t exit_key;
static bool has_exit_key;

static void free_own_set(void *set)
{
	own_set = NULL;
	stackpulse_labelset_free(set);
}

static void make_exit_key(void)
{
	has_exit_key = !pthread_key_create(&exit_key, free_own_set);
}

static struct stackpulse_labelset *current_or_new_set(void)
{
	struct stackpulse_labelset *set = custom_labels_current_set;

	if (set)
		return set;
	pthread_once(&exit_key_once, make_exit_key);
	set = has_exit_key ? stackpulse_labelset_new() : NULL;
	if (!set)
		return NULL;
	if (pthread_setspecific(exit_key, set)) {
		stackpulse_labelset_destroy(set);
		return NULL;
	}
	own_set = set;
	PUBLISH(custom_labels_current_set, set);
	return set;
}

static ALWAYS_INLINE void copy_both_ends(char *to, const char *from, size_t size, size_t piece)
{
	memcpy(to, from, piece);
	memcpy(to + size - piece, from + size - piece, piece);
}

/* Fewer than SHORT_SIZE bytes, without the call to memcpy() and the registers saved around it. */
static ALWAYS_INLINE void copy_short(char *to, const char *from, size_t size)
{
	if (size - 8 <= 8) {
		copy_both_ends(to, from, size, 8);
	} else if (size - 4 < 4) {
		copy_both_ends(to, from, size, 4);
	} else if (size > 32) {
		copy_both_ends(to, from, size, 32);
	} else if (size > 16) {
		copy_both_ends(to, from, size, 16);
	} else if (size) {
		copy_both_ends(to, from, size, 1);
		to[size / 2] = from[size / 2];
	}
}

static ALWAYS_INLINE bool is_quick(const struct stackpulse_labelset *set, size_t key_size,
				   size_t value_size)
{
	return LIKELY((key_size | value_size) < SHORT_SIZE) && LIKELY(set) && LIKELY(set->spares);
}

static ALWAYS_INLINE struct stackpulse_labels_entry *take_spare(struct stackpulse_labelset *set,
								size_t key_size, size_t value_size)
{
	struct stackpulse_labels_entry *entry = set->spares;

	set->spares = entry->next_spare;
	entry->key_size = key_size;
	entry->value_size = value_size;
	return entry;
}

static struct stackpulse_labels_entry *new_entry(struct stackpulse_labelset *set, const void *key,
						 size_t key_size, const void *value,
						 size_t value_size)
{
	struct stackpulse_labels_entry *entry;
	size_t size;

	if (!set || __builtin_add_overflow(key_size, value_size, &size) ||
	    !stackpulse_labelset_reserve(set, size))
		return NULL;
	entry = take_spare(set, key_size, value_size);
	if (key_size)
		memcpy(entry->bytes, key, key_size);
	if (value_size)
		memcpy(entry->bytes + key_size, value, value_size);
	return entry;
}

int stackpulse_labelset_set(struct stackpulse_labelset *set, const void *key, size_t key_size,
			    const void *value, size_t value_size)
{
	struct stackpulse_labels_entry *entry = new_entry(set, key, key_size, value, value_size);

	if (!entry)
		return -ENOMEM;
	entry->holders = 1;
	entry = install(set, entry);
	/* It is being put to other work, so it was not suspended. */
	if (set->left_ns > SP_LABELS_UNTIMED && entry)
		set->left_ns = SP_LABELS_UNTIMED;
	release(set, entry);
	return 0;
}

int stackpulse_labels_set(const void *key, size_t key_size, const void *value, size_t value_size)
{
	return stackpulse_labelset_set(current_or_new_set(), key, key_size, value, value_size);
}

const void *stackpulse_labels_get(const void *key, size_t key_size, size_t *value_size)
{
	const struct stackpulse_labelset *set = custom_labels_current_set;
	const struct slot *slot = set ? find_slot(set, key, key_size) : NULL;

	if (value_size)
		*value_size = slot ? slot->value_size : 0;
	return slot ? slot->value : NULL;
}

static void remove_key(struct stackpulse_labelset *set, const void *key, size_t key_size)
{
	struct slot *slot = find_slot(set, key, key_size);
	struct stackpulse_labels_entry *entry;

	if (!slot)
		return;
	entry = entry_in(slot);
	remove_slot(set, slot);
	release(set, entry);
}

void stackpulse_labels_delete(const void *key, size_t key_size)
{
	if (custom_labels_current_set)
		remove_key(custom_labels_current_set, key, key_size);
}

/* A scope holds its own entry too: it needs the key at its end, whatever became of the label. */
static __attribute__((noinline)) int open_scope(struct stackpulse_labels_scope *scope,
						struct stackpulse_labelset *set,
						struct stackpulse_labels_entry *entry)
{
	scope->set = set;
	scope->entry = entry;
	entry->holders = 2;
	scope->previous = install(set, entry);
	return 0;
}

static __attribute__((noinline)) int enter_slowly(struct stackpulse_labels_scope *scope,
						  const void *key, size_t key_size,
						  const void *value, size_t value_size)
{
	struct stackpulse_labelset *set = current_or_new_set();
	struct stackpulse_labels_entry *entry = new_entry(set, key, key_size, value, value_size);

	if (entry)
		return open_scope(scope, set, entry);
	scope->set = NULL;
	return -ENOMEM;
}

int stackpulse_labels_enter(struct stackpulse_labels_scope *scope, const void *key, size_t key_size,
			    const void *value, size_t value_size)
{
	struct stackpulse_labelset *set = custom_labels_current_set;
	struct stackpulse_labels_entry *entry;
	struct slot *end;

	if (!is_quick(set, key_size, value_size))
		return enter_slowly(scope, key, key_size, value, value_size);
	entry = take_spare(set, key_size, value_size);
	copy_short(entry->bytes, key, key_size);
	copy_short(entry->bytes + key_size, value, value_size);
	end = set->slots + set->count;
	for (const struct slot *slot = set->slots; slot != end; slot++)
		if (slot->key_size == key_size)
			return open_scope(scope, set, entry);

	/* The usual case: a key that is surely new. */
	*end = (struct slot){ key_size, entry->bytes, value_size, entry->bytes + key_size };
	PUBLISH(set->count, set->count + 1);
	entry->holders = 2;
	*scope = (struct stackpulse_labels_scope){ set, entry, NULL };
	return 0;
}

static __attribute__((noinline)) void restore(const struct stackpulse_labels_scope *scope)
{
	struct stackpulse_labelset *set = scope->set;

	if (scope->previous)
		release(set, install(set, scope->previous));
	else
		remove_key(set, scope->entry->bytes, scope->entry->key_size);
	release(set, scope->entry);
}

void stackpulse_labels_leave(struct stackpulse_labels_scope *scope)
{
	struct stackpulse_labelset *set = scope->set;
	struct stackpulse_labels_entry *entry;
	size_t count;

	if (!set)
		return;
	entry = scope->entry;
	count = set->count;
	if (scope->previous || !count || set->slots[count - 1].key != entry->bytes) {
		restore(scope);
		return;
	}
	/* The usual case: the label is new and still the last, so only its slot and this hold it.
	 */
	PUBLISH(set->count, count - 1);
	make_spare(set, entry);
}

struct stackpulse_labelset *stackpulse_labelset_swap(struct stackpulse_labelset *set)
{
	struct stackpulse_labelset *previous = custom_labels_current_set;
	struct stackpulse_labelset *next = set ? set : own_set;

	if (next != previous)
		ANNOUNCE(SP_LABELS_SWAP, set);
	PUBLISH(custom_labels_current_set, next);
	if (previous == own_set)
		previous = NULL;
	if (suspensions_are_watched())
		return stackpulse_labels_time_swap(previous, set);
	if (set)
		__atomic_store_n(&set->left_ns, SP_LABELS_UNTIMED, __ATOMIC_RELAXED);
	return previous;
}

struct stackpulse_labelset *stackpulse_labelset_clone(void)
{
	const struct stackpulse_labelset *source = custom_labels_current_set;
	struct stackpulse_labelset *copy = stackpulse_labelset_new();

	if (copy)
		copy->outer = source;
	for (size_t i = 0; copy && source && i < source->count; i++) {
		const struct slot *slot = &source->slots[i];

		if (stackpulse_labelset_set(copy, slot->key, slot->key_size, slot->value,
					    slot->value_size)) {
			stackpulse_labelset_destroy(copy);
			return NULL;
		}
	}
	return copy;
}

void stackpulse_labelset_free(struct stackpulse_labelset *set)
{
	if (!set)
		return;
	if (set == custom_labels_current_set)
		stackpulse_labelset_swap(NULL);
	stackpulse_labelset_destroy(set);
}
