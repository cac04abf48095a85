// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "record/rules.h"

#include "unwind/range.h"

#define NEVER_SENT UINT32_MAX

void rules_init(struct rules *rules)
{
	*rules = (struct rules){ g_array_new(FALSE, FALSE, sizeof(struct stackpulse_range)), 0, 0 };
}

void rules_clear(struct rules *rules)
{
	g_array_unref(rules->waiting);
}

static void note_site(struct rules *rules, struct unwind_site *site, bool again)
{
	struct stackpulse_range range;

	site->sending = unwind_site_is_plain(site) ? rules->sendings + 1 : NEVER_SENT;
	if (site->sending == NEVER_SENT || !unwind_site_range(site, again, &range))
		return;
	range.file = site->file->number;
	g_array_append_val(rules->waiting, range);
}

static bool was_sent(const struct rules *rules, const struct unwind_site *site)
{
	return site->sending && site->sending <= rules->sendings;
}

void rules_note(struct rules *rules, const struct stackpulse_sample_record *record,
		struct unwind_site **sites, size_t count, enum unwind_end end)
{
	bool evicted;

	/* The last step led nowhere, unless to memory that only the module can read. */
	if (count && sites[count - 1]->rule.kind != RULE_ROOT && end != UNWIND_NOT_COPIED &&
	    end != UNWIND_OTHER_STACK)
		count--;
	evicted = count && record->walk_end == STACKPULSE_WALK_NO_RULE &&
		  was_sent(rules, sites[0]) && record->header.time > rules->sent_ns;
	/* Nearly always, the module has been told of them all. */
	while (!evicted && count && sites[count - 1]->sending)
		count--;
	for (size_t i = 0; i < count; i++)
		if (!sites[i]->sending || (evicted && was_sent(rules, sites[i])))
			note_site(rules, sites[i], evicted);
}

void rules_send(struct rules *rules, struct stackpulse *capture)
{
	if (rules->waiting->len) {
		stackpulse_add_rules(capture, (void *)rules->waiting->data, rules->waiting->len,
				     NULL);
		g_array_set_size(rules->waiting, 0);
		rules->sent_ns = stackpulse_now(capture);
	}
	rules->sendings++;
}
