// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "profile/requests.h"

#include <string.h>

#include "base/message.h"
#include "base/text.h"
#include "profile/build/builder.h"
#include "profile/spans/spans.h"

/* A hit comes just before its swap, so a sample may have the labels for longer. */
#define SWAP_NS 100000

#define NO_KEY                                                                       \
	"--per takes one key that tells requests apart, such as trace_id, @span or " \
	"@span=NAME, and not '%s'"

struct request_finder {
	struct profile *profile;
	GArray *list;	   /* for @span, by thread and then by start */
	GHashTable *names; /* for other keys: each request's place in the list, plus one */
	GArray *wakings;
	uint64_t unknown; /* events whose value for the key is */
};

/* A wait, by its request, stack and kind. */
struct sorted_wait {
	uint64_t key;
	uint32_t event, request;
};

bool query_set_requests(struct query *query, const char *per, uint64_t slower_than_ns,
			GError **error)
{
	g_auto(GStrv) parts = g_strsplit(per, "=", 2);
	struct query_term *term = &query->per;

	if (!parts[0] || !*g_strstrip(parts[0]) || strchr(parts[0], ','))
		return usage_error(error, NO_KEY, per);
	if (!query_parse_key(parts[0], term, error))
		return false;
	if (term->of_waker || term->kind == KEY_STATE || term->kind == KEY_AGE ||
	    term->kind == KEY_BINARY || (parts[1] && term->kind != KEY_SPAN))
		return usage_error(error, NO_KEY, per);
	if (parts[1]) {
		g_autoptr(GString) name = text_unescape(g_strstrip(parts[1]));

		term->value = text_of_value(name->str, name->len);
	}
	query->slower_than_ns = slower_than_ns;
	query->needs |= NEEDS_TIMELINE;
	return true;
}

static int compare_places(const void *left, const void *right, void *profile)
{
	const struct profile_request *a = left, *b = right;

	return profile_compare_threads(profile, a->thread, b->thread)
		       ?: COMPARE(a->start_ns, b->start_ns);
}

/* The outermost scopes that were timed, of those called @name unless that is NULL. */
static void add_scopes(struct request_finder *finder, const struct profile_track *track,
		       const char *name)
{
	const struct profile *profile = finder->profile;
	uint64_t free_from_ns = 0;

	for (uint32_t i = 0; i < track->log->len; i++) {
		const struct span_link *link = &track->links[i];
		struct profile_request scope = {
			.name = span_location_at(profile->spans, link->end)->name,
			.start_ns = span_record_at(track, i)->time_ns,
			.wall_ns = link->length_ns,
			.thread = track->thread,
			.has_start = true,
			.has_end = true,
		};

		if (!link->end || scope.wall_ns == SPAN_NO_LENGTH ||
		    scope.start_ns < free_from_ns || (name && strcmp(scope.name, name) != 0))
			continue;
		free_from_ns = scope.start_ns + scope.wall_ns;
		if (!profile->windowed ||
		    (free_from_ns > profile->start_ns &&
		     scope.start_ns < profile->start_ns + profile->duration_ns))
			g_array_append_val(finder->list, scope);
	}
}

static struct profile_request *find_scope(const struct request_finder *finder,
					  const struct profile_event *event)
{
	struct profile_request wanted = { .start_ns = event->time_ns, .thread = event->thread };
	struct profile_request *scope;
	size_t low = 0, high = finder->list->len;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (compare_places(profile_request_at(finder, middle), &wanted, finder->profile) >
		    0)
			high = middle;
		else
			low = middle + 1;
	}
	if (!low)
		return NULL;
	scope = profile_request_at(finder, low - 1);
	wanted.start_ns = scope->start_ns;
	if (compare_places(scope, &wanted, finder->profile))
		return NULL;
	return event->time_ns - scope->start_ns < scope->wall_ns ? scope : NULL;
}

