/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Writes an OpenTelemetry process context. */
#pragma once

#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

struct message {
	size_t size;
	uint8_t bytes[2048];
};

struct context_header {
	char signature[8];
	uint32_t version;
	uint32_t size;
	uint64_t published;
	const uint8_t *payload;
};

static inline void put_bytes(struct message *to, int number, const void *bytes, size_t size)
{
	to->bytes[to->size++] = number << 3 | 2;
	if (size >= 128)
		to->bytes[to->size++] = size | 128;
	to->bytes[to->size++] = size >= 128 ? size >> 7 : size;
	memcpy(to->bytes + to->size, bytes, size);
	to->size += size;
}

static inline struct message wrapped(int number, struct message contents)
{
	struct message outer = { 0 };

	put_bytes(&outer, number, contents.bytes, contents.size);
	return outer;
}

static inline struct message string_value(const char *text)
{
	struct message value = { 0 };

	put_bytes(&value, 1, text, strlen(text));
	return value;
}

static inline void put_pair(struct message *to, int number, const char *key, struct message value)
{
	struct message pair = string_value(key);

	put_bytes(&pair, 2, value.bytes, value.size);
	put_bytes(to, number, pair.bytes, pair.size);
}

/* @keys ends with NULL. */
static inline struct message context_payload(struct message resource, const char *schema,
					     const char *const *keys)
{
	struct message payload = wrapped(1, resource), array = { 0 };

	for (; *keys; keys++) {
		struct message key = string_value(*keys);

		put_bytes(&array, 1, key.bytes, key.size);
	}
	put_pair(&payload, 2, "threadlocal.schema_version", string_value(schema));
	put_pair(&payload, 2, "threadlocal.attribute_key_map", wrapped(5, array));
	return payload;
}

/* @payload is borrowed. */
static inline struct context_header *publish_context(const struct message *payload)
{
	int fd = memfd_create("OTEL_CTX", MFD_CLOEXEC);
	struct context_header *header;

	if (fd < 0 || ftruncate(fd, sizeof(*header)))
		abort();
	header = mmap(NULL, sizeof(*header), PROT_READ | PROT_WRITE, MAP_PRIVATE, fd, 0);
	if (header == MAP_FAILED || madvise(header, sizeof(*header), MADV_DONTFORK))
		abort();
	close(fd);
	*header = (struct context_header){
		{ 'O', 'T', 'E', 'L', '_', 'C', 'T', 'X' }, 2, payload->size, 0, payload->bytes
	};
	__atomic_store_n(&header->published, 1, __ATOMIC_RELEASE);
	return header;
}
