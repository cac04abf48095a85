// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "labels.h"

#include "process.h"

#define SLOTS_PER_SET 512

__thread struct label_set set_v0;
__thread struct label_set *pointer_v1;
uint8_t label_bytes[64 * KIB];

static struct slot storage[4][SLOTS_PER_SET];
static size_t sets_used, bytes_used;

void labels_reset(void)
{
	set_v0 = (struct label_set){ 0 };
	pointer_v1 = NULL;
	sets_used = bytes_used = 0;
	memset(storage, 0, sizeof(storage));
}

struct string label_string(const void *bytes, size_t size)
{
	uint8_t *copy = label_bytes + bytes_used;

	bytes_used += size;
	assert_true(bytes_used <= sizeof(label_bytes));
	memcpy(copy, bytes, size);
	return (struct string){ size, (uintptr_t)copy };
}

struct slot *label_add(struct label_set *set, struct string key, struct string value)
{
	if (!set->slots) {
		assert_true(sets_used < ARRAY_SIZE(storage));
		set->slots = storage[sets_used++];
	}
	assert_true(set->count < SLOTS_PER_SET);
	set->slots[set->count] = (struct slot){ key, value };
	return &set->slots[set->count++];
}

struct slot *label_put(struct label_set *set, const char *key, const char *value)
{
	return label_add(set, label_string(key, strlen(key)), label_string(value, strlen(value)));
}

static int64_t tls_offset(const void *variable)
{
	return (intptr_t)variable - (intptr_t)__builtin_thread_pointer();
}

struct source source_v0(void)
{
	return (struct source){ STACKPULSE_FORMAT_CUSTOM_LABELS_V0, tls_offset(&set_v0) };
}

void register_labels(int capture, pid_t pid)
{
	const struct source sources[] = {
		source_v0(),
		{ STACKPULSE_FORMAT_CUSTOM_LABELS_V1, tls_offset(&pointer_v1) },
	};

	assert_int_equal(submit(labels_request(capture, identify(capture, pid), sources, 2)), 0);
}

void expect_labels(int capture, enum stackpulse_label_state state, const struct slot *slots,
		   size_t count)
{
	pid_t target = spawn_ready(spin, NULL);
	const struct sample *sample;

	assert_int_equal(attach(capture, target, 0), 0);
	register_labels(capture, target);
	/* One only: checking it unshares the target's pages, which are absent meanwhile. */
	sample = next_sample_after(capture, settle(capture));
	assert_int_equal(sample->record->pid, target);
	assert_int_equal(sample->record->source_count, 2);
	assert_int_equal(sample->record->label_state, state);
	assert_int_equal(sample->label_count, count);
	for (size_t i = 0; i < count; i++) {
		const struct label *label = &sample->labels[i];

		assert_int_equal(label->key_size, slots[i].key.size);
		assert_int_equal(label->value_size, slots[i].value.size);
		assert_target_holds(target, slots[i].key.address, label->key, label->key_size);
		assert_target_holds(target, slots[i].value.address, label->value,
				    label->value_size);
	}
	assert_stack_is_the_targets(sample);
	end_child(target);
}

void assert_label(const struct label *label, const char *key, const char *value)
{
	assert_int_equal(label->key_size, strlen(key));
	assert_memory_equal(label->key, key, label->key_size);
	assert_int_equal(label->value_size, strlen(value));
	assert_memory_equal(label->value, value, label->value_size);
}