static struct profile_request *find_request(const struct request_finder *finder,
					    const struct profile_event *event)
{
	const struct profile *profile = finder->profile;
	size_t place;

	if (!finder->names)
		return find_scope(finder, event);
	place = GPOINTER_TO_SIZE(g_hash_table_lookup(
		finder->names, profile_event_value(profile, &profile->requests->key, event)));
	return place ? profile_request_at(finder, place - 1) : NULL;
}

/* NULL if @event is in none. */
static struct profile_request *find_or_add(struct request_finder *finder,
					   const struct profile_event *event)
{
	const struct profile *profile = finder->profile;
	const char *name = profile_event_value(profile, &profile->requests->key, event);
	struct profile_request *request = find_request(finder, event);
	struct profile_request first = { name, event->time_ns, .thread = event->thread };

	if (request || name == profile->none || name == profile->unknown)
		return request;
	g_array_append_val(finder->list, first);
	g_hash_table_insert(finder->names, (void *)name, GUINT_TO_POINTER(finder->list->len));
	return profile_request_at(finder, finder->list->len - 1);
}

/* A sample is a point, so no request seems slower than it was. */
static void extend(struct profile_request *request, const struct profile_event *event,
		   uint64_t length_ns)
{
	uint64_t start_ns = event->time_ns;
	uint64_t end_ns = MAX(request->start_ns + request->wall_ns, start_ns + length_ns);

	request->start_ns = MIN(request->start_ns, start_ns);
	request->wall_ns = end_ns - request->start_ns;
	/* A thread is often preempted as it returns from the trap. */
	request->latest_ns =
		MAX(request->latest_ns, start_ns + (event->kind == EVENT_RUNNABLE ? 0 : length_ns));
}

#define lifetime_at(builder, i) (&g_array_index((builder)->lifetimes, struct lifetime, i))

static void add_lifetimes(struct request_finder *finder, const struct builder *builder)
{
	for (size_t i = 0; i < builder->lifetimes->len; i++) {
		const struct lifetime *lifetime = lifetime_at(builder, i);
		struct profile_request *request = find_or_add(finder, &lifetime->event);

		if (!request)
			continue;
		extend(request, &lifetime->event, lifetime->length_ns);
		if (!request->heaviest.label_set)
			request->heaviest.label_set = lifetime->event.label_set;
	}
	/* First those that were seen, and then those that say that there may be more. */
	for (int is_seen = 1; is_seen >= 0; is_seen--) {
		for (size_t i = 0; i < builder->lifetimes->len; i++) {
			const struct lifetime *lifetime = lifetime_at(builder, i);
			struct profile_request *request = find_request(finder, &lifetime->event);
			uint64_t start_ns = lifetime->event.time_ns;

			if (request && lifetime->has_start == is_seen &&
			    start_ns == request->start_ns)
				request->has_start = is_seen;
			if (request && lifetime->has_end == is_seen &&
			    request->latest_ns - start_ns - lifetime->length_ns <=
				    (is_seen ? SWAP_NS : 0))
				request->has_end = is_seen;
		}
	}
}

static void list_requests(struct request_finder *finder, const struct builder *builder)
{
	const struct query_term *per = &builder->query->per;
	struct profile *profile = finder->profile;

	if (per->kind == KEY_SPAN) {
		for (uint32_t id = 1; id < profile->spans->tracks->len; id++)
			add_scopes(finder, profile_track_at(profile->spans, id), per->value);
		g_array_sort_with_data(finder->list, compare_places, profile);
		return;
	}
	finder->names = pool_map(builder->pool);
	for (size_t i = 0; i < profile->timeline->len; i++) {
		const struct profile_event *event = profile_event_at(profile, i);
		struct profile_request *request = find_or_add(finder, event);

		if (request)
			extend(request, event, profile_wait_at(profile, event->wait)->length_ns);
		else
			finder->unknown += profile_event_value(profile, &profile->requests->key,
							       event) == profile->unknown;
	}
	if (per->kind == KEY_LABEL)
		add_lifetimes(finder, builder);
}

