/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef STACKPULSE_NETLINK_H
#define STACKPULSE_NETLINK_H

#include <net/genetlink.h>

struct sp_capture;
struct sp_identity;

int sp_netlink_register(void);
void sp_netlink_unregister(void);

/* These return -EMSGSIZE, with @message unchanged or to be cancelled, if it has no room. */
int sp_netlink_put_process(struct sk_buff *message, const struct sp_identity *identity);
int sp_netlink_put_capture(struct sk_buff *message, struct sp_capture *capture);

#endif
