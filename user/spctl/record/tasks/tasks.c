// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "common/clock.h"
#include "probed.h"
#include "runtime/runtime.h"

#define probed_at(tasks, i) ((struct probed *)(tasks)->files->pdata[i])

static void *examine(void *data, int fd, const char *path, struct sp_gated_probes *found)
{
	struct tasks *tasks = data;

	for (const struct runtime *const *runtime = runtime_table; *runtime; runtime++) {
		const struct runtime_tasks *kind = (*runtime)->tasks;
		g_autofree char *name = NULL;
		const char *problem = NULL;
		struct probed *probed;
		void *build = kind ? kind->examine(fd, found, &problem) : NULL;

		if (build && !tasks->share)
			problem = "--probe-budget is 0; raise it";
		if (problem || !build)
			found->count = 0;
		if (!build && !problem)
			continue;
		name = g_path_get_basename(path);
		probed = g_new(struct probed, 1);
		*probed = (struct probed){
			.file = { build, .sink = &tasks->sink },
			.tasks = tasks,
			.runtime = kind,
			.subject = g_strdup_printf("the %s of %s", kind->noun, name),
			.ungated = found->ungated,
			.processes = processes_new(),
		};
		if (problem)
			blind_spots_set_problem(probed, problem);
		for (unsigned int i = 0; i < found->count; i++)
			found->probe[i].trap_ns =
				trap_cost(&tasks->trap_costs, fd, found->probe[i].offset);
		duty_init(&probed->duty, tasks->share, tasks->trap_costs.emulated_ns,
			  tasks->random);
		g_ptr_array_add(tasks->files, probed);
		return probed;
	}
	return NULL;
}

/* Renews its state. False if the probes no longer work. */
static bool ask(struct probed *probed, uint64_t now_ns)
{
	struct stackpulse_gate request = duty_request(&probed->duty, now_ns);
	struct stackpulse_error error;

	request.number = probed->gate;
	if (sp_capture_set_gate(probed->tasks->capture, &request, &probed->state, &error) >= 0)
		return true;
	processes_stop(probed, now_ns, TASK_STOP_EXIT);
	blind_spots_set_problem(probed, error.message);
	probed->file.window.opened_ns = probed->shut_ns = probed->gate = 0;
	return false;
}

static unsigned int count_peers(const struct probed *probed)
{
	unsigned int count = 0;

	for (size_t i = 0; i < probed->tasks->files->len; i++) {
		const struct probed *other = probed_at(probed->tasks, i);

		count += other != probed && (other->shut_ns || other->duty.window.length_ns);
	}
	return count;
}

static void open_gate(struct probed *probed, uint64_t now_ns)
{
	const struct duty *duty = &probed->duty;

	if (!ask(probed, now_ns))
		return;
	duty_opened(&probed->duty, &probed->state, now_ns, count_peers(probed));
	probed->file.window = duty_counted(duty);
	if (probed->shut_ns && !duty->window.length_ns && duty->cycle_start_ns < now_ns)
		blind_spots_write_miss(probed, duty->cycle_start_ns, now_ns - duty->cycle_start_ns);
	blind_spots_write_pause(probed, probed->file.window.opened_ns);
	probed->shut_ns = 0;
	/* No further look may come to find what has ended unseen. */
	if (!duty->window.length_ns)
		processes_look(probed, true);
}

static void placed(void *owner, uint32_t gate, const char *problem)
{
	struct probed *probed = owner;
	struct tasks *tasks = probed->tasks;
	uint64_t now_ns = stackpulse_now(tasks->capture);

	if (problem) {
		blind_spots_set_problem(probed, problem);
		return;
	}
	probed->gate = gate;
	probed->due_notes = tasks->is_before_command ? 0 : NOTE_LATE;
	open_gate(probed, now_ns);
	probed->file.window.is_from_start = tasks->is_before_command;
}

static void release(void *owner)
{
	struct probed *probed = owner;

	if (probed->tasks->sink.writer) {
		uint64_t now_ns = stackpulse_now(probed->tasks->capture);

		processes_stop(probed, 0, TASK_STOP_EXIT);
		blind_spots_write_limit(probed);
		blind_spots_write_pause(probed, now_ns);
		blind_spots_write_unsampled(probed, now_ns);
		blind_spots_write_notes(probed);
	}
	g_ptr_array_remove_fast(probed->tasks->files, probed);
	g_hash_table_unref(probed->processes);
	g_free(probed->file.build);
	g_free(probed->subject);
	g_free(probed->problem);
	g_free(probed);
}

struct tasks *tasks_new(double share, void (*warn)(void *data, const char *message), void *data)
{
	struct tasks *tasks = g_new(struct tasks, 1);

	*tasks = (struct tasks){ .client = { tasks, examine, placed, release },
				 .files = g_ptr_array_new(),
				 .random = g_rand_new(),
				 .share = share,
				 .warn = warn,
				 .warn_data = data };
	return tasks;
}

void tasks_free(struct tasks *tasks)
{
	g_ptr_array_unref(tasks->files);
	g_rand_free(tasks->random);
	g_free(tasks->absence);
	g_free(tasks);
}

const struct sp_gate_client *tasks_client(const struct tasks *tasks)
{
	return &tasks->client;
}

void tasks_follow(struct tasks *tasks, struct stackpulse *capture, const char *absence)
{
	tasks->capture = capture;
	if (absence)
		tasks->absence = g_strconcat(
			"the waits of goroutines and other tasks are not seen: ", absence, NULL);
}

void tasks_expect(struct tasks *tasks, const char *path)
{
	tasks->is_before_command = true;
	sp_capture_probe_file(tasks->capture, path, NULL);
	tasks->is_before_command = false;
}

