// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "spans/spans.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/random.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/host/fd.h"
#include "common/host/procfs.h"
#include "scans.h"
#include "spans/invite.h"
#include "spans/track.h"

#define DRAIN_INTERVAL_NS (10 * NS_PER_MS)
/* Each is a mapping, of which a process may have 65,530. */
#define MAX_TRACKS 32768
#define MAX_WARNED 4096

struct spans {
	struct span_options options;
	struct span_sink sink;
	struct listener *listener;
	int epoll, timer;
	bool ticking;
	GPtrArray *tracks;
	GHashTable *targets; /* the pids that --no-children lets in */
	GHashTable *warned;  /* pids */
	struct scans scans;
	uint64_t dropped, unrecorded, too_deep;
	uint64_t noted_missed_threads;
	void (*warn)(void *context, const char *message);
	void *context;
};

static void G_GNUC_PRINTF(2, 3) warn(const struct spans *spans, const char *format, ...)
{
	g_autofree char *message = NULL;
	va_list arguments;

	va_start(arguments, format);
	message = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	spans->warn(spans->context, message);
}

bool spans_parse_modes(const char *text, uint32_t *modes)
{
	g_auto(GStrv) words = g_strsplit(text, ",", 0);

	*modes = 0;
	for (char **word = words; *word; word++) {
		if (!g_ascii_strcasecmp(g_strstrip(*word), "accum"))
			*modes |= SPAN_ACCUM;
		else if (!g_ascii_strcasecmp(*word, "log"))
			*modes |= SPAN_LOG;
		else
			return !words[1] && !g_ascii_strcasecmp(*word, "none");
	}
	return *modes;
}

static bool write_invitation(struct spans *spans)
{
	struct trace_invitation *invitation = &spans->sink.invitation;
	uint64_t size = spans->options.buffer_size ?: SPANS_DEFAULT_BUFFER;

	if (getrandom(invitation, sizeof(*invitation), 0) != sizeof(*invitation))
		return false;
	/* Half written, it must not look like 0 or like itself. */
	invitation->serial |= 0x01010101;
	invitation->mode = spans->options.modes | spans->sink.clock.mode;
	invitation->records = 1U << g_bit_storage(size / sizeof(struct trace_record) - 1);
	invitation->recorder_pid = getpid();
	invitation->recorder_uid = geteuid();
	invitation->unused = 0;
	return true;
}

static bool open_listener(struct spans *spans, GError **error)
{
	spans->listener = write_invitation(spans) ? listener_new(&spans->sink.invitation) : NULL;
	if (spans->listener && sp_poll_for(spans->epoll, listener_fd(spans->listener)) &&
	    sp_poll_for(spans->epoll, spans->timer))
		return true;
	g_set_error(error, G_FILE_ERROR, g_file_error_from_errno(errno),
		    "cannot listen for spans: %s; raise `ulimit -n`, or add `--spans none`",
		    g_strerror(errno));
	return false;
}

struct spans *spans_new(const struct span_options *options, GError **error)
{
	struct spans *spans = g_new0(struct spans, 1);

	spans->options = *options;
	spans->tracks = g_ptr_array_new_with_free_func((GDestroyNotify)track_free);
	spans->targets = g_hash_table_new(NULL, NULL);
	spans->warned = g_hash_table_new(NULL, NULL);
	spans->epoll = epoll_create1(EPOLL_CLOEXEC);
	spans->timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
	span_clock_init(&spans->sink.clock);
	span_code_init(&spans->sink.code);
	if (!open_listener(spans, error) || (options->itt && !invite_itt_clients(error))) {
		spans_free(spans);
		return NULL;
	}
	if (options->launches)
		invite_by_environment(&spans->sink.invitation);
	return spans;
}

static void dismiss_all(struct spans *spans)
{
	g_clear_pointer(&spans->listener, listener_free);
	for (size_t i = 0; i < spans->tracks->len; i++)
		track_dismiss(spans->tracks->pdata[i]);
}

