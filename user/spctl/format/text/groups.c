// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The groups' totals, without their stacks. */
#include "columns.h"
#include "format/json/tables.h"

static void write_groups(const struct profile *profile, FILE *out)
{
	print_heading(profile, "", out);
	if (!profile->groups->len)
		return;
	fputc('\n', out);
	print_styled(profile, STYLE_TITLE, out, "%*s%*s  Group", AMOUNT_COLUMNS,
		     unit_of(profile)->title, SHARE_COLUMNS, "Share");
	fputc('\n', out);
	print_group_list(profile, NULL, NULL, out);
}

static void write_groups_json(const struct profile *profile, FILE *out)
{
	json_write_groups(profile, NULL, NULL, out);
}

const struct format format_groups = {
	.name = "groups",
	.summary = "the total of each group alone",
	.shows_caveats = true,
	.needs = NEEDS_NO_ROWS | NEEDS_NO_STACKS,
	.views = VIEW_TERMINAL | VIEW_MIN_PERCENT,
	.prepare = query_default_group,
	.write = write_groups,
	.write_json = write_groups_json,
};