/* A task's wait may stand for those of other requests, which says nothing of its own. */
static uint64_t own_weight(const struct profile *profile, const struct profile_event *event)
{
	const struct profile_wait *wait = profile_wait_at(profile, event->wait);

	return wait->task ? wait->length_ns : event->weight;
}

/* Events come in time order. Waits that overlap explain their time once. */
static void explain(const struct profile *profile, struct profile_request *request,
		    const struct profile_event *event)
{
	uint64_t length_ns = profile_wait_at(profile, event->wait)->length_ns;
	uint64_t end_ns = event->time_ns + length_ns, weight = own_weight(profile, event);
	uint64_t explained_ns = weight - MIN(weight, length_ns);

	if (event->wait && end_ns > request->waited_until_ns) {
		explained_ns += end_ns - MAX(event->time_ns, request->waited_until_ns);
		request->waited_until_ns = end_ns;
	}
	request->unexplained_ns -= MIN(request->unexplained_ns, explained_ns);
}

static int compare_spots(const void *left, const void *right)
{
	return COMPARE(((const struct spool_blind_spot *)left)->start_ns,
		       ((const struct spool_blind_spot *)right)->start_ns);
}

/* Whether one of @spots, which are sorted, overlaps @request. @ends has the latest so far. */
static bool overlaps(const GArray *spots, const uint64_t *ends,
		     const struct profile_request *request)
{
	size_t low = 0, high = spots->len;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (g_array_index(spots, struct spool_blind_spot, middle).start_ns <=
		    request->start_ns + request->wall_ns)
			low = middle + 1;
		else
			high = middle;
	}
	return low && ends[low - 1] >= request->start_ns;
}

static void judge_requests(struct request_finder *finder, GArray *spots)
{
	struct profile_requests *requests = finder->profile->requests;
	g_autofree uint64_t *ends = g_new0(uint64_t, spots->len + 1);

	g_array_sort(spots, compare_spots);
	for (size_t i = 0; i < spots->len; i++) {
		const struct spool_blind_spot *spot =
			&g_array_index(spots, struct spool_blind_spot, i);

		ends[i] =
			MAX(ends[i - !!i], spot->length_ns ? spot->start_ns + spot->length_ns : 0);
	}
	requests->is_count_exact = !finder->names || (finder->list->len && !spots->len);
	for (size_t i = 0; i < finder->list->len; i++) {
		struct profile_request *request = profile_request_at(finder, i);

		request->unexplained_ns = request->wall_ns;
		request->is_in_blind_spot = overlaps(spots, ends, request);
		requests->is_count_exact &= request_is_exact(request);
	}
}

static bool is_slow(const struct query *query, const struct profile_request *request)
{
	return request && (!query->slower_than_ns || request->wall_ns > query->slower_than_ns);
}

struct request_finder *builder_find_requests(struct builder *builder)
{
	struct request_finder *finder = pool_new0(builder->pool, struct request_finder, 1);
	const struct query *query = builder->query;
	struct profile *profile = builder->profile;
	size_t kept = 0;

	finder->profile = profile;
	finder->list = pool_array(profile->pool, struct profile_request, 0);
	profile->requests = pool_new0(profile->pool, struct profile_requests, 1);
	profile->requests->key = profile_bind_key(profile, &query->per);
	profile->requests->limited = query->slower_than_ns;
	list_requests(finder, builder);
	judge_requests(finder, builder->blind_spots);
	profile->requests->count = finder->list->len;
	finder->wakings = pool_own(builder->pool, wakings_of(profile), g_array_unref);

