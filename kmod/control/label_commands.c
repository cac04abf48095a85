// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The commands that register label sources and recipes. */
#include <linux/file.h>

#include "arch/arch.h"
#include "capture.h"
#include "label_commands.h"
#include "read/recipes.h"

static const struct nla_policy source_policy[__STACKPULSE_SOURCE_A_END] = {
	[STACKPULSE_SOURCE_A_FORMAT] = NLA_POLICY_RANGE(NLA_U32, STACKPULSE_FORMAT_CUSTOM_LABELS_V0,
							STACKPULSE_FORMAT_GO_SLICE),
	[STACKPULSE_SOURCE_A_ACCESS] =
		NLA_POLICY_RANGE(NLA_U32, STACKPULSE_ACCESS_STATIC_TLS, STACKPULSE_ACCESS_REGISTER),
	[STACKPULSE_SOURCE_A_OFFSET] = { .type = NLA_S64 },
	[STACKPULSE_SOURCE_A_MODULE] = { .type = NLA_U32 },
	[STACKPULSE_SOURCE_A_GENERATION] = { .type = NLA_U64 },
	[STACKPULSE_SOURCE_A_GUARD_ADDRESS] = { .type = NLA_U64 },
	[STACKPULSE_SOURCE_A_GUARD_VALUE] = { .type = NLA_U64 },
	[STACKPULSE_SOURCE_A_GO_CURG] = { .type = NLA_U16 },
	[STACKPULSE_SOURCE_A_GO_LABELS] = { .type = NLA_U16 },
	[STACKPULSE_SOURCE_A_GO_SCHED_BP] = { .type = NLA_U16 },
};

const struct nla_policy sp_labels_policy[STACKPULSE_A_LABEL_TAG + 1] = {
	[STACKPULSE_A_CAPTURE] = { .type = NLA_S32 },
	[STACKPULSE_A_PROCESS] = NLA_POLICY_NESTED(sp_process_policy),
	[STACKPULSE_A_LABEL_SOURCES] = NLA_POLICY_NESTED_ARRAY(source_policy),
	[STACKPULSE_A_LABEL_TAG] = { .type = NLA_U64 },
};

const struct nla_policy sp_executable_labels_policy[STACKPULSE_A_FILE + 1] = {
	[STACKPULSE_A_CAPTURE] = { .type = NLA_S32 },
	[STACKPULSE_A_LABEL_SOURCES] = NLA_POLICY_NESTED_ARRAY(source_policy),
	[STACKPULSE_A_LABEL_TAG] = { .type = NLA_U64 },
	[STACKPULSE_A_FILE] = { .type = NLA_S32 },
};

const struct nla_policy sp_recipes_policy[STACKPULSE_A_RECIPES + 1] = {
	[STACKPULSE_A_CAPTURE] = { .type = NLA_S32 },
	[STACKPULSE_A_PROCESS] = NLA_POLICY_NESTED(sp_process_policy),
	[STACKPULSE_A_LABEL_TAG] = { .type = NLA_U64 },
	[STACKPULSE_A_RECIPES] = { .type = NLA_BINARY },
};

static u64 u64_or_zero(const struct nlattr *attr)
{
	return attr ? nla_get_u64(attr) : 0;
}

static int parse_access(struct genl_info *info, struct nlattr **attrs,
			struct sp_label_source *source)
{
	struct stackpulse_root *root = &source->root;

	switch (root->access) {
	case STACKPULSE_ACCESS_GLIBC_DTV:
	case STACKPULSE_ACCESS_MUSL_DTV:
		if (attrs[STACKPULSE_SOURCE_A_MODULE])
			root->module = nla_get_u32(attrs[STACKPULSE_SOURCE_A_MODULE]);
		if (!root->module)
			return sp_refuse(info, -EINVAL, "a DTV source needs a module id from 1");
		root->generation = u64_or_zero(attrs[STACKPULSE_SOURCE_A_GENERATION]);
		return 0;
	case STACKPULSE_ACCESS_REGISTER:
		if (root->offset < 0 || root->offset >= SP_ARCH_REGISTERS)
			return sp_refuse(info, -ERANGE, "this architecture has no such register");
		if (source->format == STACKPULSE_FORMAT_CUSTOM_LABELS_V0)
			return sp_refuse(info, -EINVAL, "a register cannot hold a v0 label set");
		return 0;
	default:
		return 0;
	}
}

static int parse_source(struct genl_info *info, const struct nlattr *nest,
			struct sp_label_source *source)
{
	struct nlattr *attrs[__STACKPULSE_SOURCE_A_END];

