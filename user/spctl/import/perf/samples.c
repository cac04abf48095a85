// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Reads perf's samples, and stores those of the chosen event. */
#include <inttypes.h>

#include "common/clock.h"
#include "perf.h"

/* Newer than some of the headers that this builds with. */
#define FORMAT_LOST (1 << 4)
#define BRANCH_HAS_INDEX (1 << 17)
#define BRANCH_HAS_COUNTERS (1 << 19)
#define BRANCH_WORDS 3
#define MAX_LOST (UINT64_C(1) << 60)

struct perf_samples {
	struct perf_stacks *stacks;
	uint32_t labels;
	uint64_t first_time;
	uint64_t lost_records, lost_samples; /* newer versions of perf count a loss both ways */
};

struct perf_samples *perf_samples_new(struct perf_reader *reader)
{
	struct perf_samples *samples = pool_new0(reader->job->pool, struct perf_samples, 1);

	samples->stacks = perf_stacks_new(reader);
	return samples;
}

static bool is_clock(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_SOFTWARE && (attr->config == PERF_COUNT_SW_CPU_CLOCK ||
						    attr->config == PERF_COUNT_SW_TASK_CLOCK);
}

/* At a frequency, the kernel varies the period of any event but a clock. */
static uint64_t usual_period(const struct perf_event_attr *attr)
{
	if (!attr->freq)
		return MAX(attr->sample_period, 1);
	return is_clock(attr) ? MAX(NS_PER_SECOND / MAX(attr->sample_freq, 1), 1) : 1;
}

static bool begin(struct perf_reader *reader)
{
	const struct perf_event *event = perf_choose_events(reader);
	const struct perf_facts *facts = &reader->facts;
	struct perf_samples *samples = reader->samples;
	struct import_job *job = reader->job;
	g_autofree char *name = event ? perf_event_name(event) : NULL;

	if (!event ||
	    !import_begin(
		    job,
		    (struct spool_info){
			    .source = SPOOL_SOURCE_PERF_DATA,
			    .event = name,
			    .period = usual_period(&event->attr),
			    .sample_ns = is_clock(&event->attr) ? usual_period(&event->attr) : 0,
			    .stack_size = event->attr.sample_stack_user,
			    .host = facts->host,
			    .kernel = facts->release,
			    .arch = facts->arch,
			    .command = facts->command,
			    .start_ns = samples->first_time,
			    .start_epoch_ns = perf_epoch_ns(reader, samples->first_time),
			    .unwind = event->attr.sample_stack_user ? "client" : "fp" }))
		return false;
	/* Only for a command of its own does perf wait for an exec. */
	job->counters.run = event->attr.enable_on_exec ? SPOOL_RUN_WHOLE : SPOOL_RUN_PART;
	samples->labels = spool_intern_labels(job->writer, SPOOL_LABELS_NOT_SUPPORTED, NULL, 0);
	return true;
}

static void skip_fields(struct bytes *body, uint64_t fields)
{
	bytes_take(body, __builtin_popcountll(fields), sizeof(uint64_t));
}

static void skip_counts(struct bytes *body, uint64_t format)
{
	uint64_t count = format & PERF_FORMAT_GROUP ? bytes_u64(body) : 1;
	size_t words = 1 + __builtin_popcountll(format & (PERF_FORMAT_ID | FORMAT_LOST));

	skip_fields(body,
		    format & (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING));
	bytes_take(body, count, words * sizeof(uint64_t));
}

static void skip_branches(struct bytes *body, uint64_t type)
{
	uint64_t count = bytes_u64(body);

	skip_fields(body, type & BRANCH_HAS_INDEX);
	bytes_take(body, count, (BRANCH_WORDS + !!(type & BRANCH_HAS_COUNTERS)) * sizeof(uint64_t));
}

static void read_user_state(struct bytes *body, const struct perf_event_attr *attr,
			    struct perf_sample *sample)
{
	uint64_t filled;

	if (attr->sample_type & PERF_SAMPLE_REGS_USER)
		sample->register_abi = bytes_u64(body);
	if (sample->register_abi) {
		sample->register_mask = attr->sample_regs_user;
		sample->registers = bytes_take(body, __builtin_popcountll(sample->register_mask),
					       sizeof(uint64_t));
	}
	sample->has_stack = attr->sample_type & PERF_SAMPLE_STACK_USER;
	if (!sample->has_stack)
		return;
	sample->stack = bytes_take(body, bytes_u64(body), 1);
	filled = sample->stack.left ? bytes_u64(body) : 0;
	sample->stack_is_full = filled && filled >= sample->stack.left;
	sample->stack.left = MIN(sample->stack.left, filled);
}

static bool read_sample(const struct perf_record *record, const struct perf_event_attr *attr,
			struct perf_sample *sample)
{
	struct bytes body = record->body;
	uint64_t type = attr->sample_type;

