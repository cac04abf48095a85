// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The netlink commands that register label sources and recipes. */
#include "common/variables.h"
#include "lib/discover/label_source.h"
#include "request.h"

static void put_source(struct nl_msg *message, const struct sp_label_source *source, bool guarded)
{
	nla_put_u32(message, STACKPULSE_SOURCE_A_FORMAT, source->format);
	nla_put_u32(message, STACKPULSE_SOURCE_A_ACCESS, source->access);
	nla_put_s64(message, STACKPULSE_SOURCE_A_OFFSET, source->offset);
	if (source->module) {
		nla_put_u32(message, STACKPULSE_SOURCE_A_MODULE, source->module);
		nla_put_u64(message, STACKPULSE_SOURCE_A_GENERATION, source->generation);
	}
	if (guarded && source->guard_address) {
		nla_put_u64(message, STACKPULSE_SOURCE_A_GUARD_ADDRESS, source->guard_address);
		nla_put_u64(message, STACKPULSE_SOURCE_A_GUARD_VALUE, source->guard_value);
	}
	if (source->go_curg) {
		nla_put_u16(message, STACKPULSE_SOURCE_A_GO_CURG, source->go_curg);
		nla_put_u16(message, STACKPULSE_SOURCE_A_GO_LABELS, source->go_labels);
		nla_put_u16(message, STACKPULSE_SOURCE_A_GO_SCHED_BP, source->go_sched_bp);
	}
}

static void put_sources(struct nl_msg *message, const struct sp_label_sources *sources,
			uint64_t tag, bool guarded)
{
	struct nlattr *list = sp_nest_start(message, STACKPULSE_A_LABEL_SOURCES);

	for (unsigned int i = 0; i < sources->count; i++) {
		struct nlattr *nest = sp_nest_start(message, (int)i + 1);

		put_source(message, &sources->source[i], guarded);
		nla_nest_end(message, nest);
	}
	nla_nest_end(message, list);
	nla_put_u64(message, STACKPULSE_A_LABEL_TAG, tag);
}

int sp_control_set_labels(void *control, const struct sp_identity *identity,
			  const struct sp_label_sources *sources, uint64_t tag)
{
	struct nl_msg *message = sp_request_begin(control, STACKPULSE_CMD_SET_LABELS);

	sp_request_put_identity(message, identity);
	put_sources(message, sources, tag, true);
	return sp_request_send(control, "register labels", NULL, NULL, NULL);
}

/* Guards are left out, since addresses will differ. */
int sp_control_set_executable_labels(void *control, int fd, const struct sp_label_sources *sources,
				     uint64_t tag)
{
	struct nl_msg *message = sp_request_begin(control, STACKPULSE_CMD_SET_EXECUTABLE_LABELS);

	nla_put_s32(message, STACKPULSE_A_FILE, fd);
	put_sources(message, sources, tag, false);
	return sp_request_send(control, "register an executable's labels", NULL, NULL, NULL);
}

static int send_recipes(void *control, enum stackpulse_command command,
			const struct sp_identity *identity, const struct sp_recipes *recipes,
			uint64_t tag)
{
	struct nl_msg *message = sp_request_begin(control, command);

	sp_request_put_identity(message, identity);
	nla_put(message, STACKPULSE_A_RECIPES, (int)(recipes->count * sizeof(*recipes->recipe)),
		recipes->recipe);
	nla_put_u64(message, STACKPULSE_A_LABEL_TAG, tag);
	return sp_request_send(control, "register recipes", NULL, NULL, NULL);
}

int sp_control_set_recipes(void *control, const struct sp_identity *identity,
			   const struct sp_recipes *recipes, uint64_t tag)
{
	return send_recipes(control, STACKPULSE_CMD_SET_RECIPES, identity, recipes, tag);
}

int sp_control_set_stack_recipes(void *control, const struct sp_identity *identity,
				 const struct sp_recipes *recipes)
{
	return send_recipes(control, STACKPULSE_CMD_SET_STACK_RECIPES, identity, recipes, 0);
}
