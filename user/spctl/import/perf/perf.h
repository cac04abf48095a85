/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * Reads perf.data. file.c takes it apart into records, order.c sorts them by time, tasks.c follows
 * the processes, and samples.c unwinds.
 */
#pragma once

#include <linux/perf_event.h>

#include "bytes.h"
#include "import/binary.h"

struct perf_record {
	uint32_t type;
	uint16_t misc;
	struct bytes body;
	uint64_t time; /* 0 for what perf made up, of processes that were running already */
};

struct perf_event {
	struct perf_event_attr attr;
	char *name; /* NULL until the file gives it */
	bool is_chosen;
	uint64_t left_out; /* samples */
};

/* What the file says of the whole recording. Texts are NULL where it says nothing. */
struct perf_facts {
	GPtrArray *events; /* struct perf_event */
	GHashTable *events_by_id;
	GHashTable *build_ids; /* struct symbol_build_id, by path; empty if a path has several */
	const char *host, *release, *arch, *command;
	uint64_t clock_ns, clock_epoch_ns; /* one moment; 0 if unknown */
	uint64_t last_sample_time;	   /* likewise */
	bool is_directory;
};

struct perf_code;
struct perf_order;
struct perf_samples;
struct perf_tasks;

struct perf_reader {
	struct import_job *job;
	struct perf_facts facts;
	struct perf_order *order;
	struct perf_tasks *tasks;
	struct perf_code *code;
	struct perf_samples *samples;
};

/* Those that return a bool have told the job why they fail. */

/* facts.c */
#define PERF_FEATURE_COUNT 256
void perf_facts_init(struct perf_reader *reader);
bool perf_facts_add_event(struct perf_reader *reader, struct bytes attr, struct bytes ids);
bool perf_facts_wants(uint64_t feature);
bool perf_facts_add_feature(struct perf_reader *reader, uint64_t feature, struct bytes bytes);
bool perf_facts_add_build_id(struct perf_reader *reader, uint16_t misc, struct bytes body);
/* Whether it was recorded under this machine's name and kernel. */
bool perf_facts_are_local(const struct perf_facts *facts);

/* clock.c: the time of day of a record. Without perf's -k, it is an estimate that errs late. */
uint64_t perf_epoch_ns(const struct perf_reader *reader, uint64_t time);

/* events.c */
/* The file has one at least. */
struct perf_event *perf_event_of(const struct perf_facts *facts, const struct perf_record *record);
uint64_t perf_time_of(const struct perf_facts *facts, const struct perf_record *record);
/* Marks the events to import, and returns the first. */
const struct perf_event *perf_choose_events(struct perf_reader *reader);
/* As spctl names it: a new text. */
char *perf_event_name(const struct perf_event *event);

/* order.c: it passes records on to the next two. */
struct perf_order *perf_order_new(struct pool *pool);
bool perf_order_add(struct perf_reader *reader, const struct perf_record *record);
bool perf_order_end_round(struct perf_reader *reader);
bool perf_order_finish(struct perf_reader *reader);

/* tasks.c */
struct perf_mapping {
	uint64_t start, end, offset;
	uint64_t time;		/* of its record */
	struct perf_file *file; /* NULL for generated code */
};

struct perf_process {
	GArray *mappings; /* sorted and disjoint */
	const char *exe;
	uint32_t id; /* in the spool; 0 until it is there */
};

struct perf_tasks *perf_tasks_new(struct pool *pool);
bool perf_tasks_apply(struct perf_reader *reader, const struct perf_record *record);
/* NULL if there are too many. */
struct perf_process *perf_tasks_process(struct perf_reader *reader, uint32_t pid);
const char *perf_tasks_comm(const struct perf_tasks *tasks, uint32_t tid);
const struct perf_mapping *perf_find_mapping(const struct perf_process *process, uint64_t address);

/* code.c */
struct perf_file_key {
	const char *path; /* interned */
	uint64_t inode, generation;
	struct symbol_build_id id; /* in place of those two */
};

struct perf_code *perf_code_new(struct pool *pool);
/* NULL if there are too many. @time is of its mapping. */
struct perf_file *perf_code_file(struct perf_reader *reader, const struct perf_file_key *key,
				 uint64_t time);
/* Opens the mapping's file at its first use. */
struct import_binary *perf_code_binary(struct perf_reader *reader,
				       const struct perf_mapping *mapping);
bool perf_code_write_names(struct perf_reader *reader);
void perf_code_place_kernel(struct perf_code *code, const char *symbol, uint64_t address);
uint32_t perf_code_kernel_frame(struct perf_reader *reader, uint64_t address);
/* @mapping may be NULL. */
uint32_t perf_code_user_frame(struct perf_reader *reader, const struct perf_mapping *mapping,
			      uint64_t address);

/* identity.c: @fd may be -1 for the first. */
bool perf_read_status(int fd, struct statx *status);
bool perf_is_same_inode(int fd, const struct statx *status, const struct perf_file_key *key);
struct symbol_build_id perf_build_id_of(int fd);

/*
 * replaced.c: perf's list has @id for the path of a file that was first mapped at @time. Returns
 * the time of day from which the file's mappings were of that build, or 0 if nothing speaks against
 * any.
 */
#define PERF_NEVER UINT64_MAX
uint64_t perf_listed_id_since(const struct perf_reader *reader, const struct perf_file_key *key,
			      const struct symbol_build_id *id, uint64_t time);

/* unchanged.c: for a file without a build ID that was mapped at @time. Returns -1 in any doubt. */
int perf_open_unchanged(const struct perf_reader *reader, const struct perf_file_key *key,
			uint64_t time);

/* kernel.c */
#define PERF_KERNEL "[kernel.kallsyms]"
/* Names the addresses of a kernel that had @symbol at @address. Returns NULL, or why it cannot. */
const char *perf_name_kernel(const struct perf_facts *facts, const char *symbol, uint64_t address,
			     struct symbol_batch *batch);

/* stack.c */
struct perf_sample {
	uint16_t mode; /* PERF_RECORD_MISC_KERNEL and so on */
	uint64_t ip, period;
	uint32_t pid, tid, cpu;
	struct bytes chain;
	uint64_t register_abi, register_mask;
	struct bytes registers, stack;
	bool has_stack; /* it was asked for */
	bool stack_is_full;
};

struct perf_stacks *perf_stacks_new(struct perf_reader *reader);
uint32_t perf_stacks_intern(struct perf_stacks *stacks, const struct perf_process *process,
			    const struct perf_sample *sample);

/* samples.c */
struct perf_samples *perf_samples_new(struct perf_reader *reader);
bool perf_samples_apply(struct perf_reader *reader, const struct perf_record *record);
bool perf_samples_finish(struct perf_reader *reader);
