// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "runtime/jit/log.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/limits/discard.h"
#include "common/limits/quota.h"

#define BLOCK_RECORDS 256
#define BLOCK_BYTES (64 << 10)
#define FILTER_BITS 4096
#define FILTER_HASHES 3
#define PAGE_BITS 12
#define MAX_FILTERED_PAGES 16
#define BLOCKS_PER_UNIT 16 /* passing over this many costs as much as parsing a record */
#define MAX_SIGHTINGS 4096
#define MAX_MOVES 256

struct range {
	uint64_t start, end;
};

/* A stretch of the file, and where its records' code may lie. */
struct block {
	struct range all;
	struct range large; /* those that are not in the filter */
	struct jit_cursor first;
	uint64_t end;
	uint32_t count;
	uint8_t pages[FILTER_BITS / 8]; /* a Bloom filter */
};

/* The file had this size by this time, which dates the records that have no time of their own. */
struct sighting {
	uint64_t size, time_ns;
};

struct jit_log {
	struct jit_log_state state;
	const struct jit_format *format;
	int fd;
	uint64_t size, measured_size;
	struct jit_cursor cursor;
	char tail[64]; /* what lay before the cursor */
	GPtrArray *blocks;
	size_t max_blocks;
	struct sp_claim claim; /* for the blocks */
	GArray *sightings;
	jit_clock_fn *clock;
	void *clock_data;
};

#define sighting_at(log, i) (&g_array_index((log)->sightings, struct sighting, i))

struct jit_log *jit_log_new(int fd, const struct jit_format *format, size_t memory,
			    jit_clock_fn *clock, void *clock_data)
{
	struct jit_log *log = g_new(struct jit_log, 1);

	*log = (struct jit_log){
		.state.title = format->title,
		.format = format,
		.fd = fd,
		.blocks = g_ptr_array_new_with_free_func(g_free),
		.max_blocks = MAX(memory / sizeof(struct block), 1),
		.claim = sp_work_claim(SP_SHARE_GENERATED),
		.sightings = g_array_new(FALSE, FALSE, sizeof(struct sighting)),
		.clock = clock,
		.clock_data = clock_data,
	};
	return log;
}

void jit_log_free(struct jit_log *log)
{
	if (!log)
		return;
	sp_discard_file(log->fd);
	sp_claim_release(&log->claim);
	g_ptr_array_unref(log->blocks);
	g_array_unref(log->sightings);
	g_free(log);
}

const struct jit_log_state *jit_log_state(const struct jit_log *log)
{
	return &log->state;
}

static void widen(struct range *range, const struct jit_record *record)
{
	range->start = range->end ? MIN(range->start, record->start) : record->start;
	range->end = MAX(range->end, record->end);
}

static bool holds(struct range range, uint64_t address)
{
	return range.start <= address && address < range.end;
}

static unsigned int filter_bit(uint64_t page, unsigned int hash)
{
	uint64_t mixed = page * 0x9e3779b97f4a7c15;

	mixed = (mixed ^ mixed >> 32) * 0x9e3779b97f4a7c15;
	return (mixed >> (16 + 16 * hash)) % FILTER_BITS;
}

static bool may_cover(const struct block *block, uint64_t address)
{
	if (!holds(block->all, address))
		return false;
	for (unsigned int i = 0; i < FILTER_HASHES; i++) {
		unsigned int bit = filter_bit(address >> PAGE_BITS, i);

		if (!(block->pages[bit / 8] >> bit % 8 & 1))
			return holds(block->large, address);
	}
	return true;
}

static void forget_oldest(struct jit_log *log)
{
	size_t count = log->blocks->len / 16 + 1;

	for (size_t i = 0; i < count; i++)
		log->state.forgotten += ((const struct block *)log->blocks->pdata[i])->count;
	g_ptr_array_remove_range(log->blocks, 0, count);
}

static struct block *block_for(struct jit_log *log, const struct jit_cursor *cursor)
{
	struct block *block = log->blocks->len ? log->blocks->pdata[log->blocks->len - 1] : NULL;

	if (block && block->count < BLOCK_RECORDS &&
	    cursor->position - block->first.position < BLOCK_BYTES)
		return block;
	if (block && (log->blocks->len == log->max_blocks ||
		      !sp_claim_fits(&log->claim, (log->blocks->len + 1) * sizeof(*block))))
		forget_oldest(log);
	sp_claim_force(&log->claim, (log->blocks->len + 1) * sizeof(*block));
	block = g_new0(struct block, 1);
	block->first = *cursor;
	g_ptr_array_add(log->blocks, block);
	return block;
}

static void index_record(struct block *block, const struct jit_record *record)
{
	uint64_t first = record->start >> PAGE_BITS, last = (record->end - 1) >> PAGE_BITS;

	block->count++;
	block->end = record->position + 1;
	widen(&block->all, record);
	if (last - first >= MAX_FILTERED_PAGES) {
		widen(&block->large, record);
		return;
	}
	for (uint64_t page = first; page <= last; page++)
		for (unsigned int i = 0; i < FILTER_HASHES; i++)
			block->pages[filter_bit(page, i) / 8] |= 1 << filter_bit(page, i) % 8;
}

static void date(const struct jit_log *log, struct jit_record *record)
{
	size_t low = 0, high = log->sightings->len - 1;

	record->time_ns =
		record->stamp ? log->clock(log->clock_data, record->stamp, record->in_ticks) : 0;
	record->timed = record->time_ns;
	if (record->timed)
		return;
	while (low < high) {
		size_t middle = (low + high) / 2;

		if (sighting_at(log, middle)->size < record->next_position)
			low = middle + 1;
		else
			high = middle;
	}
	record->time_ns = sighting_at(log, low)->time_ns;
}