void spans_free(struct spans *spans)
{
	if (!spans)
		return;
	dismiss_all(spans);
	g_ptr_array_unref(spans->tracks);
	g_hash_table_unref(spans->targets);
	g_hash_table_unref(spans->warned);
	span_writer_release(&spans->sink.writer);
	span_code_release(&spans->sink.code);
	close(spans->epoll);
	close(spans->timer);
	g_free(spans);
}

void spans_begin(struct spans *spans, struct spool_writer *writer, struct sp_accounts *accounts,
		 void (*warn_user)(void *context, const char *message), void *context)
{
	if (!spans)
		return;
	spans->sink.writer.spool = writer;
	spans->sink.accounts = accounts;
	spans->warn = warn_user;
	spans->context = context;
}

void spans_next_spool(struct spans *spans, struct spool_writer *writer, uint64_t start_ns)
{
	if (!spans)
		return;
	span_writer_release(&spans->sink.writer);
	spans->sink.writer = (struct span_writer){ .spool = writer };
	if (spans->sink.missed_threads > spans->noted_missed_threads)
		spool_add_note(writer, "some threads' spans are missing: they got no buffer, or "
				       "their user has too many");
	spans->noted_missed_threads = spans->sink.missed_threads;
	for (size_t i = 0; i < spans->tracks->len; i++)
		track_next_spool(spans->tracks->pdata[i], start_ns);
	span_code_forget_ended(&spans->sink.code);
	if (g_hash_table_size(spans->warned) > MAX_WARNED)
		g_hash_table_remove_all(spans->warned);
}

static void invite(struct spans *spans, uint32_t pid)
{
	uint64_t start = sp_clock_read(CLOCK_THREAD_CPUTIME_ID);
	const char *problem = invite_process(&spans->sink.invitation, spans->listener, pid);

	scans_note_cost(&spans->scans, pid, sp_clock_read(CLOCK_THREAD_CPUTIME_ID) - start);
	if (problem && g_hash_table_add(spans->warned, GUINT_TO_POINTER(pid)))
		warn(spans, "process %u's spans are not recorded: %s", pid, problem);
}

static void invite_family(void *data, uint32_t pid);

static void invite_children(void *spans, uint32_t tid)
{
	sp_procfs_each_child(tid, invite_family, spans);
}

static void invite_family(void *data, uint32_t pid)
{
	invite(data, pid);
	sp_procfs_each_thread(pid, invite_children, data);
}

void spans_add_target(struct spans *spans, uint32_t id, bool is_thread)
{
	uint32_t pid = spans && is_thread ? sp_procfs_process_of(id) : id;

	if (!spans || !pid)
		return;
	g_hash_table_add(spans->targets, GUINT_TO_POINTER(pid));
	if (spans->options.launches)
		return;
	if (is_thread || spans->options.no_children)
		invite(spans, pid);
	else
		invite_family(spans, pid);
}

static G_GNUC_NO_INLINE void look_at(struct spans *spans, const struct stackpulse_sample *sample)
{
	const struct stackpulse_process *process = sample->process;

	if (!process->image || !spans->listener)
		return;
	if (spans->options.no_children)
		g_hash_table_add(spans->targets, GUINT_TO_POINTER(process->pid));
	if (scans_take_turn(&spans->scans, sample, spans->options.launches))
		invite(spans, process->pid);
}

void spans_see_sample(struct spans *spans, const struct stackpulse_sample *sample)
{
	if (spans && scans_is_due(&spans->scans, sample))
		look_at(spans, sample);
}

int spans_fd(const struct spans *spans)
{
	return spans ? spans->epoll : -1;
}

static void receive(void *data, int fd, uint32_t pid)
{
	struct spans *spans = data;
	struct track *track = NULL;

	if (spans->options.no_children &&
	    !g_hash_table_contains(spans->targets, GUINT_TO_POINTER(pid)))
		return;
	if (!spans->tracks->len)
		span_clock_update(&spans->sink.clock);
	if (fd >= 0 && spans->tracks->len < MAX_TRACKS)
		track = track_open(&spans->sink, fd, pid);
	if (track)
		g_ptr_array_add(spans->tracks, track);
	else
		spans->sink.missed_threads++;
}

