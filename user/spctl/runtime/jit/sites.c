// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "runtime/jit/sites.h"

#include <string.h>

#include "base/tree.h"
#include "common/limits/quota.h"
#include "runtime/jit/snapshot.h"

#define LOOKUP_BUDGET 1000000 /* for each round */
#define VISIT_COST 16
/* Code may be replaced while no sample sees it, and its process be gone before the line comes. */
#define SWEEP_SITES 512
#define SWEEP_INTERVAL_NS 100000000
/* A late record can only date whole frames, so they are kept short while there are few. */
#define SLICE_NS 20000000
#define MAX_SLICED_FRAMES 4096
/* More than this, and the sites are more likely dead code than live. */
#define MAX_KEPT_SITES 50000
/* What a site or a frame takes in trees and tables, here and with the owner. */
#define OVERHEAD 96
#define HEADROOM (64 << 10)

/* What is known of the function at an address, over some time. */
struct verdict {
	enum {
		AWAITED,
		NAMED,
		IN_DOUBT,
		NOT_LOOKED_UP,
	} state;
	struct jit_name name;
	uint64_t named_ns; /* the time of the record that gave it */
	bool timed;
	uint64_t replaced_after_ns; /* the code is known to be newer than this */
};

/* A run of samples at one address, which share a name or the lack of one. */
struct frame {
	uint32_t id;
	uint32_t version, lines; /* the site's, when it ran and when it was named */
	uint64_t first_ns, last_ns;
	struct verdict verdict;
	struct jit_snapshot code;
	struct frame *older;
};

struct site {
	uint64_t address;
	struct jit_snapshot code;
	uint32_t version; /* counts the different functions that have been seen here */
	uint32_t lines;	  /* counts the records without a time that have covered it */
	uint64_t checked_ns;
	uint64_t replaced_after_ns, replaced_by_ns;
	struct verdict verdict;
	uint64_t valid_from_ns, valid_until_ns; /* for the verdict */
	struct frame *frames;			/* newest first */
};

struct jit_sites {
	const struct jit_program *program;
	GTree *by_address;
	size_t frame_count;
	struct sp_claim
		claim; /* all that was added since the frames were last taken, or kept then */
	uint64_t now_ns, previous_ns, swept_ns, swept_address;
	int64_t lookup_budget, *reading_budget;
	bool behind, has_changes, map_was_late;
};

static int compare_addresses(const void *left, const void *right, G_GNUC_UNUSED void *unused)
{
	const uint64_t *a = left, *b = right;

	return (*a > *b) - (*a < *b);
}

static void drop_frames(struct site *site)
{
	for (struct frame *frame; (frame = site->frames); g_free(frame)) {
		site->frames = frame->older;
		jit_name_clear(&frame->verdict.name);
	}
}

static void free_site(void *data)
{
	struct site *site = data;

	drop_frames(site);
	jit_name_clear(&site->verdict.name);
	g_free(site);
}

struct jit_sites *jit_sites_new(const struct jit_program *program)
{
	struct jit_sites *sites = g_new0(struct jit_sites, 1);

	sites->program = program;
	sites->claim = sp_work_claim(SP_SHARE_GENERATED);
	sites->by_address = g_tree_new_full(compare_addresses, NULL, NULL, free_site);
	return sites;
}

void jit_sites_free(struct jit_sites *sites)
{
	g_tree_unref(sites->by_address);
	sp_claim_release(&sites->claim);
	g_free(sites);
}

/* Then the code need not be watched. */
static bool is_up_to_date(const struct jit_program *program)
{
	return program->map_promptness == JIT_MAP_IS_PROMPT && program->logs[JIT_SOURCE_MAP] &&
	       !program->logs[JIT_SOURCE_DUMP];
}

static void check_code(struct jit_sites *sites, struct site *site)
{
	const struct jit_program *program = sites->program;
	uint8_t bytes[JIT_SNAPSHOT_SIZE];

	if (site->checked_ns == sites->now_ns || is_up_to_date(program))
		return;
	if (program->read_code(program->data, bytes, sizeof(bytes), site->code.address) &&
	    jit_snapshot_update(&site->code, bytes)) {
		site->version++;
		site->replaced_after_ns = site->checked_ns;
		/* The round may have begun long before this reading. */
		site->replaced_by_ns = program->read_clock(program->data);
		site->valid_until_ns = 0;
		sites->has_changes = true;
	}
	if (!sp_work_was_refused())
		site->checked_ns = sites->now_ns;
}

static struct site *checked_site(struct jit_sites *sites, uint64_t address)
{
	struct site *site = g_tree_lookup(sites->by_address, &address);

