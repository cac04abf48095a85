// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "interpreter.h"

#include <errno.h>
#include <string.h>

#include "lib/capture.h"
#include "lib/discover/label_search.h"
#include "roots.h"

/* About a quarter of a second. After that, samples prompt the search. */
#define STARTING_ATTEMPTS 28
/* The client's own recipes have lower ids. */
#define FIRST_WATCH_ID (1U << 16)

void sp_capture_want_interpreters(struct stackpulse *capture,
				  const struct sp_interpreter_client *client)
{
	capture->processes.interpreters = client;
}

static bool is_interpreter(const struct sp_processes *processes, struct sp_file *file)
{
	if (!file->was_examined && file->inode && file->public.fd >= 0 && sp_work_allowed()) {
		file->interpreter = processes->interpreters->examine(file->public.fd);
		file->was_examined = file->interpreter || !sp_work_was_refused();
	}
	return file->interpreter;
}

static const struct stackpulse_mapping *mapping_in(const struct sp_space *loaded,
						   const struct sp_process *process)
{
	const struct stackpulse_mapping *mapping =
		sp_space_find(loaded, process->interpreter.address);

	return mapping && sp_file_of(mapping)->interpreter ? mapping : NULL;
}

/* Any process may enter a named target, but only those that have are worth a search. */
static bool adopt(struct sp_processes *processes, struct sp_process *process,
		  const struct stackpulse_mapping *mapping)
{
	const struct stackpulse_mapping *known;

	if (!processes->interpreters || !is_interpreter(processes, sp_file_of(mapping)))
		return false;
	known = mapping_in(&process->loaded, process);
	if (known && known->file != mapping->file)
		return false;
	process->interpreter = (struct sp_process_interpreter){
		.address = mapping->start,
		.is_due = sp_processes_have_labels(processes) &&
			  sp_processes_is_target(processes, process->public.pid),
	};
	return process->interpreter.is_due;
}

bool sp_interpreter_on_map(struct sp_processes *processes, struct sp_process *process,
			   const struct stackpulse_mapping *mapping)
{
	if (!adopt(processes, process, mapping))
		return false;
	process->interpreter.is_starting = true;
	return true;
}

bool sp_interpreter_on_fork(struct sp_process *child, const struct sp_process *parent,
			    uint64_t time)
{
	/* It inherits only what was registered before the fork. */
	child->interpreter = (struct sp_process_interpreter){
		.address = parent->interpreter.address,
		.is_due = parent->interpreter.is_due || parent->interpreter.looked_at > time,
	};
	return child->interpreter.is_due;
}

bool sp_interpreter_on_scan(struct sp_processes *processes, struct sp_process *process)
{
	process->interpreter = (struct sp_process_interpreter){ 0 };
	for (size_t i = 0; i < process->loaded.count && !process->interpreter.address; i++)
		adopt(processes, process, &process->loaded.mappings[i]);
	return process->interpreter.is_due;
}

static bool find_recipes(const struct sp_processes *processes, const struct sp_snapshot *snapshot,
			 const struct stackpulse_mapping *mapping, struct sp_recipes *recipes)
{
	const struct sp_file *file = sp_file_of(mapping);
	struct sp_interpreter_site site = { .tid = snapshot->tid, .bias = sp_bias_of(mapping) };
	bool of_library = !sp_file_is_program(file, snapshot->exe);

	if (sp_find_root(&site.globals, snapshot, mapping, &(struct sp_variable){ 0 }, of_library))
		return false;
	if (!file->labels.has_tls ||
	    sp_find_root(&site.thread_locals, snapshot, mapping,
			 &(struct sp_variable){ .is_thread_local = true }, of_library))
		site.thread_locals.access = 0;
	recipes->count = 0;
	return processes->interpreters->find_recipes(file->interpreter, &site, recipes);
}

static void add_watches(const struct sp_process_interpreter *interpreter,
			struct sp_recipes *recipes)
{
	for (size_t i = 0; i < SP_WATCHED_WORDS && recipes->count < STACKPULSE_MAX_RECIPES; i++)
		if (interpreter->watched[i].id)
			recipes->recipe[recipes->count++] = (struct stackpulse_recipe){
				.root = { .access = STACKPULSE_ACCESS_ADDRESS,
					  .offset = (int64_t)interpreter->watched[i].address },
				.id = interpreter->watched[i].id,
				.shape = STACKPULSE_SHAPE_BYTES,
				.size = sizeof(uint32_t),
			};
}