	if (nla_parse_deprecated(attrs, ARRAY_SIZE(attrs) - 1, nla_data(nest), nla_len(nest), NULL,
				 NULL) ||
	    !attrs[STACKPULSE_SOURCE_A_FORMAT] || !attrs[STACKPULSE_SOURCE_A_ACCESS] ||
	    !attrs[STACKPULSE_SOURCE_A_OFFSET])
		return sp_refuse(info, -EINVAL, "a source needs a format, access and offset");
	*source = (struct sp_label_source){
		.format = nla_get_u32(attrs[STACKPULSE_SOURCE_A_FORMAT]),
		.root.access = nla_get_u32(attrs[STACKPULSE_SOURCE_A_ACCESS]),
		.root.offset = nla_get_s64(attrs[STACKPULSE_SOURCE_A_OFFSET]),
		.root.guard_address = u64_or_zero(attrs[STACKPULSE_SOURCE_A_GUARD_ADDRESS]),
		.root.guard_value = u64_or_zero(attrs[STACKPULSE_SOURCE_A_GUARD_VALUE]),
	};
	if (!source->root.guard_address != !attrs[STACKPULSE_SOURCE_A_GUARD_VALUE])
		return sp_refuse(info, -EINVAL, "a guard needs both an address and a value");
	if (source->format == STACKPULSE_FORMAT_GO_MAP ||
	    source->format == STACKPULSE_FORMAT_GO_SLICE) {
		if (!attrs[STACKPULSE_SOURCE_A_GO_CURG] || !attrs[STACKPULSE_SOURCE_A_GO_LABELS] ||
		    !attrs[STACKPULSE_SOURCE_A_GO_SCHED_BP])
			return sp_refuse(info, -EINVAL, "a Go source needs its three offsets");
		source->go_curg = nla_get_u16(attrs[STACKPULSE_SOURCE_A_GO_CURG]);
		source->go_labels = nla_get_u16(attrs[STACKPULSE_SOURCE_A_GO_LABELS]);
		source->go_sched_bp = nla_get_u16(attrs[STACKPULSE_SOURCE_A_GO_SCHED_BP]);
	}
	return parse_access(info, attrs, source);
}

static int parse_sources(struct genl_info *info, struct sp_label_sources *sources)
{
	struct nlattr *nest;
	int left, err;

	sources->tag = u64_or_zero(info->attrs[STACKPULSE_A_LABEL_TAG]);
	if (!info->attrs[STACKPULSE_A_LABEL_SOURCES])
		return 0;
	nla_for_each_nested(nest, info->attrs[STACKPULSE_A_LABEL_SOURCES], left) {
		if (sources->count == STACKPULSE_MAX_LABEL_SOURCES)
			return sp_refuse(info, -E2BIG, "a process has at most 4 label sources");
		err = parse_source(info, nest, &sources->source[sources->count++]);
		if (err)
			return err;
	}
	return 0;
}

int sp_netlink_set_labels(struct sp_capture *capture, struct genl_info *info)
{
	struct sp_label_sources sources = {};
	struct sp_identity identity;
	int err = sp_parse_identity(info, &identity) ?: parse_sources(info, &sources);

	if (err)
		return err;
	return sp_explain_process_error(
		info, sp_targets_set_labels(&capture->targets, &identity, &sources));
}

int sp_netlink_set_executable_labels(struct sp_capture *capture, struct genl_info *info)
{
	struct sp_label_sources sources = {};
	struct file *file;
	int err = parse_sources(info, &sources);

	if (err)
		return err;
	file = fget(sp_optional_u32(info, STACKPULSE_A_FILE, U32_MAX));
	if (!file)
		return sp_refuse(info, -EBADF, "a descriptor of the executable is required");
	if (S_ISREG(file_inode(file)->i_mode))
		sp_executables_set(&capture->targets.executables, file, &sources);
	else
		err = sp_refuse(info, -EINVAL, "the executable must be a regular file");
	fput(file);
	return err;
}

int sp_netlink_set_recipes(struct sp_capture *capture, struct genl_info *info)
{
	const struct nlattr *array = info->attrs[STACKPULSE_A_RECIPES];
	enum sp_recipe_set set = info->genlhdr->cmd == STACKPULSE_CMD_SET_STACK_RECIPES
					 ? SP_STACK_RECIPES
					 : SP_PLAIN_RECIPES;
	struct sp_recipes *recipes = NULL;
	struct sp_identity identity;
	const char *problem;
	int err = sp_parse_identity(info, &identity);

	if (err)
		return err;
	if (array && nla_len(array)) {
		recipes = sp_recipes_create(set, nla_data(array), nla_len(array),
					    u64_or_zero(info->attrs[STACKPULSE_A_LABEL_TAG]),
					    &problem);
		if (IS_ERR(recipes))
			return sp_refuse(info, PTR_ERR(recipes), problem);
	}
	err = sp_targets_set_recipes(&capture->targets, &identity, set, recipes);
	sp_recipes_put(recipes);
	return sp_explain_process_error(info, err);
}
