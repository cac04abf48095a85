// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "record/key_census.h"

#include "base/hash.h"

/* Past so many sets, some key never repeats, and looking at each would tax every sample. */
#define FIRST_SETS 1024
#define LATER_STRIDE 61
#define MAX_KEYS 32
#define MANY_VALUES 256
#define FEW_VALUES 16
#define LEAST_SAMPLES_PER_VALUE 3
#define ID_NAME "(trace|span|req|request|correlation|transaction).?id$|uuid|traceparent"

struct key {
	char *name;
	uint32_t size;
	uint32_t value_count;
	uint32_t hashes[MANY_VALUES];
};

struct key_census {
	uint64_t seed;
	size_t set_count, key_count;
	struct key keys[MAX_KEYS];
};

struct key_census *key_census_new(void)
{
	struct key_census *census = g_new0(struct key_census, 1);

	census->seed = hash_new_seed();
	return census;
}

void key_census_free(struct key_census *census)
{
	for (size_t i = 0; i < census->key_count; i++)
		g_free(census->keys[i].name);
	g_free(census);
}

static struct key *find_key(struct key_census *census, const struct spool_label *label)
{
	struct key *key = census->keys;

	for (; key < census->keys + census->key_count; key++)
		if (key->size == label->key_size && !memcmp(key->name, label->key, key->size))
			return key;
	if (census->key_count == MAX_KEYS)
		return NULL;
	census->key_count++;
	key->size = label->key_size;
	key->name = g_string_free(g_string_new_len(label->key, key->size), FALSE);
	return key;
}

static void add_value(struct key *key, uint32_t hash)
{
	for (size_t i = 0; i < key->value_count; i++)
		if (key->hashes[i] == hash)
			return;
	key->hashes[key->value_count++] = hash;
}

void key_census_add(struct key_census *census, const struct spool_label *set, size_t count)
{
	if (++census->set_count > FIRST_SETS && census->set_count % LATER_STRIDE)
		return;
	for (size_t i = 0; i < count; i++) {
		struct key *key = find_key(census, &set[i]);

		if (key && key->value_count < MANY_VALUES)
			add_value(key, hash_fold(hash_bytes(census->seed, 0, set[i].value,
							    set[i].value_size)));
	}
}

/* In a short recording, only its name gives an id away. */
static bool is_like_id(const struct key *key, uint64_t samples)
{
	return key->value_count == MANY_VALUES ||
	       (key->value_count > FEW_VALUES &&
		samples / key->value_count < LEAST_SAMPLES_PER_VALUE) ||
	       g_regex_match_simple(ID_NAME, key->name, G_REGEX_RAW | G_REGEX_CASELESS, 0);
}

const char *key_census_suggest(const struct key_census *census, uint64_t labelled_samples)
{
	uint32_t best_rank = UINT32_MAX;
	const char *best = NULL;

	for (size_t i = 0; i < census->key_count; i++) {
		const struct key *key = &census->keys[i];
		uint32_t rank =
			key->value_count > 1 ? MAX(key->value_count, FEW_VALUES) : MANY_VALUES;

		if (rank < best_rank && !is_like_id(key, labelled_samples)) {
			best_rank = rank;
			best = key->name;
		}
	}
	return best;
}
