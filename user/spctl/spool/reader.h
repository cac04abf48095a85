/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* A spool, read into memory. Every id in it has been checked. */
#pragma once

#include <glib.h>

#include "base/batch.h"
#include "base/buffer.h"
#include "base/pool.h"
#include "spool/block_model.h"
#include "spool/event.h"
#include "spool/model.h"
#include "spool/span_model.h"
#include "spool/wait_model.h"

struct spool_stored_file {
	struct spool_file file;
	uint32_t named_through; /* its frames up to this id have been looked up */
	uint64_t last_offset;
};

struct spool_frame {
	uint64_t offset;
	uint32_t file;
	uint32_t first_line; /* in spool.lines, innermost first */
	uint32_t line_count; /* 0 without a name */
	bool is_lost;	     /* damage took its offset, though maybe not its name */
};

/* A stack is its innermost node. A parent's id is below its child's. */
struct spool_node {
	uint32_t parent; /* 0 in a root, which has no frame */
	uint32_t frame;
	uint32_t root; /* enum spool_root; SPOOL_ROOT_COUNT for one that a later version added */
	uint32_t depth;
};

struct spool_label_set {
	uint32_t state; /* enum spool_label_state, or its count for a later one */
	uint32_t first; /* in spool.labels */
	uint32_t count;
	const char
		*scopes; /* the value of the trace library's label, which is not counted; or NULL */
	uint32_t scopes_size;
};

/* One thread's spans. */
struct spool_track {
	uint32_t modes; /* SPAN_ACCUM and SPAN_LOG */
	uint64_t start_ns;
	struct span_state state;
	GArray *totals; /* struct span_total; those of one location add up */
	GArray *log;	/* struct span_record */
	bool is_lost;	/* damage took its definition */
	uint32_t holes_passed;
};

/* What is wrong with a spool's bytes. The samples that this cost are among its counters. */
struct spool_faults {
	uint64_t first_at; /* in the file, of the unreadable or repaired bytes */
	uint64_t unreadable_bytes;
	uint32_t repaired_bytes;
	uint32_t holes; /* places where samples or definitions are missing */
	uint64_t lost_waits, lost_blocks;
	bool uncounted;	  /* more was lost than the counts say */
	bool out_of_sync; /* after a hole and with no checkpoints, new ids and exact times are
			     unknown */
	bool lacks_end;
};

typedef struct spool {
	struct spool_info info;
	struct spool_counters counters;

	/* Indexed by id; element 0 is all zeros. */
	GArray *files;		/* struct spool_stored_file */
	GArray *frames;		/* struct spool_frame */
	GArray *nodes;		/* struct spool_node */
	GArray *processes;	/* struct spool_process */
	GArray *threads;	/* struct spool_thread */
	GArray *label_sets;	/* struct spool_label_set */
	GArray *span_locations; /* struct span_location */
	GArray *tracks;		/* struct spool_track */

	GArray *lines;		     /* struct symbol_line */
	GArray *labels;		     /* struct spool_label */
	GArray *events[CODEC_COUNT]; /* each in about the order of their ends */
	GArray *extra_weights; /* uint64_t, by sample, modulo 2^64; it ends with the last that has
				  any */
	GArray *residents;     /* struct spool_resident, oldest first */
	GArray *lifetimes;     /* struct spool_lifetime */
	GArray *blind_spots;   /* struct spool_blind_spot */
	GPtrArray *notes;

	char *damage;	/* NULL for a whole file, and otherwise a warning for the user */
	bool cut_short; /* and not damaged: it may still be written to */
	struct spool_faults faults;
	uint64_t bytes;
	uint64_t name_bytes;

	GStringChunk *strings;
	struct pool *pool; /* owns all of it but @damage */
} spool_t;

#define spool_file_at(spool, id) (&g_array_index((spool)->files, struct spool_stored_file, id))
#define spool_frame_at(spool, id) (&g_array_index((spool)->frames, struct spool_frame, id))
#define spool_node_at(spool, id) (&g_array_index((spool)->nodes, struct spool_node, id))
#define spool_process_at(spool, id) (&g_array_index((spool)->processes, struct spool_process, id))
#define spool_thread_at(spool, id) (&g_array_index((spool)->threads, struct spool_thread, id))
#define spool_label_set_at(spool, id) \
	(&g_array_index((spool)->label_sets, struct spool_label_set, id))
#define spool_span_location_at(spool, id) \
	(&g_array_index((spool)->span_locations, struct span_location, id))
#define spool_track_at(spool, id) (&g_array_index((spool)->tracks, struct spool_track, id))
#define spool_line_at(spool, i) (&g_array_index((spool)->lines, struct symbol_line, i))
#define spool_label_at(spool, i) (&g_array_index((spool)->labels, struct spool_label, i))
#define spool_count(spool, codec) ((spool)->events[codec]->len)
#define spool_sample_at(spool, i) spool_event_at(spool, CODEC_SAMPLES, i)
#define spool_wait_at(spool, i) ((struct spool_wait *)spool_event_at(spool, CODEC_WAITS, i))
#define spool_block_at(spool, i) ((struct spool_block *)spool_event_at(spool, CODEC_BLOCKS, i))

/* What every event has: its time, CPU, thread, stack and labels. */
static inline struct spool_sample *spool_event_at(const struct spool *spool, enum codec_id codec,
						  size_t i)
{
	return (struct spool_sample *)(spool->events[codec]->data + i * event_codecs[codec]->size);
}

/* Reads the spools of one file in turn: `cat` joins any number of them. */
typedef struct spool_reader spool_reader_t;

/* @offset is 0, or what spool_reader_offset() has given for the same file. */
struct spool_reader *spool_reader_open(const char *path, uint64_t offset, GError **error);
/* Takes @fd, and what @head has of it already, unless that is NULL. @name is for messages. */
struct spool_reader *spool_reader_new(const char *name, int fd, struct buffer *head,
				      GError **error);
void spool_reader_close(struct spool_reader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(spool_reader_t, spool_reader_close)

bool spool_reader_has_more(const struct spool_reader *reader);
uint64_t spool_reader_offset(const struct spool_reader *reader);

enum spool_reach {
	SPOOL_WHOLE,
	SPOOL_INFO_ONLY,
};

/*
 * Reads on past damage. Impossible contents are an error, as is a spool that does not say what it
 * recorded; the next one can be read all the same.
 */
struct spool *spool_reader_next(struct spool_reader *reader, enum spool_reach reach,
				GError **error);

/* The first spool of a file. */
struct spool *spool_read(const char *path, GError **error);

struct spool *spool_new(void);
void spool_free(struct spool *spool);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(spool_t, spool_free)

/* Gives the frame @id a copy of @query's lines, if that has any. */
void spool_keep_names(struct spool *spool, uint32_t id, const struct symbol_query *query);

/* Whether the recorder left this frame to be named later. */
bool spool_frame_awaits_name(const struct spool *spool, uint32_t id);

/* Whether it stands in for a file that a damaged chunk defined. */
bool spool_file_is_lost(const struct spool_file *file);

/* Its one segment, if it has any, is the mapping that the code lay in. */
bool spool_file_is_generated(const struct spool_file *file);