	if (!site) {
		site = g_new0(struct site, 1);
		sp_claim_force(&sites->claim, sites->claim.bytes + sizeof(*site) + OVERHEAD);
		site->address = address;
		site->version = 1;
		jit_snapshot_init(&site->code, address);
		g_tree_insert(sites->by_address, &site->address, site);
	}
	check_code(sites, site);
	return site;
}

static size_t size_of_name(const struct jit_name *name)
{
	return name->function ? strlen(name->function) + strlen(name->file) : 0;
}

static void read_name(struct jit_sites *sites, struct jit_log *log, const struct jit_record *record,
		      uint64_t address, int64_t *budget, struct jit_name *name)
{
	jit_log_name(log, record, address, budget, name);
	if (!sp_claim_grow(&sites->claim, size_of_name(name)))
		jit_name_clear(name);
}

static void set_name(struct verdict *verdict, const struct jit_name *name,
		     const struct jit_record *record)
{
	jit_name_set(&verdict->name, name);
	verdict->state = name->function ? NAMED : IN_DOUBT;
	verdict->named_ns = record->time_ns;
	verdict->timed = record->timed;
}

static bool is_outdated(const struct verdict *verdict, uint64_t record_ns)
{
	return verdict->replaced_after_ns >= record_ns;
}

/* A record that comes while its code is still in place names the samples that found no record. */
static bool awaits(const struct site *site, const struct frame *frame)
{
	return frame->verdict.state == AWAITED && frame->version == site->version;
}

static void apply_timed(const struct site *site, struct frame *frame,
			const struct jit_record *record, const struct jit_name *name)
{
	struct verdict *verdict = &frame->verdict;

	if (verdict->timed && verdict->named_ns > record->time_ns)
		return;
	if (record->time_ns <= frame->first_ns || awaits(site, frame)) {
		set_name(verdict, name, record);
		jit_snapshot_confine(&frame->code, record->start, record->end);
	} else if (record->time_ns <= frame->last_ns && !jit_name_equal(&verdict->name, name)) {
		verdict->state = IN_DOUBT;
	}
}

static bool may_lag(const struct jit_sites *sites)
{
	const struct jit_program *program = sites->program;

	if (!program->logs[JIT_SOURCE_MAP])
		return !program->logs[JIT_SOURCE_ITT];
	return program->map_promptness != JIT_MAP_IS_PROMPT &&
	       (program->map_promptness != JIT_MAP_SEEMS_PROMPT || sites->map_was_late);
}

static void apply_untimed(struct jit_sites *sites, const struct site *site, struct frame *frame,
			  const struct jit_record *record, const struct jit_name *name, bool prompt)
{
	struct verdict *verdict = &frame->verdict;
	bool is_backlog = record->time_ns <= frame->first_ns;
	bool came_together =
		verdict->named_ns == record->time_ns && frame->version == site->version;

	if (verdict->timed || verdict->state == IN_DOUBT || is_outdated(verdict, record->time_ns))
		return;
	if (is_backlog || awaits(site, frame) || (came_together && site->lines <= site->version)) {
		sites->map_was_late |= !is_backlog && !sites->behind;
		set_name(verdict, name, record);
		frame->lines = site->lines;
	} else if (verdict->state != NAMED) {
		return;
	} else if (jit_name_equal(&verdict->name, name) || (prompt && !came_together)) {
		frame->lines++;
	} else if (site->lines - frame->lines > site->version - frame->version) {
		/* More functions have followed than changes were seen, so one may have run then. */
		verdict->state = IN_DOUBT;
	}
}

/* A function that takes another's place may run at none of its sites, so the entry is one too. */
static struct site *entry_site(struct jit_sites *sites, const struct jit_record *record)
{
	struct site *entry = checked_site(sites, record->start);

	jit_snapshot_confine(&entry->code, record->start, record->end);
	return entry;
}

static struct site *next_site(const struct jit_sites *sites, const struct site *site)
{
	return tree_first_after(sites->by_address, site->address);
}

static void apply_record(void *data, struct jit_log *log, const struct jit_record *record)
{
	struct jit_sites *sites = data;
	int64_t *budget = sites->reading_budget;
	struct site *site = tree_first_from(sites->by_address, record->start);
	bool prompt = log == sites->program->logs[JIT_SOURCE_ITT] || !may_lag(sites);

	if (!site || site->address >= record->end)
		return;
	entry_site(sites, record);
	for (site = tree_first_from(sites->by_address, record->start); site;
	     site = next_site(sites, site)) {
		g_auto(jit_name) name = { 0 };

		if (site->address >= record->end)
			break;
		*budget -= VISIT_COST;
		check_code(sites, site);
		site->lines += !record->timed;
		site->valid_until_ns = 0;
		sites->has_changes |= site->verdict.state == NAMED;
		if (site->frames)
			read_name(sites, log, record, site->address, budget, &name);
		for (struct frame *frame = site->frames; frame; frame = frame->older, --*budget) {
			if (record->timed)
				apply_timed(site, frame, record, &name);
			else
				apply_untimed(sites, site, frame, record, &name, prompt);
		}
	}
}

