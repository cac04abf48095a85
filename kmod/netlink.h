/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef STACKPULSE_NETLINK_H
#define STACKPULSE_NETLINK_H

#include <net/genetlink.h>

struct sp_capture;
struct sp_identity;

int sp_netlink_register(void);
void sp_netlink_unregister(void);

static inline int sp_refuse(struct genl_info *info, int err, const char *reason)
{
	info->extack->_msg = reason;
	return err;
}

static inline u32 sp_optional_u32(const struct genl_info *info, int type, u32 absent)
{
	return info->attrs[type] ? nla_get_u32(info->attrs[type]) : absent;
}

/* Parses a nest, which the policy has vetted, and demands all attributes from @first to @end. */
bool sp_parse_whole_nest(struct nlattr **attrs, int first, int end, const struct nlattr *nest);

/* Gives @err, from a request about a member, its message. */
int sp_explain_process_error(struct genl_info *info, int err);

/* These return -EMSGSIZE, with @message unchanged or to be cancelled, if it has no room. */
int sp_netlink_put_process(struct sk_buff *message, const struct sp_identity *identity);
int sp_netlink_put_capture(struct sk_buff *message, struct sp_capture *capture);

#endif
