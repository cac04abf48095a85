// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* perf's names for events. */
#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "event.h"

#define COUNT(array) (sizeof(array) / sizeof(*(array)))
#define HARDWARE(name) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##name
#define SOFTWARE(name) PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##name
#define RAW_DIGITS 16

static const struct named_event {
	uint32_t type;
	uint64_t config;
	const char *name;
	const char *alias;
} events[] = {
	{ HARDWARE(CPU_CYCLES), "cycles", "cpu-cycles" },
	{ HARDWARE(INSTRUCTIONS), "instructions", NULL },
	{ HARDWARE(CACHE_REFERENCES), "cache-references", NULL },
	{ HARDWARE(CACHE_MISSES), "cache-misses", NULL },
	{ HARDWARE(BRANCH_INSTRUCTIONS), "branches", "branch-instructions" },
	{ HARDWARE(BRANCH_MISSES), "branch-misses", NULL },
	{ HARDWARE(BUS_CYCLES), "bus-cycles", NULL },
	{ HARDWARE(STALLED_CYCLES_FRONTEND), "stalled-cycles-frontend", "idle-cycles-frontend" },
	{ HARDWARE(STALLED_CYCLES_BACKEND), "stalled-cycles-backend", "idle-cycles-backend" },
	{ HARDWARE(REF_CPU_CYCLES), "ref-cycles", NULL },
	/* Only targets are sampled, so the two clocks are one. */
	{ SOFTWARE(CPU_CLOCK), "cpu-clock", "task-clock" },
	{ SOFTWARE(PAGE_FAULTS), "page-faults", "faults" },
	{ SOFTWARE(PAGE_FAULTS_MIN), "minor-faults", NULL },
	{ SOFTWARE(PAGE_FAULTS_MAJ), "major-faults", NULL },
	{ SOFTWARE(CONTEXT_SWITCHES), "context-switches", "cs" },
	{ SOFTWARE(CPU_MIGRATIONS), "cpu-migrations", "migrations" },
	{ SOFTWARE(ALIGNMENT_FAULTS), "alignment-faults", NULL },
	{ SOFTWARE(EMULATION_FAULTS), "emulation-faults", NULL },
};

/* In the order of perf's numbers: a cache, then an operation with each of its two results. */
static const char *const caches[] = { "L1-dcache", "L1-icache", "LLC", "dTLB",
				      "iTLB",	   "branch",	"node" };
static const char *const accesses[] = { "loads",	"load-misses", "stores",
					"store-misses", "prefetches",  "prefetch-misses" };

static const char *const modifiers[] = {
	[0] = "",
	[STACKPULSE_EVENT_NO_KERNEL] = ":u",
	[STACKPULSE_EVENT_NO_USER] = ":k",
};

bool sp_event_at(size_t index, struct sp_event *event)
{
	size_t cache = (index - COUNT(events)) / COUNT(accesses);
	size_t access = (index - COUNT(events)) % COUNT(accesses);

	if (index < COUNT(events)) {
		*event = (struct sp_event){ .type = events[index].type,
					    .config = events[index].config };
		snprintf(event->name, sizeof(event->name), "%s", events[index].name);
	} else if (cache < COUNT(caches)) {
		*event = (struct sp_event){ .type = PERF_TYPE_HW_CACHE,
					    .config = cache | access / 2 << 8 | access % 2 << 16 };
		snprintf(event->name, sizeof(event->name), "%s-%s", caches[cache],
			 accesses[access]);
	}
	return index < COUNT(events) || cache < COUNT(caches);
}

void sp_event_name(struct sp_event *event)
{
	const char *modifier = event->flags < COUNT(modifiers) ? modifiers[event->flags] : "";
	struct sp_event named;

	for (size_t i = 0; sp_event_at(i, &named); i++) {
		if (named.type == event->type && named.config == event->config) {
			snprintf(event->name, sizeof(event->name), "%.40s%s", named.name, modifier);
			return;
		}
	}
	if (event->type == PERF_TYPE_SOFTWARE && event->config == PERF_COUNT_SW_DUMMY)
		snprintf(event->name, sizeof(event->name), "probes");
	else
		snprintf(event->name, sizeof(event->name), "r%" PRIx64 "%s", event->config,
			 modifier);
}

static bool is_word(const char *text, size_t length, const char *word)
{
	return word && strlen(word) == length && !strncasecmp(text, word, length);
}

static bool parse_base(const char *text, size_t length, struct sp_event *event)
{
	size_t prefix = strncasecmp(text, "r0x", 3) ? 1 : 3;

	for (size_t i = 0; sp_event_at(i, event); i++)
		if (is_word(text, length, event->name) ||
		    (i < COUNT(events) && is_word(text, length, events[i].alias)))
			return true;
	if (tolower((unsigned char)*text) != 'r' || length <= prefix ||
	    length - prefix > RAW_DIGITS ||
	    strspn(text + prefix, "0123456789abcdefABCDEF") != length - prefix)
		return false;
	*event = (struct sp_event){ .type = PERF_TYPE_RAW,
				    .config = strtoull(text + prefix, NULL, 16) };
	return true;
}

bool sp_event_parse(const char *text, struct sp_event *event)
{
	size_t length = strcspn(text, ":");
	const char *levels = text + length + (text[length] == ':');

	if (!parse_base(text, length, event) || levels[strspn(levels, "ukUK")])
		return false;
	if (*levels && !strpbrk(levels, "kK"))
		event->flags = STACKPULSE_EVENT_NO_KERNEL;
	if (*levels && !strpbrk(levels, "uU"))
		event->flags = STACKPULSE_EVENT_NO_USER;
	sp_event_name(event);
	return true;
}
