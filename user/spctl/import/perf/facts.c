// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* What perf.data says of the whole recording: its events, its machine and its binaries. */
#include <sys/utsname.h>

#include "perf.h"

#define MAX_EVENTS 4096
#define MAX_IDS (1 << 20)
#define MAX_BUILD_IDS 100000
#define BUILD_ID_SIZE 20
#define MISC_BUILD_ID_HAS_SIZE (1 << 15)

enum feature {
	FEATURE_BUILD_ID = 2,
	FEATURE_HOSTNAME = 3,
	FEATURE_OSRELEASE = 4,
	FEATURE_ARCH = 6,
	FEATURE_CMDLINE = 11,
	FEATURE_EVENT_DESC = 12,
	FEATURE_SAMPLE_TIME = 21,
	FEATURE_DIR_FORMAT = 24,
	FEATURE_CLOCK_DATA = 29,
};

static void free_event(void *event)
{
	g_free(((struct perf_event *)event)->name);
	g_free(event);
}

void perf_facts_init(struct perf_reader *reader)
{
	struct pool *pool = reader->job->pool;

	reader->facts.events = pool_list(pool, free_event);
	reader->facts.events_by_id = pool_map(pool);
	reader->facts.build_ids = pool_hash_table(pool, g_str_hash, g_str_equal, g_free, g_free);
}

bool perf_facts_add_event(struct perf_reader *reader, struct bytes attr, struct bytes ids)
{
	struct perf_facts *facts = &reader->facts;
	struct perf_event *event;

	if (attr.left < PERF_ATTR_SIZE_VER0)
		return import_refuse(reader->job,
				     "an event's description is too short" IMPORT_DAMAGED);
	if (facts->events->len == MAX_EVENTS ||
	    g_hash_table_size(facts->events_by_id) + ids.left / sizeof(uint64_t) > MAX_IDS)
		return import_refuse(
			reader->job,
			"it has over 4,096 events, or a million counters; record fewer");
	event = g_new0(struct perf_event, 1);
	memcpy(&event->attr, attr.next, MIN(attr.left, sizeof(event->attr)));
	g_ptr_array_add(facts->events, event);
	while (ids.left)
		g_hash_table_insert(facts->events_by_id, GSIZE_TO_POINTER(bytes_u64(&ids)), event);
	return true;
}

bool perf_facts_add_build_id(struct perf_reader *reader, uint16_t misc, struct bytes body)
{
	static const uint8_t zeros[BUILD_ID_SIZE];
	uint16_t mode = misc & PERF_RECORD_MISC_CPUMODE_MASK;
	uint8_t padded[BUILD_ID_SIZE + 4];
	const struct symbol_build_id *earlier;
	struct symbol_build_id id;
	char *path;
	size_t size = BUILD_ID_SIZE;

	bytes_u32(&body);
	bytes_copy(&body, padded, sizeof(padded));
	if (body.overrun || g_hash_table_size(reader->facts.build_ids) == MAX_BUILD_IDS)
		return import_refuse(reader->job,
				     "its list of build IDs is impossible" IMPORT_DAMAGED);
	if (mode == PERF_RECORD_MISC_GUEST_KERNEL || mode == PERF_RECORD_MISC_GUEST_USER)
		return true;
	/* Older versions pad a shorter one, and do not say so. */
	if (misc & MISC_BUILD_ID_HAS_SIZE)
		size = MIN(padded[BUILD_ID_SIZE], BUILD_ID_SIZE);
	else
		while (size && !memcmp(padded + size - 4, zeros, 4))
			size -= 4;
	id = symbol_build_id(padded, size);
	path = bytes_text(body);
	/* Containers have different files at one path, and the list does not say which is whose. */
	earlier = g_hash_table_lookup(reader->facts.build_ids, path);
	if (earlier && memcmp(earlier, &id, sizeof(id)) != 0)
		id = (struct symbol_build_id){ 0 };
	g_hash_table_insert(reader->facts.build_ids, path, g_memdup2(&id, sizeof(id)));
	return true;
}

static bool read_build_ids(struct perf_reader *reader, struct bytes bytes)
{
	while (bytes.left) {
		struct perf_event_header header;

		bytes_copy(&bytes, &header, sizeof(header));
		if (!perf_facts_add_build_id(reader, header.misc,
					     bytes_take(&bytes, header.size - sizeof(header), 1)))
			return false;
	}
	return true;
}

static char *read_command(struct bytes bytes)
{
	GString *command = g_string_new(NULL);

	for (uint32_t left = bytes_u32(&bytes); left && bytes.left; left--) {
		g_autofree char *word = bytes_sized_text(&bytes);

		g_string_append_printf(command, "%s%s", command->len ? " " : "", word);
	}
	return g_string_free(command, FALSE);
}

static void read_event_names(struct perf_facts *facts, struct bytes bytes)
{
	uint32_t count = bytes_u32(&bytes), attr_size = bytes_u32(&bytes);

	for (uint32_t i = 0; i < MIN(count, facts->events->len) && bytes.left; i++) {
		struct perf_event *event = facts->events->pdata[i];
		uint32_t id_count;

		bytes_take(&bytes, attr_size, 1);
		id_count = bytes_u32(&bytes);
		g_free(event->name);
		event->name = bytes_sized_text(&bytes);
		bytes_take(&bytes, id_count, sizeof(uint64_t));
	}
}

bool perf_facts_wants(uint64_t feature)
{
	return feature <= FEATURE_EVENT_DESC
		       ? feature >= FEATURE_BUILD_ID
		       : feature == FEATURE_SAMPLE_TIME || feature == FEATURE_CLOCK_DATA;
}

/* Takes @text. */
static void keep_first(struct perf_reader *reader, const char **fact, char *text)
{
	if (*fact)
		g_free(text);
	else
		*fact = pool_own(reader->job->pool, text, g_free);
}

bool perf_facts_add_feature(struct perf_reader *reader, uint64_t feature, struct bytes bytes)
{
	struct perf_facts *facts = &reader->facts;

	switch (feature) {
	case FEATURE_BUILD_ID:
		return read_build_ids(reader, bytes);
	case FEATURE_HOSTNAME:
		keep_first(reader, &facts->host, bytes_sized_text(&bytes));
		break;
	case FEATURE_OSRELEASE:
		keep_first(reader, &facts->release, bytes_sized_text(&bytes));
		break;
	case FEATURE_ARCH:
		keep_first(reader, &facts->arch, bytes_sized_text(&bytes));
		break;
	case FEATURE_CMDLINE:
		keep_first(reader, &facts->command, read_command(bytes));
		break;
	case FEATURE_EVENT_DESC:
		read_event_names(facts, bytes);
		break;
	case FEATURE_SAMPLE_TIME:
		bytes_u64(&bytes);
		facts->last_sample_time = bytes_u64(&bytes);
		break;
	case FEATURE_DIR_FORMAT:
		facts->is_directory = true;
		break;
	case FEATURE_CLOCK_DATA:
		bytes_take(&bytes, 2, sizeof(uint32_t));
		facts->clock_epoch_ns = bytes_u64(&bytes);
		facts->clock_ns = bytes_u64(&bytes);
		break;
	default:
		break;
	}
	return true;
}

bool perf_facts_are_local(const struct perf_facts *facts)
{
	struct utsname system;

	return !uname(&system) && !g_strcmp0(facts->host, system.nodename) &&
	       !g_strcmp0(facts->release, system.release);
}