struct task_sink *tasks_sink(struct tasks *tasks)
{
	return &tasks->sink;
}

void tasks_see(const struct stackpulse_sample *hit)
{
	struct probed *probed = sp_sample_hit(hit)->owner;
	uint64_t time_ns = hit->record->header.time;

	if (probed && probed->ungated >> sp_sample_hit(hit)->probe & 1) {
		processes_see(probed, hit);
		return;
	}
	if (!probed || !probed->file.window.opened_ns)
		return;
	probed->has_new_hits = true;
	probed->cpus |= 1ULL << hit->record->cpu % 64;
	duty_see_hit(&probed->duty, time_ns);
	if (time_ns >= probed->file.window.opened_ns)
		processes_see(probed, hit);
}

static void begin_pause(struct probed *probed)
{
	const struct stackpulse_gate_state *state = &probed->state;
	uint64_t shut_ns = MAX(state->shut_ns, probed->file.window.opened_ns);
	uint64_t cycle_start_ns = probed->duty.cycle_start_ns;
	g_autofree char *warning = NULL;

	processes_stop(probed, shut_ns, TASK_STOP_PAUSE);
	blind_spots_write_miss(probed, shut_ns, duty_shut(&probed->duty, state));
	blind_spots_write_strain(probed, cycle_start_ns, probed->file.window.cycle_ns);
	probed->file.window = (struct task_window){ 0 };
	probed->cpus = 0;
	probed->shut_ns = shut_ns;
	probed->look_due_ns = 0;
	if (probed->has_warned || !probed->duty.window.length_ns)
		return;
	probed->has_warned = true;
	warning = g_strdup_printf(
		"%s wait too often to follow them within %g%% of the time, so only short times are "
		"probed; raise --probe-budget to see every slow request",
		probed->subject, 100 * probed->tasks->share);
	probed->tasks->warn(probed->tasks->warn_data, warning);
}

/* All the hits from before @seen_ns have come. */
static void check_gate(struct probed *probed, uint64_t seen_ns)
{
	uint64_t now_ns = stackpulse_now(probed->tasks->capture);
	const struct stackpulse_gate_state *state = &probed->state;

	probed->has_new_hits = false;
	if (!state->shut_ns && !ask(probed, now_ns))
		return;
	if (!state->shut_ns)
		duty_renewed(&probed->duty, state, now_ns);
	else if (state->shut_ns <= seen_ns)
		begin_pause(probed);
	else
		probed->duty.due_ns = now_ns;
}

static void tend(struct probed *probed, bool is_last)
{
	uint64_t now_ns = stackpulse_now(probed->tasks->capture);

	if (probed->file.window.opened_ns &&
	    (is_last || probed->has_new_hits || now_ns >= probed->duty.due_ns))
		check_gate(probed, probed->tasks->batch_ns);
	if (is_last || probed->file.window.opened_ns || !probed->gate)
		return;
	if (now_ns >= probed->look_due_ns)
		processes_look(probed, false);
	if (now_ns >= probed->duty.due_ns)
		open_gate(probed, stackpulse_now(probed->tasks->capture));
}

void tasks_see_ending(struct tasks *tasks, uint32_t pid, uint64_t time_ns)
{
	for (size_t i = 0; tasks->sink.writer && i < tasks->files->len; i++) {
		struct probed *probed = probed_at(tasks, i);

		/* Its waits go on to its end only if the window did. */
		if (probed->file.window.opened_ns &&
		    g_hash_table_contains(probed->processes, GUINT_TO_POINTER(pid)))
			check_gate(probed, time_ns);
		processes_end(probed, pid, time_ns);
	}
}

void tasks_begin_batch(struct tasks *tasks)
{
	tasks->batch_ns = stackpulse_now(tasks->capture);
}

void tasks_end_batch(struct tasks *tasks, bool is_last)
{
	for (size_t i = 0; i < tasks->files->len; i++) {
		if (probed_at(tasks, i)->gate)
			tend(probed_at(tasks, i), is_last);
		blind_spots_write_notes(probed_at(tasks, i));
	}
}

uint64_t tasks_due(const struct tasks *tasks)
{
	uint64_t due_ns = UINT64_MAX;

	for (size_t i = 0; i < tasks->files->len; i++) {
		const struct probed *probed = probed_at(tasks, i);

		if (probed->gate)
			due_ns = MIN(due_ns, probed->duty.due_ns);
		if (probed->gate && !probed->file.window.opened_ns)
			due_ns = MIN(due_ns, probed->look_due_ns);
	}
	return due_ns;
}

void tasks_end_spool(struct tasks *tasks, uint64_t time_ns, bool is_last)
{
	for (size_t i = 0; i < tasks->files->len; i++) {
		struct probed *probed = probed_at(tasks, i);

		processes_stop(probed, time_ns, is_last ? TASK_STOP_RECORDING : TASK_STOP_SPOOL);
		blind_spots_write_pause(probed, time_ns);
		blind_spots_write_limit(probed);
		if (is_last)
			blind_spots_write_unsampled(probed, time_ns);
		blind_spots_write_notes(probed);
	}
	if (tasks->absence)
		spool_add_blind_spot(tasks->sink.writer,
				     &(struct spool_blind_spot){ .text = tasks->absence });
	tasks->sink.writer = NULL;
}

void tasks_next_spool(struct tasks *tasks, struct spool_writer *writer, struct carrier *carrier)
{
	tasks->sink.writer = writer;
	for (size_t i = 0; i < tasks->files->len; i++) {
		probed_at(tasks, i)->written_notes = 0;
		processes_carry(probed_at(tasks, i), carrier);
	}
}
