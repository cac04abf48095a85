// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Gives the module what it needs to walk a process's stacks. */
#include <sys/param.h>

#include "common/limits/quota.h"
#include "lib/capture.h"
#include "request.h"

/* It locks all the mappings of the target, and costs about as much as copying so many stacks. */
#define MISSES_TO_SHARE 32
/* The same list may be news, after a library was unloaded and came back to its place. */
#define REPEAT_INTERVAL NS_PER_SECOND
#define MAX_REPEAT_SHIFT 8
/* Well within a socket's buffer. */
#define RANGES_PER_REQUEST 512

#define GOLDEN_RATIO 0x9e3779b97f4a7c15

_Static_assert(RANGES_PER_REQUEST * sizeof(struct stackpulse_range) <= SP_REQUEST_SIZE / 2 &&
		       STACKPULSE_MAX_MAPPINGS * sizeof(struct stackpulse_code) <=
			       SP_REQUEST_SIZE / 2,
	       "an array must fit a request");

int sp_control_add_rules(void *control, const struct stackpulse_range *ranges, size_t count,
			 struct stackpulse_error *error)
{
	int err = 0;

	for (size_t done = 0; done < count && !err; done += RANGES_PER_REQUEST) {
		size_t size = MIN(count - done, RANGES_PER_REQUEST) * sizeof(*ranges);

		nla_put(sp_request_begin(control, STACKPULSE_CMD_ADD_RULES), STACKPULSE_A_RANGES,
			size, ranges + done);
		err = sp_request_send(control, "add unwind rules", NULL, NULL, error);
	}
	return err;
}

/* Of so many that they do not all fit, only the files that the caller has seen can have rules. */
static size_t list_codes(const struct sp_space *space, struct stackpulse_code *codes,
			 uint64_t *digest)
{
	bool all_fit = space->count <= STACKPULSE_MAX_MAPPINGS;
	size_t count = 0;

	for (size_t i = 0; i < space->count; i++) {
		const struct stackpulse_mapping *mapping = &space->mappings[i];
		const struct sp_file *file = sp_file_of(mapping);

		if (file->public.fd < 0 || (!file->pinned && !all_fit))
			continue;
		if (count == STACKPULSE_MAX_MAPPINGS)
			break;
		codes[count++] = (struct stackpulse_code){
			mapping->start,
			mapping->end,
			mapping->offset,
			file->public.index,
			file->inode,
			file->modified.tv_sec * (int64_t)NS_PER_SECOND + file->modified.tv_nsec
		};
		*digest = (*digest ^ mapping->start ^ file->public.index) * GOLDEN_RATIO;
		*digest = (*digest ^ mapping->end) * GOLDEN_RATIO + mapping->offset;
	}
	return count;
}

static bool is_all_listed(const struct sp_space *space)
{
	for (size_t i = 0; i < space->count; i++)
		if (space->mappings[i].file->fd < 0 && !space->mappings[i].file->anonymous)
			return false;
	return space->count <= STACKPULSE_MAX_MAPPINGS;
}

/* A failure only means that stacks go on being copied. */
static void share_mappings(struct stackpulse *capture, struct sp_process *process, bool may_repeat)
{
	struct stackpulse_code codes[STACKPULSE_MAX_MAPPINGS];
	struct sp_shared_mappings *shared = &process->shared;
	uint64_t digest = process->public.image;
	size_t count = list_codes(&process->space, codes, &digest);
	struct nl_msg *message;

	shared->layout = sp_process_layout(process);
	shared->has_all_files = count && is_all_listed(&process->space);
	if (!count ||
	    (digest == shared->digest &&
	     (!may_repeat ||
	      capture->processes.replayed <
		      shared->time + (REPEAT_INTERVAL << MIN(shared->repeats, MAX_REPEAT_SHIFT)))))
		return;
	message = sp_request_begin(capture->source.state, STACKPULSE_CMD_SET_MAPPINGS);
	sp_request_put_identity(message, &process->identity);
	nla_put(message, STACKPULSE_A_MAPPINGS, count * sizeof(*codes), codes);
	shared->was_taken =
		!sp_request_send(capture->source.state, "share mappings", NULL, NULL, NULL);
	shared->repeats = digest == shared->digest ? shared->repeats + 1 : 0;
	shared->digest = digest;
	shared->time = stackpulse_now(capture);
}

/* Generated code is never shared, so there is nothing to mend where the walk met that. */
static bool missed_a_file(const struct sp_process *process, const struct stackpulse_sample *sample)
{
	const struct stackpulse_mapping *mapping = NULL;

	/* The instruction pointer is the last register. */
	if (sample->registers && sample->registers->count)
		mapping = sp_space_find(&process->space,
					sample->register_values[sample->registers->count - 1]);
	return mapping && mapping->file->fd >= 0;
}

/* Its samples may all begin in generated code, yet only the module can spare it many listings. */
static bool needs_vouching(const struct sp_process *process)
{
	return process->moved.imports_mremap && !process->shared.layout;
}

/* Tells the module again, once that has happened often enough to be worth it. */
void sp_control_on_walk_miss(struct stackpulse *capture, struct sp_process *process)
{
	struct sp_shared_mappings *shared = &process->shared;
	const struct stackpulse_sample *sample = &capture->sample.public;
	bool is_outdated = (sample->record->flags & STACKPULSE_SAMPLE_MAPPINGS_HOLD) &&
			   shared->layout != sp_process_layout(process);
	bool has_missed = sample->record->walk_end == STACKPULSE_WALK_NO_MAPPING &&
			  missed_a_file(process, sample);

	if (process->stale || process->unreliable || capture->processes.replayed < shared->time ||
	    !(has_missed || is_outdated || needs_vouching(process)) ||
	    ++shared->misses < MISSES_TO_SHARE)
		return;
	shared->misses = 0;
	/* The process decides how long the module waits for its memory. */
	if (sp_work_allowed())
		share_mappings(capture, process, has_missed);
}