	*sample = (struct perf_sample){ .mode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK };
	skip_fields(&body, type & PERF_SAMPLE_IDENTIFIER);
	sample->ip = type & PERF_SAMPLE_IP ? bytes_u64(&body) : 0;
	sample->pid = type & PERF_SAMPLE_TID ? bytes_u32(&body) : 0;
	sample->tid = type & PERF_SAMPLE_TID ? bytes_u32(&body) : 0;
	skip_fields(&body, type & (PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR | PERF_SAMPLE_ID |
				   PERF_SAMPLE_STREAM_ID));
	sample->cpu = type & PERF_SAMPLE_CPU ? (uint16_t)bytes_u64(&body) : 0;
	sample->period = type & PERF_SAMPLE_PERIOD ? bytes_u64(&body) : usual_period(attr);
	if (type & PERF_SAMPLE_READ)
		skip_counts(&body, attr->read_format);
	if (type & PERF_SAMPLE_CALLCHAIN)
		sample->chain = bytes_take(&body, bytes_u64(&body), sizeof(uint64_t));
	if (type & PERF_SAMPLE_RAW)
		bytes_take(&body, bytes_u32(&body), 1);
	if (type & PERF_SAMPLE_BRANCH_STACK)
		skip_branches(&body, attr->branch_sample_type);
	read_user_state(&body, attr, sample);
	return !body.overrun;
}

/* A task that has been reaped has the id -1, which a spool keeps for those lost to damage. */
static uint32_t known_id(uint32_t id)
{
	return (int32_t)id < 0 ? 0 : id;
}

static bool add_sample(struct perf_reader *reader, const struct perf_record *record,
		       const struct perf_event *event)
{
	struct import_job *job = reader->job;
	struct perf_process *process;
	struct perf_sample sample;
	struct spool_sample stored = { .time_ns = record->time, .labels = reader->samples->labels };

	if (!read_sample(record, &event->attr, &sample))
		return import_refuse(job, "a sample is shorter than its fields" IMPORT_DAMAGED);
	process = perf_tasks_process(reader, sample.pid);
	if (!process)
		return false;
	if (!process->id)
		process->id = spool_add_process(
			job->writer,
			&(struct spool_process){ known_id(sample.pid), process->exe ?: "", "" });
	stored.cpu = sample.cpu;
	stored.thread = spool_intern_thread(
		job->writer,
		&(struct spool_thread){ .process = process->id,
					.tid = known_id(sample.tid),
					.comm = perf_tasks_comm(reader->tasks, sample.tid) });
	stored.stack = perf_stacks_intern(reader->samples->stacks, process, &sample);
	return import_add_sample(job, &stored, sample.period);
}

static void count_loss(uint64_t *sum, struct bytes body, size_t skipped_words)
{
	uint64_t count;

	bytes_take(&body, skipped_words, sizeof(uint64_t));
	count = bytes_u64(&body);
	*sum += MIN(count, MAX_LOST - *sum);
}

bool perf_samples_apply(struct perf_reader *reader, const struct perf_record *record)
{
	struct perf_samples *samples = reader->samples;
	struct spool_counters *counters = &reader->job->counters;
	struct perf_event *event = perf_event_of(&reader->facts, record);

	samples->first_time = samples->first_time ?: record->time;
	if (record->type == PERF_RECORD_SAMPLE && !reader->job->writer && !begin(reader))
		return false;
	counters->time_ns = MAX(counters->time_ns, record->time + 1);
	if (record->type == PERF_RECORD_LOST)
		count_loss(&samples->lost_records, record->body, 1);
	if (record->type == PERF_RECORD_LOST_SAMPLES && event->is_chosen)
		count_loss(&samples->lost_samples, record->body, 0);
	counters->throttled += record->type == PERF_RECORD_THROTTLE;
	if (record->type != PERF_RECORD_SAMPLE)
		return true;
	event->left_out += !event->is_chosen;
	return !event->is_chosen || add_sample(reader, record, event);
}

bool perf_samples_finish(struct perf_reader *reader)
{
	struct import_job *job = reader->job;

	if (!job->writer)
		return import_refuse(
			job, "it has no samples, or is cut short before them; record for longer");
	job->counters.lost_ring_full =
		reader->samples->lost_samples ?: reader->samples->lost_records;
	for (size_t i = 0; !job->request->event && i < reader->facts.events->len; i++) {
		const struct perf_event *event = reader->facts.events->pdata[i];
		g_autofree char *name = event->left_out ? perf_event_name(event) : NULL;

		if (name)
			import_note(
				job,
				"left out %" PRIu64
				" samples of another event; `spctl import --event %s` takes those",
				event->left_out, name);
	}
	return true;
}