/* The replayed mappings lag behind the process, which may have exec'd since; so look afresh. */
int sp_interpreter_register(struct sp_processes *processes, struct sp_process *process)
{
	struct sp_process_interpreter *interpreter = &process->interpreter;
	const struct stackpulse_mapping *mapping;
	struct sp_snapshot snapshot;
	struct sp_recipes recipes;
	int err;

	if (!interpreter->is_due)
		return 0;
	err = sp_snapshot_take(&snapshot, processes->source, &processes->files,
			       process->public.pid);
	if (err)
		return err;
	mapping = mapping_in(&snapshot.loaded, process);
	if (mapping && find_recipes(processes, &snapshot, mapping, &recipes)) {
		add_watches(interpreter, &recipes);
		err = processes->source->ops->set_stack_recipes(processes->source->state,
								&snapshot.identity, &recipes);
	} else if (mapping && interpreter->is_starting && process->attempts < STARTING_ATTEMPTS) {
		err = -EAGAIN;
	}
	sp_snapshot_clear(&snapshot);
	interpreter->looked_at = sp_processes_now(processes);
	interpreter->is_due = err;
	return err;
}

static bool recheck(struct sp_process_interpreter *interpreter, uint64_t time)
{
	if (interpreter->is_due ||
	    time < interpreter->looked_at + sp_recheck_delay(interpreter->rechecks))
		return false;
	interpreter->rechecks++;
	interpreter->is_starting = false;
	return interpreter->is_due = true;
}

bool sp_interpreter_on_sample(struct sp_processes *processes, struct sp_process *process,
			      struct sp_sample *sample)
{
	const struct stackpulse_sample_record *record = sample->public.record;
	const struct stackpulse_mapping *mapping =
		sp_process_find_loaded(process, process->interpreter.address);
	struct sp_interpreter *interpreter = &sample->interpreter;

	if (!mapping || record->user_state != STACKPULSE_USER_TAKEN ||
	    !sp_sample_has_user_stack(&sample->public))
		return false;
	interpreter->build = sp_file_of(mapping)->interpreter;
	interpreter->file = mapping->file;
	interpreter->bias = sp_bias_of(mapping);
	interpreter->can_be_read = sp_processes_have_labels(processes);
	return interpreter->can_be_read && !interpreter->results &&
	       recheck(&process->interpreter, record->header.time);
}

const struct sp_interpreter *sp_sample_interpreter(const struct stackpulse_sample *sample)
{
	const struct sp_interpreter *interpreter = &((const struct sp_sample *)sample)->interpreter;

	return interpreter->build ? interpreter : NULL;
}

static struct sp_processes *processes_of(const struct stackpulse_sample *sample)
{
	struct stackpulse *capture =
		(struct stackpulse *)((const char *)sample - offsetof(struct stackpulse, sample));

	return &capture->processes;
}

static bool ask_again(const struct stackpulse_sample *sample)
{
	struct sp_process *process = (struct sp_process *)sample->process;

	if (!recheck(&process->interpreter, sample->record->header.time))
		return false;
	if (!process->pending)
		sp_process_make_pending(processes_of(sample), process);
	return true;
}

void sp_sample_doubt_interpreter(const struct stackpulse_sample *sample)
{
	ask_again(sample);
}

static bool find_word(const struct sp_interpreter *interpreter, uint32_t id, uint32_t *word)
{
	const struct stackpulse_result *result;
	size_t at = 0;

	do
		result = sp_next_result(interpreter->results, interpreter->results_size, &at);
	while (result && result->id != id);
	if (!result || result->end != STACKPULSE_READ_WHOLE || result->size != sizeof(*word))
		return false;
	memcpy(word, result + 1, sizeof(*word));
	return true;
}

/* No id comes twice, since samples may still have an earlier recipe's results, or a parent's. */
static void watch(struct sp_processes *processes, struct sp_watched_word *watched, uint64_t address)
{
	const bool is_first = !watched[0].id;

	memmove(watched + 2, watched + 1, (SP_WATCHED_WORDS - 2) * sizeof(*watched));
	watched[!is_first] =
		(struct sp_watched_word){ address, FIRST_WATCH_ID + processes->watch_count++ };
}

bool sp_sample_watch_word(const struct stackpulse_sample *sample, uint64_t address, uint32_t *word)
{
	const struct sp_interpreter *interpreter = &((const struct sp_sample *)sample)->interpreter;
	struct sp_watched_word *watched =
		((struct sp_process *)sample->process)->interpreter.watched;

	if (!interpreter->results)
		return false;
	for (size_t i = 0; i < SP_WATCHED_WORDS; i++)
		if (watched[i].id && watched[i].address == address)
			return find_word(interpreter, watched[i].id, word);
	if (ask_again(sample))
		watch(processes_of(sample), watched, address);
	return false;
}