static void read_tail(const struct jit_log *log, char *tail)
{
	size_t size = MIN(sizeof(log->tail), log->cursor.position);

	memset(tail, 0, sizeof(log->tail));
	if (pread(log->fd, tail, size, log->cursor.position - size) < 0)
		*tail = 0;
}

bool jit_log_measure(struct jit_log *log)
{
	struct stat status;

	if (fstat(log->fd, &status) || (uint64_t)status.st_size == log->measured_size)
		return false;
	log->measured_size = status.st_size;
	return true;
}

/* A JVM writes its whole map again each time that it is asked to. */
static void notice_growth(struct jit_log *log, uint64_t now_ns)
{
	char tail[sizeof(log->tail)];

	read_tail(log, tail);
	if (log->measured_size < log->size || memcmp(tail, log->tail, sizeof(tail)) != 0) {
		log->state = (struct jit_log_state){ .title = log->state.title };
		log->cursor = (struct jit_cursor){ 0 };
		log->size = 0;
		g_ptr_array_set_size(log->blocks, 0);
		g_array_set_size(log->sightings, 0);
	}
	if (log->measured_size == log->size)
		return;
	log->size = log->measured_size;
	if (log->sightings->len == MAX_SIGHTINGS)
		g_array_remove_range(log->sightings, 0, MAX_SIGHTINGS / 2);
	g_array_append_vals(log->sightings, &(struct sighting){ log->size, now_ns }, 1);
}

static enum jit_step next(const struct jit_log *log, struct jit_reader *reader,
			  struct jit_cursor *cursor, struct jit_record *record)
{
	enum jit_step step = log->format->next(reader, cursor, record);

	--*reader->budget;
	record->next_position = cursor->position;
	return step;
}

void jit_log_read(struct jit_log *log, uint64_t now_ns, int64_t *budget, jit_record_fn *on_record,
		  void *data)
{
	enum jit_step step = JIT_SKIPPED;
	struct jit_reader reader;

	notice_growth(log, now_ns);
	jit_reader_init(&reader, log->fd, log->size, budget);
	while (log->cursor.position < log->size && step<JIT_END && * budget> 0) {
		struct jit_cursor before = log->cursor;
		struct jit_record record;

		step = next(log, &reader, &log->cursor, &record);
		if (step != JIT_RECORD)
			continue;
		date(log, &record);
		if (record.timed)
			log->state.latest_ns = record.time_ns;
		index_record(block_for(log, &before), &record);
		on_record(data, log, &record);
	}
	log->state.damaged = step == JIT_DAMAGED;
	log->state.behind = step < JIT_END && log->cursor.position < log->size;
	read_tail(log, log->tail);
}

/* What to look for: records before the position @limit that cover @address. */
struct search {
	uint64_t address, time_ns, limit;
	struct jit_reader reader;
};

static void search_block(const struct jit_log *log, const struct block *block,
			 struct search *search, struct jit_match *match)
{
	struct jit_cursor cursor = block->first;
	bool has_after = false;

	while (cursor.position < MIN(block->end, search->limit)) {
		struct jit_record record;
		enum jit_step step = next(log, &search->reader, &cursor, &record);

		if (step >= JIT_END)
			return;
		if (step != JIT_RECORD ||
		    !holds((struct range){ record.start, record.end }, search->address))
			continue;
		date(log, &record);
		if (record.time_ns <= search->time_ns) {
			match->before = record;
			continue;
		}
		if (!has_after)
			match->after = record;
		has_after = true;
		match->after_count++;
	}
}

static bool search_log(const struct jit_log *log, struct search *search, struct jit_match *match)
{
	int64_t *budget = search->reader.budget;

	*match = (struct jit_match){ 0 };
	for (size_t i = log->blocks->len; i-- && !match->before.end;) {
		const struct block *block = log->blocks->pdata[i];

		*budget -= i % BLOCKS_PER_UNIT == 0;
		if (*budget < 0)
			return false;
		if (may_cover(block, search->address))
			search_block(log, block, search, match);
	}
	return true;
}

bool jit_log_find(struct jit_log *log, uint64_t address, uint64_t time_ns, int64_t *budget,
		  struct jit_match *match)
{
	struct search search;

	search.address = address;
	search.time_ns = time_ns;
	search.limit = UINT64_MAX;
	jit_reader_init(&search.reader, log->fd, log->size, budget);
	return search_log(log, &search, match);
}

bool jit_log_copy(const struct jit_log *log, uint64_t position, void *bytes, size_t size)
{
	return pread(log->fd, bytes, size, (off_t)position) == (ssize_t)size;
}

void jit_log_name(struct jit_log *log, const struct jit_record *record, uint64_t address,
		  int64_t *budget, struct jit_name *name)
{
	struct jit_match match = { .before = *record };
	struct search search;

	jit_name_clear(name);
	search.address = address;
	search.time_ns = UINT64_MAX;
	jit_reader_init(&search.reader, log->fd, log->size, budget);
	for (unsigned int moves = 0; match.before.moved_from; moves++) {
		search.address += match.before.moved_from - match.before.start;
		search.limit = match.before.position;
		if (moves == MAX_MOVES || !search_log(log, &search, &match))
			return;
	}
	if (match.before.end)
		log->format->name(&search.reader, &match.before, search.address, name);
}