	for (size_t i = 0; i < profile->timeline->len; i++) {
		const struct profile_event *event = profile_event_at(profile, i);
		struct profile_request *request = find_request(finder, event);

		profile->requests->sampled |= event->wait && event->estimated &&
					      !profile_wait_at(profile, event->wait)->task;
		if (request)
			explain(profile, request, event);
		/* Events of every metric were taken, to time the requests. */
		if (!(query_kinds(query) & KIND(event->kind))) {
			profile->recorded--;
			profile->recorded_weight -= event->weight;
		} else if (is_slow(query, request)) {
			*profile_event_at(profile, kept++) = *event;
		}
	}
	g_array_set_size(profile->timeline, kept);
	return finder;
}

static void add_event(const struct profile *profile, struct profile_total *total,
		      struct profile_event *heaviest, const struct profile_event *event)
{
	struct profile_event own = *event;

	own.weight = own_weight(profile, event);
	total->count++;
	total->weight += own.weight;
	total->estimated |= event->estimated;
	if (own.weight > heaviest->weight)
		*heaviest = own;
}

static int compare_waits(const void *left, const void *right)
{
	return COMPARE(((const struct sorted_wait *)left)->key,
		       ((const struct sorted_wait *)right)->key);
}

static void find_top_waits(const struct request_finder *finder, const struct sorted_wait *waits,
			   size_t count)
{
	for (size_t first = 0, end = 0; first < count; first = end) {
		struct profile_request *request = profile_request_at(finder, waits[first].request);
		struct profile_total total = { 0 };
		struct profile_event longest = { 0 };

		for (; end < count && waits[end].key == waits[first].key; end++)
			add_event(finder->profile, &total, &longest,
				  profile_event_at(finder->profile, waits[end].event));
		if (total.weight > request->top_wait.weight) {
			request->top_wait = total;
			request->top_wait_event = longest;
		}
	}
}

static void total_events(const struct request_finder *finder)
{
	const struct profile *profile = finder->profile;
	g_autoptr(GArray) waits = g_array_new(FALSE, FALSE, sizeof(struct sorted_wait));

	for (size_t i = 0; i < profile->timeline->len; i++) {
		const struct profile_event *event = profile_event_at(profile, i);
		struct profile_request *request = find_request(finder, event);
		uint64_t place = request - profile_request_at(finder, 0);
		uint64_t pair = place * profile->nodes->len + event->stack;
		struct sorted_wait wait = { pair * EVENT_KIND_COUNT + event->kind, i, place };

		add_event(profile, &request->by_kind[event->kind], &request->heaviest, event);
		if (event->wait)
			g_array_append_val(waits, wait);
	}
	g_array_sort(waits, compare_waits);
	find_top_waits(finder, (const void *)waits->data, waits->len);
}

static int compare_slowness(const void *left, const void *right)
{
	const struct profile_request *a = left, *b = right;

	return COMPARE(b->wall_ns, a->wall_ns) ?: COMPARE(a->start_ns, b->start_ns);
}

void builder_finish_requests(struct builder *builder, struct request_finder *finder)
{
	const struct query *query = builder->query;
	bool filtered = query->where->len || query->focus->len || query->ignore->len;
	size_t kept = 0;

	total_events(finder);
	for (size_t i = 0; i < finder->list->len; i++) {
		struct profile_request *request = profile_request_at(finder, i);

		if (KIND(request->top_wait_event.kind) & WOKEN_KINDS)
			request->first_in_chain = first_in_chain(builder->profile, finder->wakings,
								 &request->top_wait_event);
		builder->profile->requests->slow_count += is_slow(query, request);
		if (is_slow(query, request) && (request->heaviest.weight || !filtered))
			*profile_request_at(finder, kept++) = *request;
	}
	g_array_sort(g_array_set_size(finder->list, kept), compare_slowness);
	builder->profile->requests->list = finder->list;
	if (finder->unknown)
		g_ptr_array_add(builder->profile->caveats,
				g_strdup_printf("%" G_GUINT64_FORMAT
						" stack%s in no request, as %s is unknown",
						finder->unknown,
						finder->unknown == 1 ? " is" : "s are",
						query->per.key));
}