static void sweep(struct jit_sites *sites)
{
	struct site *site = tree_first_from(sites->by_address, sites->swept_address);

	sites->swept_ns = sites->now_ns;
	for (int i = 0; site && i < SWEEP_SITES; i++, site = next_site(sites, site)) {
		if (site->frames && site->frames->version == site->version)
			check_code(sites, site);
	}
	sites->swept_address = site ? site->address : 0;
}

void jit_sites_begin_round(struct jit_sites *sites, uint64_t now_ns, int64_t *budget)
{
	struct jit_log *const *logs = sites->program->logs;
	bool behind = false;

	sites->previous_ns = sites->now_ns;
	sites->now_ns = now_ns;
	sites->lookup_budget = LOOKUP_BUDGET;
	sites->reading_budget = budget;
	for (size_t i = 0; i < JIT_SOURCE_COUNT; i++) {
		if (!logs[i])
			continue;
		jit_log_read(logs[i], now_ns, budget, apply_record, sites);
		behind |= jit_log_state(logs[i])->behind;
	}
	sites->behind = behind;
	if (now_ns - sites->swept_ns >= SWEEP_INTERVAL_NS && may_lag(sites))
		sweep(sites);
}

static void judge(struct jit_sites *sites, struct site *site, struct jit_log *log,
		  const struct jit_match *match)
{
	const struct jit_record *record = match->before.end ? &match->before : &match->after;
	struct site *entry = entry_site(sites, record);
	struct verdict *verdict = &site->verdict;
	g_auto(jit_name) name = { 0 };

	jit_snapshot_confine(&site->code, record->start, record->end);
	entry->lines = MAX(entry->lines, !record->timed);
	if (!site->lines) {
		site->lines = entry->lines;
		site->version = site->frames ? site->version : MAX(site->version, entry->version);
	}
	site->valid_from_ns = match->before.time_ns;
	if (match->after.end)
		site->valid_until_ns = match->after.time_ns;
	verdict->replaced_after_ns = MAX(site->replaced_after_ns, entry->replaced_after_ns);

	if (match->after.end && !match->after.timed &&
	    match->after_count + !!match->before.end > 1) {
		verdict->state = IN_DOUBT;
	} else if (record->timed || !is_outdated(verdict, record->time_ns)) {
		read_name(sites, log, record, site->address, &sites->lookup_budget, &name);
		set_name(verdict, &name, record);
	}
}

static void look_up(struct jit_sites *sites, struct site *site, uint64_t time_ns)
{
	struct jit_log *const *logs = sites->program->logs;
	struct jit_match match;

	jit_name_clear(&site->verdict.name);
	site->verdict = (struct verdict){ .replaced_after_ns = site->replaced_after_ns };
	site->valid_from_ns = 0;
	site->valid_until_ns = UINT64_MAX;
	for (size_t i = 0; i < JIT_SOURCE_COUNT; i++) {
		if (!logs[i])
			continue;
		if (!jit_log_find(logs[i], site->address, time_ns, &sites->lookup_budget, &match)) {
			site->verdict.state = NOT_LOOKED_UP;
			site->valid_until_ns = sites->now_ns;
			return;
		}
		if (match.before.end || match.after.end) {
			judge(sites, site, logs[i], &match);
			return;
		}
	}
}

static bool can_go_on(const struct jit_sites *sites, const struct site *site,
		      const struct verdict *verdict, uint64_t time_ns)
{
	const struct frame *frame = site->frames;

	if (frame->verdict.state != verdict->state)
		return false;
	if (verdict->state == IN_DOUBT && !sites->program->logs[JIT_SOURCE_DUMP])
		return true;
	if (frame->version != site->version ||
	    !jit_name_equal(&frame->verdict.name, &verdict->name))
		return false;
	/* Records that are still unread belong to particular rounds. */
	if (sites->behind && frame->first_ns <= sites->previous_ns)
		return false;
	if (!sites->program->logs[JIT_SOURCE_DUMP])
		return verdict->state != NAMED || frame->lines == site->lines;
	/* Until the change was seen, only a record's time can tell the old code from the new. */
	if (frame->first_ns < site->replaced_by_ns)
		return frame->first_ns == time_ns;
	return time_ns - frame->first_ns < SLICE_NS || sites->frame_count > MAX_SLICED_FRAMES;
}

