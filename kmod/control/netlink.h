/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef STACKPULSE_NETLINK_H
#define STACKPULSE_NETLINK_H

#include <net/genetlink.h>
#include <stackpulse/abi.h>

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

extern const struct nla_policy sp_process_policy[__STACKPULSE_PROCESS_A_END];
int sp_parse_identity(struct genl_info *info, struct sp_identity *identity);

/* Gives @err, from a request about a member, its message. */
int sp_explain_process_error(struct genl_info *info, int err);

extern const struct nla_policy sp_configure_policy[__STACKPULSE_A_END];
int sp_netlink_configure(struct sp_capture *capture, struct genl_info *info);

extern const struct nla_policy sp_pid_policy[__STACKPULSE_A_END];
extern const struct nla_policy sp_attach_policy[__STACKPULSE_A_END];
extern const struct nla_policy sp_name_policy[__STACKPULSE_A_END];
extern const struct nla_policy sp_list_policy[__STACKPULSE_A_END];
int sp_netlink_attach(struct sp_capture *capture, struct genl_info *info);
int sp_netlink_detach(struct sp_capture *capture, struct genl_info *info);

extern const struct nla_policy sp_rules_policy[__STACKPULSE_A_END];
extern const struct nla_policy sp_mappings_policy[__STACKPULSE_A_END];
int sp_netlink_add_rules(struct sp_capture *capture, struct genl_info *info);
int sp_netlink_set_mappings(struct sp_capture *capture, struct genl_info *info);

extern const struct nla_policy sp_add_probe_policy[__STACKPULSE_A_END];
extern const struct nla_policy sp_remove_probe_policy[__STACKPULSE_A_END];
extern const struct nla_policy sp_switch_probe_policy[__STACKPULSE_A_END];
extern const struct nla_policy sp_gate_policy[__STACKPULSE_A_END];
int sp_netlink_add_probe(struct sp_capture *capture, struct genl_info *info);

/* These add their answer to @reply. */
int sp_netlink_change_probe(struct sp_capture *capture, struct genl_info *info,
			    struct sk_buff *reply);
int sp_netlink_set_gate(struct sp_capture *capture, struct genl_info *info, struct sk_buff *reply);
int sp_netlink_attach_name(struct sp_capture *capture, struct genl_info *info,
			   struct sk_buff *reply);
int sp_netlink_describe_process(struct sp_capture *capture, struct genl_info *info,
				struct sk_buff *reply);
int sp_netlink_describe_processes(struct sp_capture *capture, struct genl_info *info,
				  struct sk_buff *reply);

/* These return -EMSGSIZE, with @message unchanged or to be cancelled, if it has no room. */
int sp_netlink_put_process(struct sk_buff *message, const struct sp_identity *identity);
int sp_netlink_put_capture(struct sk_buff *message, struct sp_capture *capture);
/* Puts the target at or after @position, and moves that past it. ENOENT: there is none. */
int sp_netlink_put_next_target(struct sk_buff *message, struct sp_capture *capture, u32 *position);

#endif