/* Writers make no system call, so nothing else would wake us. */
static void keep_ticking(struct spans *spans)
{
	struct timespec interval = { 0, spans->tracks->len ? DRAIN_INTERVAL_NS : 0 };
	uint64_t ticks;

	/* Setting the timer also clears it. */
	if (spans->ticking != (spans->tracks->len > 0))
		timerfd_settime(spans->timer, 0, &(struct itimerspec){ interval, interval }, NULL);
	else if (spans->ticking)
		eventfd_read(spans->timer, &ticks);
	spans->ticking = spans->tracks->len > 0;
}

void spans_drain(struct spans *spans)
{
	if (!spans || !spans->listener)
		return;
	if (spans->tracks->len)
		span_clock_update(&spans->sink.clock);
	listener_accept(spans->listener, receive, spans);
	for (size_t i = 0; i < spans->tracks->len; i++)
		track_drain(spans->tracks->pdata[i]);
	keep_ticking(spans);
}

void spans_release_ended(struct spans *spans)
{
	if (spans && spans->listener)
		listener_leave_empty_networks(spans->listener);
}

static void settle_all(struct spans *spans, bool is_last)
{
	for (size_t i = spans->tracks->len; i--;) {
		struct track *track = spans->tracks->pdata[i];

		if (track_settle(track) && !is_last)
			continue;
		spans->dropped += track_state(track)->dropped;
		spans->unrecorded += track_state(track)->unrecorded;
		spans->too_deep += track_state(track)->too_deep;
		g_ptr_array_remove_index_fast(spans->tracks, i);
	}
}

void spans_flush(struct spans *spans)
{
	/* The clock's rate must be recent when the first thread comes. */
	if (spans && !spans->tracks->len)
		span_clock_update(&spans->sink.clock);
	spans_drain(spans);
	if (spans)
		settle_all(spans, false);
}

static void warn_of_losses(const struct spans *spans)
{
	if (spans->too_deep)
		warn(spans, "%" PRIu64 " scopes lay inside %d others, and were only counted",
		     spans->too_deep, TRACE_DEPTH);
	/* A scope that is too deep costs the log up to two records. */
	if (spans->dropped > 2 * spans->too_deep)
		warn(spans, "the log of spans lacks %" PRIu64 " records; %s", spans->dropped,
		     spans->options.modes & SPAN_ACCUM
			     ? "counts and totals are whole; for a whole log, raise --span-buffer"
			     : "raise --span-buffer, or add accum to --spans");
	if (spans->unrecorded)
		warn(spans, "%" PRIu64 " records of spans are lost; `spctl info` gives the causes",
		     spans->unrecorded);
	if (spans->sink.missed_threads)
		warn(spans,
		     "the spans of %" PRIu64 " threads are missing: they got no buffer; "
		     "check their limits on memory, file size and open files, or record fewer threads",
		     spans->sink.missed_threads);
	if (spans->sink.nameless_methods)
		warn(spans,
		     "%" PRIu64 " generated methods have no name: there were too many; "
		     "record for less long",
		     spans->sink.nameless_methods);
	if (spans->options.itt && !spans_thread_count(spans))
		warn(spans, "--itt recorded nothing: the command made no ITT call, or its user "
			    "cannot read the collector in spctl's library folder");
}

void spans_finish(struct spans *spans)
{
	if (!spans || !spans->listener)
		return;
	spans_drain(spans);
	dismiss_all(spans);
	settle_all(spans, true);
	warn_of_losses(spans);
}

uint32_t spans_thread_count(const struct spans *spans)
{
	return spans ? spans->sink.writer.track_count : 0;
}

void spans_feed_code(struct spans *spans, uint32_t pid, uint64_t began_ns, size_t *position,
		     GString *lines)
{
	if (!spans)
		return;
	spans_drain(spans);
	span_code_feed(&spans->sink.code, pid, began_ns, position, lines);
}
