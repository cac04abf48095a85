// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "request.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "error.h"

bool sp_request_begin(struct sp_control *control, struct sp_request *request,
		      enum stackpulse_command command)
{
	request->message = nlmsg_alloc();
	if (!request->message)
		return false;
	genlmsg_put(request->message, NL_AUTO_PORT, NL_AUTO_SEQ, control->family, 0, 0, command,
		    STACKPULSE_GENL_VERSION);
	nla_put_s32(request->message, STACKPULSE_A_CAPTURE, control->device);
	return true;
}

static int read_acknowledgement(const struct sp_request *request, struct nlmsghdr *header,
				struct stackpulse_error *error)
{
	const struct nlmsgerr *result = nlmsg_data(header);
	struct nlattr *reason = nlmsg_find_attr(header, sizeof(*result), NLMSGERR_ATTR_MSG);

	if (!result->error)
		return 0;
	return sp_fail(error, -result->error, "cannot %s: %s", request->purpose,
		       reason ? nla_get_string(reason) : strerror(-result->error));
}

/* The module sends at most one answer, then the acknowledgement, each in a datagram of its own. */
int sp_request_finish(struct sp_control *control, struct sp_request *request,
		      struct stackpulse_error *error)
{
	int length = nl_send_auto(control->socket, request->message);

	nlmsg_free(request->message);
	while (length > 0) {
		struct sockaddr_nl sender;
		struct nlattr *attribute;
		struct nlmsghdr *header;
		unsigned char *bytes;
		int left;

		length = nl_recv(control->socket, &sender, &bytes, NULL);
		if (length <= 0)
			break;
		header = (struct nlmsghdr *)bytes;
		if (!sender.nl_pid && header->nlmsg_type == NLMSG_ERROR) {
			int err = read_acknowledgement(request, header, error);

			free(bytes);
			return err;
		}
		if (!sender.nl_pid && request->on_attribute)
			nla_for_each_attr(attribute, nlmsg_attrdata(header, GENL_HDRLEN),
					  nlmsg_attrlen(header, GENL_HDRLEN), left)
				request->on_attribute(attribute, request->data);
		free(bytes);
	}
	return sp_fail(error, EIO, "cannot %s: netlink failed: %s", request->purpose,
		       nl_geterror(length));
}
