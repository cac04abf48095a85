// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Tells the spool, and so every report, which waits of tasks it lacks. */
#include "common/clock.h"
#include "probed.h"

/* Of a CPU's time. */
#define STRAINING_RATE 0.25

/* Totals do not, if the program samples its own waits. */
static bool depends_on_windows(const struct probed *probed)
{
	return !probed->ungated;
}

static void write_spot(const struct probed *probed, uint64_t start_ns, uint64_t length_ns,
		       char *text)
{
	if (probed->tasks->sink.writer)
		spool_add_blind_spot(probed->tasks->sink.writer,
				     &(struct spool_blind_spot){ text, start_ns, length_ns });
	g_free(text);
}

void blind_spots_set_problem(struct probed *probed, const char *problem)
{
	g_free(probed->problem);
	probed->problem =
		g_strdup_printf("the waits of %s are not seen: %s", probed->subject, problem);
	probed->due_notes = NOTE_PROBLEM;
}

static char *describe(const struct probed *probed, enum blind_note note)
{
	const char *subject = probed->subject;

	switch (note) {
	case NOTE_PROBLEM:
		return g_strdup(probed->problem);
	case NOTE_LATE:
		return g_strdup_printf("waits that %s began before they were probed are missing",
				       subject);
	case NOTE_LEFT_OUT:
		return g_strdup_printf(
			"some of %s are left out, as the recorder could not follow them all",
			subject);
	default:
		return g_strdup_printf(
			"some of %s had not run again by the end, so their last waits are missing",
			subject);
	}
}

void blind_spots_write_notes(struct probed *probed)
{
	unsigned int notes = probed->due_notes | (probed->file.has_left_out ? NOTE_LEFT_OUT : 0) |
			     (probed->file.has_unfinished ? NOTE_UNFINISHED : 0);

	if (!probed->tasks->sink.writer)
		return;
	for (unsigned int note = 1; note <= notes; note <<= 1)
		if (notes & ~probed->written_notes & note)
			write_spot(probed, 0, 0, describe(probed, note));
	probed->written_notes |= notes;
	/* Only a wait that is cut at each spool's end could have been in the next. */
	probed->due_notes &= NOTE_PROBLEM | (probed->runtime->look ? NOTE_LATE : 0);
	probed->file.has_left_out = false;
}

void blind_spots_write_pause(struct probed *probed, uint64_t until_ns)
{
	if (!probed->shut_ns || until_ns <= probed->shut_ns)
		return;
	write_spot(
		probed, probed->shut_ns, until_ns - probed->shut_ns,
		g_strdup_printf("%s were not probed, to keep to --probe-budget: slow requests are "
				"missing or cut short, and totals are estimates",
				probed->subject));
	probed->shut_ns = until_ns;
}

void blind_spots_write_limit(struct probed *probed)
{
	if (probed->file.longest_counted_ns)
		write_spot(probed, 0, 0,
			   g_strdup_printf(
				   "totals lack waits of over %.1f ms by %s, which outlast the "
				   "probes' windows; raise --probe-budget, or record for longer",
				   (double)probed->file.longest_counted_ns / NS_PER_MS,
				   probed->subject));
	probed->file.longest_counted_ns = 0;
}

void blind_spots_write_strain(const struct probed *probed, uint64_t start_ns, uint64_t length_ns)
{
	if (length_ns && probed->cpus && depends_on_windows(probed) &&
	    probed->duty.rate > STRAINING_RATE * __builtin_popcountll(probed->cpus))
		write_spot(probed, start_ns, length_ns,
			   g_strdup_printf("%s were slowed down while they were probed, so the "
					   "totals of their long waits may be too low",
					   probed->subject));
}

void blind_spots_write_miss(const struct probed *probed, uint64_t start_ns, uint64_t length_ns)
{
	if (length_ns && depends_on_windows(probed))
		write_spot(probed, start_ns, length_ns,
			   g_strdup_printf("%s outran their probes' budget or the rings, and the "
					   "totals lack those waits",
					   probed->subject));
}

void blind_spots_write_unsampled(const struct probed *probed, uint64_t end_ns)
{
	const struct duty *duty = &probed->duty;

	if (probed->shut_ns && duty->cycle_start_ns == duty->rationed_ns &&
	    duty->rationed_ns < end_ns)
		blind_spots_write_miss(probed, duty->rationed_ns, end_ns - duty->rationed_ns);
}