uint32_t jit_sites_frame(struct jit_sites *sites, uint64_t address, uint64_t time_ns)
{
	const struct jit_program *program = sites->program;
	struct verdict verdict;
	struct frame *frame;
	struct site *site;

	if (!sp_claim_fits(&sites->claim, sites->claim.bytes + sizeof(*site) + sizeof(*frame)))
		return sp_work_refuse();
	site = checked_site(sites, address);
	if (time_ns < site->valid_from_ns || time_ns >= site->valid_until_ns)
		look_up(sites, site, time_ns);
	if (sp_work_was_refused() || (!site->frames && !sp_work_take_address())) {
		site->valid_until_ns = 0;
		return 0;
	}
	verdict = site->verdict;
	if (time_ns < site->replaced_by_ns && !program->logs[JIT_SOURCE_DUMP])
		verdict = (struct verdict){ .state = IN_DOUBT };

	if (!site->frames || !can_go_on(sites, site, &verdict, time_ns)) {
		frame = g_new(struct frame, 1);
		*frame = (struct frame){ program->new_frame(program->data, address),
					 site->version,
					 site->lines,
					 time_ns,
					 time_ns,
					 verdict,
					 site->code,
					 site->frames };
		frame->verdict.name = (struct jit_name){ 0 };
		jit_name_set(&frame->verdict.name, &verdict.name);
		site->frames = frame;
		sites->frame_count++;
		sp_claim_force(&sites->claim, sites->claim.bytes + sizeof(*frame) + OVERHEAD);
	}
	frame = site->frames;
	frame->first_ns = MIN(frame->first_ns, time_ns);
	frame->last_ns = MAX(frame->last_ns, time_ns);
	return frame->id;
}

bool jit_sites_take_changes(struct jit_sites *sites)
{
	bool had_changes = sites->has_changes;

	sites->has_changes = false;
	return had_changes;
}

bool jit_sites_are_full(const struct jit_sites *sites)
{
	size_t bytes = sites->claim.bytes;

	return bytes > HEADROOM && !sp_claim_fits(&sites->claim, bytes + bytes / 8 + HEADROOM);
}

static bool has_ended(const struct jit_program *program, const struct site *site)
{
	uint8_t byte;

	return !program->read_code(program->data, &byte, 1, site->address) &&
	       !sp_work_was_refused();
}

static bool differs_from_dump(const struct jit_log *dump, const struct site *site,
			      const struct frame *frame)
{
	uint64_t position = frame->verdict.name.code_position;
	const struct jit_snapshot *ran = &frame->code;
	struct jit_snapshot dumped = *ran;

	return position &&
	       memcmp(ran->bytes, (uint8_t[JIT_SNAPSHOT_SIZE]){ 0 }, JIT_SNAPSHOT_SIZE) != 0 &&
	       jit_log_copy(dump, position + ran->address + ran->first - site->address,
			    dumped.bytes + ran->first, ran->end - ran->first) &&
	       jit_snapshot_update(&dumped, ran->bytes);
}

/* Whether a record that has not been written out yet could still change the frame's name. */
static bool is_unsettled(const struct jit_sites *sites, const struct site *site,
			 const struct frame *frame)
{
	const struct jit_program *program = sites->program;
	const struct jit_log *dump = program->logs[JIT_SOURCE_DUMP];
	const struct verdict *verdict = &frame->verdict;

	if (!verdict->timed)
		return frame->lines < frame->version && may_lag(sites) &&
		       program->map_promptness != JIT_MAP_IS_SNAPSHOT && !has_ended(program, site);
	if (jit_log_state(dump)->latest_ns > frame->last_ns)
		return false;
	return is_outdated(verdict, verdict->named_ns) ||
	       (differs_from_dump(dump, site, frame) && !has_ended(program, site));
}

struct jit_losses jit_sites_take_frames(struct jit_sites *sites, jit_frame_fn *on_named, void *data)
{
	struct jit_losses losses = { 0 };
	size_t kept = 0;

	for (struct site *site = tree_first_from(sites->by_address, 0); site;
	     site = next_site(sites, site)) {
		for (const struct frame *frame = site->frames; frame; frame = frame->older) {
			const struct verdict *verdict = &frame->verdict;

			if (verdict->state == NOT_LOOKED_UP || sites->behind)
				losses.not_looked_up++;
			else if (verdict->state == NAMED && !is_unsettled(sites, site, frame))
				on_named(data, frame->id, site->address, &verdict->name);
			else if (verdict->state != AWAITED || site->version > 1)
				losses.in_doubt++;
		}
		drop_frames(site);
		kept += sizeof(*site) + OVERHEAD + size_of_name(&site->verdict.name);
	}
	sp_claim_force(&sites->claim, kept);
	if (g_tree_nnodes(sites->by_address) > MAX_KEPT_SITES ||
	    !sp_claim_fits(&sites->claim, 2 * kept)) {
		g_tree_remove_all(sites->by_address);
		sp_claim_release(&sites->claim);
	}
	sites->frame_count = 0;
	return losses;
}
